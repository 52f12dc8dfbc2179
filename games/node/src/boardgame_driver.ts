// Plays one player against boardgame_server.ts, through boardgame.io's plain client.

import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import type * as ClientModule from "boardgame.io/dist/types/packages/client.js";
import type * as MultiplayerModule from "boardgame.io/dist/types/packages/multiplayer.js";
import { arena, type Board, MAX_EMOTE, PLAYERS } from "./boardgame_game.js";
import { address, filler, type Ports, report, type Request, serve } from "./lines.js";

// The package's entry points are folders, which only `require` can load.
const load = createRequire(import.meta.url);
const { Client } = load("boardgame.io/client") as typeof ClientModule;
const { SocketIO } = load("boardgame.io/multiplayer") as typeof MultiplayerModule;

const HELLO = {
  players: PLAYERS,
  // The server pings every 10 s, and waits this long for the answer.
  timeout_ms: 20000,
  max_input: MAX_EMOTE,
  leaves: true,
  rejoins: true,
  rooms: true,
  raw: true,
};

type Transport = ReturnType<ReturnType<typeof SocketIO>>;

interface Connection {
  client: ReturnType<typeof Client<Board>>;
  socket: Transport["socket"];
}

let current: Connection | undefined;
let matchID = "";
let playerID = "";
let sendingRaw = false;

function connect(ports: Ports): void {
  // tickspec says when to come back, and through which port, so Socket.IO must not do so itself.
  const socketOpts = { reconnection: false, forceNew: true };
  const makeTransport = SocketIO({ server: address(ports), socketOpts });
  // The client keeps its transport private, so it is noted as it is made.
  let transport!: Transport;
  const client = Client<Board>({
    game: arena,
    numPlayers: PLAYERS,
    matchID,
    playerID,
    debug: false,
    multiplayer: (options) => {
      transport = makeTransport(options);
      return transport;
    },
  });
  client.start();
  current = { client, socket: transport.socket };
  watch(current);
}

function watch(connection: Connection): void {
  const { client, socket } = connection;
  let shown = "";
  client.subscribe((state) => {
    // After a rejoin, the old connection is no news.
    if (connection !== current || state === null) return;
    if (shown === "") report("playing", { seat: playerID });
    // Subscribers are also called when nothing has changed.
    const world = JSON.stringify(state.G);
    if (world !== shown) report("world", { world: state.G });
    shown = world;
  });

  const closed = (why: unknown): void => {
    if (connection !== current) return;
    current = undefined;
    report("closed", { why: String(why) });
  };
  socket.on("disconnect", closed);
  socket.on("connect_error", closed);

  // A message is one Socket.IO packet. Engine.IO, below it, is the framing.
  socket.io.engine.on("packetCreate", (packet) => {
    if (connection !== current || sendingRaw || packet.type !== "message") return;
    report("sent", { hex: Buffer.from(packet.data as string).toString("hex") });
  });
}

function sendRaw(bytes: Buffer): void {
  sendingRaw = true;
  // Socket.IO's packets are text. Bytes that are not can only go as a binary message.
  current?.socket.io.engine.write(isUtf8(bytes) ? bytes.toString() : bytes);
  sendingRaw = false;
}

function obey(request: Request): void {
  switch (request.op) {
    case "join":
      matchID = `room-${request.room}`;
      playerID = String(request.player);
      connect(request.ports);
      break;
    case "input":
      // The client has no state to move on until the server has sent one.
      if (current?.client.getState()) {
        current.client.moves.go?.(request.token, filler(request.token, request.pad));
      }
      break;
    case "leave":
      current?.client.stop();
      break;
    case "rejoin":
      connect(request.ports);
      break;
    case "raw":
      sendRaw(Buffer.from(request.hex, "hex"));
      break;
  }
}

await serve(HELLO, obey);
