// The requests of the `replica` role (spec/replica.md). It knows no netcode.

import { seededRandom, setClock } from "./clock.js";
import { serve, type Request } from "./stdio.js";

/** The server is node `players`. */
export interface Config {
  node: number;
  players: number;
  seed: number;
}

/** A change for the server, or a command for a player. */
export interface Change {
  what: string;
  pick: number;
}

export interface Step {
  now: number;
  receive?: { from: number; packet: string }[];
  move?: number;
  action?: boolean;
  push?: number[];
  leave?: number[];
  changes?: Change[];
}

export interface Packet {
  to: number;
  packet: string;
  reliable?: boolean;
}

export interface Reply {
  send: Packet[];
  entities?: { id: string | number; x: number; actions: number }[];
  own?: string | number;
  took?: boolean;
  world?: Record<string, object>;
  hidden?: Record<number, string[]>;
  events?: string[];
  commands?: string[];
}

export interface Node {
  step(step: Step): Reply;
}

/** The one of `items` that a change's `pick` chooses, if there are any. */
export function choose<T>(items: readonly T[], pick: number): T | undefined {
  return items[pick % items.length];
}

interface Slot {
  config: Config;
  random: () => number;
  node?: Node;
}

/** Runs an adapter. A node is made in its first step, so that it never sees another clock than its own. */
export function serveReplica(name: string, replica: object, create: (config: Config) => Node): Promise<void> {
  // With `many_nodes`, a request says which node it is for.
  const slots = new Map<number | undefined, Slot>();
  return serve((message) => {
    const request = message as Request & Step & { config: Config; node?: number };
    switch (request.op) {
      case "hello":
        return { protocol: 1, name, roles: ["replica"], replica };
      case "reset": {
        const { config } = request;
        slots.set(request.node, { config, random: seededRandom(config.seed + config.node) });
        return {};
      }
      case "step": {
        const slot = slots.get(request.node);
        if (!slot) throw new Error("step before reset");
        setClock(request.now);
        Math.random = slot.random;
        slot.node ??= create(slot.config);
        return slot.node.step(request);
      }
      default:
        throw new Error(`unknown op ${request.op}`);
    }
  });
}
