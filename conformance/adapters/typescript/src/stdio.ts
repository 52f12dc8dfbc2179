// The stdio loop (spec/stdio.md). It knows no netcode.

import { Console } from "node:console";
import { runToEnd } from "./promises.js";

// The netcode's own logs must not pass for replies.
globalThis.console = new Console(process.stderr);

export interface Request {
  id: number;
  op: string;
}

type Handler = (request: Request) => object | Promise<object>;

/** Answers each line of stdin with one line of stdout, until stdin ends. */
export async function serve(handle: Handler): Promise<void> {
  let partial = "";
  for await (const chunk of process.stdin.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    let replies = "";
    for (const line of lines) {
      const reply = answer(line, handle);
      replies += typeof reply === "string" ? reply : await reply;
    }
    process.stdout.write(replies); // stdio.reply.line: one write, once the input has run dry.
  }
  process.stdout.write(await answer(partial, handle));
}

function answer(line: string, handle: Handler): string | Promise<string> {
  const text = line.trim(); // This also removes a carriage return or a byte-order mark.
  if (text === "") return "";
  let id: number | null = null;
  const succeed = (reply: object) => JSON.stringify({ id, ...reply }, numberAsText) + "\n";
  // stdio.reply.alive
  const fail = (error: unknown) => succeed({ error: (error instanceof Error && error.stack) || String(error) });
  try {
    const request = JSON.parse(text) as Request;
    id = request.id;
    const reply = runToEnd(() => handle(request));
    return reply instanceof Promise ? reply.then(succeed).catch(fail) : succeed(reply);
  } catch (error) {
    return fail(error);
  }
}

/** JSON has no BigInt, and would turn NaN and the infinities into null. The protocol takes them as strings. */
function numberAsText(_key: string, value: unknown): unknown {
  const needsText = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return needsText ? String(value) : value;
}
