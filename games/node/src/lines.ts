// The JSON lines between tickspec and a driver.

import { createInterface } from "node:readline";

export type Ports = Record<string, number>;

export type Request =
  | { op: "join"; room: number; player: number; ports: Ports }
  | { op: "input"; token: number; pad: number }
  | { op: "leave" }
  | { op: "rejoin"; ports: Ports }
  | { op: "raw"; hex: string };

export function report(ev: string, fields: object): void {
  console.log(JSON.stringify({ ev, ...fields }));
}

/** Both servers have a single port, which each player reaches through a port of its own. */
export function address(ports: Ports): string {
  return `127.0.0.1:${Object.values(ports)[0]}`;
}

/** Filler that differs with each token, since a server that sends only changes would skip a repeat. */
export function filler(token: number, length: number): string {
  return "".padEnd(length, String(token));
}

/** Says hello, and obeys requests until tickspec has no more. */
export async function serve(hello: object, obey: (request: Request) => void): Promise<never> {
  report("hello", hello);
  for await (const line of createInterface({ input: process.stdin })) {
    obey(JSON.parse(line) as Request);
  }
  // An open socket would keep the process alive.
  process.exit();
}
