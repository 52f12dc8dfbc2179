// boardgame.io's Socket.IO server, with its defaults. Matches live in memory, and begin on demand.

import { createRequire } from "node:module";
import type * as ServerModule from "boardgame.io/dist/types/packages/server.js";
import { arena } from "./boardgame_game.js";

// The package's entry points are folders, which only `require` can load.
const load = createRequire(import.meta.url);
const { Server } = load("boardgame.io/server") as typeof ServerModule;

// `run` takes no host, but hands its port to Node's `listen`, which takes both in one object.
const loopback = { host: "127.0.0.1", port: Number(process.argv[2]) };
const server = Server({ games: [arena], origins: false });
await server.run({ port: loopback as unknown as number });
console.log("tickspec ready");
