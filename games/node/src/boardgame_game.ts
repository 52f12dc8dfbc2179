// A minimal boardgame.io game, which the server and the client both load.

import { createRequire } from "node:module";
import type { Game } from "boardgame.io";
import type * as CoreModule from "boardgame.io/dist/types/packages/core.js";

// The package's entry points are folders, which only `require` can load.
const load = createRequire(import.meta.url);
const { ActivePlayers } = load("boardgame.io/core") as typeof CoreModule;

export const PLAYERS = 3;
export const MAX_EMOTE = 4000;

export interface Board {
  /** Each player's position, by its id. */
  x: Record<string, number>;
}

export const arena: Game<Board> = {
  name: "arena",
  setup: () => ({ x: { 0: 0, 1: 0, 2: 0 } }),
  // Everyone may move at any time.
  turn: { activePlayers: ActivePlayers.ALL },
  // Otherwise every update carries all the earlier states of this one endless turn.
  disableUndo: true,
  moves: {
    // A second argument is filler. It reaches the other players in the log of moves.
    go: {
      move: ({ G, playerID }, x: unknown) => {
        if (!Object.hasOwn(G.x, playerID)) return;
        if (typeof x !== "number" || !Number.isSafeInteger(x)) return;
        G.x[playerID] = x;
      },
      // A world has no prediction in it.
      client: false,
      // Players move at once, so a move is seldom made on the newest state.
      ignoreStaleStateID: true,
    },
  },
};
