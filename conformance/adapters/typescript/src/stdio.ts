// The stdio loop (spec/stdio.md). It knows no netcode.

import { Console } from "node:console";

// The netcode's own logs must not pass for replies.
globalThis.console = new Console(process.stderr);

export interface Request {
  id: number;
  op: string;
}

type Handler = (request: Request) => object;

/** Answers each line of stdin with one line of stdout, until stdin ends. */
export async function serve(handle: Handler): Promise<void> {
  let partial = "";
  for await (const chunk of process.stdin.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    // stdio.reply.line: one write, once the input has run dry.
    process.stdout.write(lines.map((line) => answer(line, handle)).join(""));
  }
  process.stdout.write(answer(partial, handle));
}

function answer(line: string, handle: Handler): string {
  const text = line.trim(); // This also removes a carriage return or a byte-order mark.
  if (text === "") return "";
  let id: number | null = null;
  try {
    const request = JSON.parse(text) as Request;
    id = request.id;
    return JSON.stringify({ id, ...handle(request) }, numberAsText) + "\n";
  } catch (error) {
    // stdio.reply.alive
    return JSON.stringify({ id, error: (error instanceof Error && error.stack) || String(error) }) + "\n";
  }
}

/** JSON has no BigInt, and would turn NaN and the infinities into null. The protocol takes them as strings. */
function numberAsText(_key: string, value: unknown): unknown {
  const needsText = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return needsText ? String(value) : value;
}
