// Loads nengi with its websockets replaced by the runner's reliable packets.

import { EventEmitter } from "node:events";
import { register } from "node:module";
import type Nengi from "nengi";
import type { Packet } from "./replica.js";

register("./nengi-loader.js", import.meta.url);
export const nengi: typeof Nengi = (await import(import.meta.resolve("nengi/index-es6.js"))).default;

// nengi does not clear the spare bits of a packet's last byte, so two runs of one match would differ.
Buffer.allocUnsafe = (size) => Buffer.alloc(size);

const OPEN = 1;
const CLOSED = 3;

/** One end of a connection. nengi's server listens to its events, and nengi's client sets its handlers. */
export class Socket extends EventEmitter {
  readyState = OPEN;
  onopen?: () => void;
  onmessage?: (event: { data: ArrayBuffer }) => void;

  constructor(
    readonly peer: number,
    private readonly outbox: Packet[],
  ) {
    super();
  }

  send(bytes: Uint8Array): void {
    this.outbox.push({ to: this.peer, packet: Buffer.from(bytes).toString("hex"), reliable: true });
  }

  deliver(packet: string): void {
    if (this.readyState !== OPEN) return;
    const data = new Uint8Array(Buffer.from(packet, "hex")).buffer;
    this.emit("message", data);
    this.onmessage?.({ data });
  }

  close(): void {
    if (this.readyState !== OPEN) return;
    this.readyState = CLOSED;
    this.emit("close");
  }
}

/** Connects a client through `socket`, which it takes for a browser's `WebSocket`. */
export function connect(client: Nengi.Client, socket: Socket): void {
  Object.assign(globalThis, {
    WebSocket: function () {
      return socket;
    },
  });
  client.connect("unused");
  socket.onopen?.();
}
