// The requests of the `replica` role (spec/replica.md). It knows no netcode.

import { seedRandom, setClock } from "./clock.js";
import { serve, type Request } from "./stdio.js";

/** The server is node `players`. */
export interface Config {
  node: number;
  players: number;
  seed: number;
}

export interface Step {
  now: number;
  receive?: { from: number; packet: string }[];
  move?: number;
  action?: boolean;
  push?: number[];
  leave?: number[];
}

export interface Packet {
  to: number;
  packet: string;
  reliable?: boolean;
}

export interface Reply {
  send: Packet[];
  entities: { id: string | number; x: number; actions: number }[];
  own?: string | number;
  took?: boolean;
}

export interface Node {
  step(step: Step): Reply;
}

/** Runs an adapter. A node is made in its first step, so that it never sees another clock than its own. */
export function serveReplica(name: string, replica: object, create: (config: Config) => Node): Promise<void> {
  let config: Config;
  let node: Node | undefined;
  return serve((message) => {
    const request = message as Request & Step & { config: Config };
    switch (request.op) {
      case "hello":
        return { protocol: 1, name, roles: ["replica"], replica };
      case "reset":
        config = request.config;
        node = undefined;
        seedRandom(config.seed + config.node);
        return {};
      case "step":
        setClock(request.now);
        node ??= create(config);
        return node.step(request);
      default:
        throw new Error(`unknown op ${request.op}`);
    }
  });
}
