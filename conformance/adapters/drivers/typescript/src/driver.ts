// Plays one player against server.ts. Put your own client in the place of `Client`.

import { createInterface } from "node:readline";
import { WebSocket } from "ws";
import type { Avatar, ToClient, ToServer } from "./messages.js";

// What your server does. Leave out what it does not, and that goes untested.
const HELLO = {
  players: 3,
  tick_ms: 50,
  timeout_ms: 4000,
  max_input: 1000,
  leaves: true,
  rejoins: true,
  rooms: true,
  raw: true,
};

type Ports = Record<string, number>;
type Request =
  | { op: "join"; room: number; ports: Ports }
  | { op: "input"; token: number; pad: number }
  | { op: "leave" }
  | { op: "rejoin"; ports: Ports }
  | { op: "raw"; hex: string };

function report(ev: string, fields: object): void {
  console.log(JSON.stringify({ ev, ...fields }));
}

class Client {
  room = 0;
  id = "";
  key = "";
  private socket?: WebSocket;
  private avatars: Record<string, Avatar | null> = {};

  connect(ports: Ports, query: string): void {
    const socket = new WebSocket(`ws://127.0.0.1:${Object.values(ports)[0]}/?${query}`);
    this.socket = socket;
    socket.on("error", (error) => console.error(String(error)));
    // After a rejoin, the old connection is no news.
    socket.on("message", (data) => {
      if (socket === this.socket) this.take(JSON.parse(String(data)) as ToClient);
    });
    socket.on("close", (code, reason) => {
      if (socket === this.socket) report("closed", { why: `${code} ${reason}` });
    });
  }

  private take(message: ToClient): void {
    if (message.type === "welcome") {
      this.id = message.id;
      this.key = message.key;
      this.avatars = {};
      report("playing", { seat: this.id });
    }
    Object.assign(this.avatars, message.avatars);
    // A field that is null counts as missing.
    report("world", { world: this.avatars });
  }

  send(message: ToServer): void {
    const bytes = Buffer.from(JSON.stringify(message));
    report("sent", { hex: bytes.toString("hex") });
    this.sendBytes(bytes);
  }

  close(): void {
    this.socket?.close();
  }

  sendBytes(bytes: Buffer): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(bytes);
  }
}

function obey(client: Client, request: Request): void {
  switch (request.op) {
    case "join":
      client.room = request.room;
      return client.connect(request.ports, `room=${client.room}`);
    case "input":
      return client.send({ type: "input", token: request.token, emote: "x".repeat(request.pad) });
    case "leave":
      client.send({ type: "leave" });
      return client.close();
    case "rejoin":
      return client.connect(request.ports, `room=${client.room}&key=${client.key}`);
    case "raw":
      return client.sendBytes(Buffer.from(request.hex, "hex"));
  }
}

report("hello", HELLO);
const client = new Client();
for await (const line of createInterface({ input: process.stdin })) obey(client, JSON.parse(line) as Request);
process.exit();
