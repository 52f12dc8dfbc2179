// Plays one player against colyseus_server.ts, through colyseus.js.

import { Client, type Room } from "colyseus.js";
import { address, filler, type Ports, report, type Request, serve } from "./lines.js";

const HELLO = {
  players: 3,
  // The default patch rate.
  tick_ms: 50,
  // The transport pings every 3 s, and drops a client that has left two pings unanswered.
  timeout_ms: 6000,
  // The transport refuses a message of over 4 KiB.
  max_input: 4000,
  leaves: true,
  rejoins: true,
  rooms: true,
  raw: true,
};

interface State {
  toJSON(): object;
}

/** The room while it is connected, and the way to send in it with no report. */
let current: { room: Room<State>; send: (bytes: Uint8Array) => void } | undefined;
let reconnectionToken = "";
let attempts = 0;

async function enter(ports: Ports, how: (client: Client) => Promise<Room<State>>): Promise<void> {
  // After a rejoin, the old connection is no news.
  current = undefined;
  attempts += 1;
  const attempt = attempts;
  try {
    const room = await how(new Client(`ws://${address(ports)}`));
    if (attempt === attempts) watch(room);
  } catch (error) {
    if (attempt === attempts) report("closed", { why: String(error) });
  }
}

function watch(room: Room<State>): void {
  reconnectionToken = room.reconnectionToken;

  // The client has no hook for what it sends, so its connection's method is wrapped.
  const send = room.connection.send.bind(room.connection);
  room.connection.send = (bytes) => {
    report("sent", { hex: Buffer.from(bytes).toString("hex") });
    send(bytes);
  };
  current = { room, send };

  let playing = false;
  room.onStateChange((state) => {
    if (room !== current?.room) return;
    if (!playing) report("playing", { seat: room.sessionId });
    playing = true;
    report("world", { world: state.toJSON() });
  });
  room.onLeave((code, reason) => {
    if (room !== current?.room) return;
    current = undefined;
    report("closed", { why: `${code} ${reason ?? ""}` });
  });
}

function obey(request: Request): void {
  switch (request.op) {
    case "join":
      void enter(request.ports, (client) => client.joinOrCreate("arena", { number: request.room }));
      break;
    case "input":
      current?.room.send("move", { x: request.token, emote: filler(request.token, request.pad) });
      break;
    case "leave":
      void current?.room.leave();
      break;
    case "rejoin":
      void enter(request.ports, (client) => client.reconnect(reconnectionToken));
      break;
    case "raw":
      current?.send(Buffer.from(request.hex, "hex"));
      break;
  }
}

await serve(HELLO, obey);
