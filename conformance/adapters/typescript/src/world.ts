// Wraps the game in monsters.ts as a replica's world (spec/replica.md).

import * as game from "./monsters.js";
import { fromHex, toHex } from "./role.js";

export const world = {
  changes: ["spawn", "kill", "hurt", "hide", "show"],
  commands: ["shoot"],
  settle_ms: 0, // It sends in every tick, and shows what comes at once.
  events: "exactly_once",
  delivery: "exactly_once",
};

/** For a game that has only this world. */
export const worldHello = {
  avatars: false,
  world,
  tick_ms: 50,
  max_players: 4,
  reuse: true,
  many_nodes: true,
  leaves: true,
  rejoins: ["resume", "restart"],
  fuzz: true,
};

interface Change {
  what: string;
  pick: number;
}

export interface WorldStep {
  receive?: { from: number; connection?: number; packet: string }[] | null;
  changes?: Change[] | null;
  rejoin?: boolean;
  leave?: number[] | null;
}

export interface Reply {
  send: { to: number; connection?: number; packet: string; reliable?: boolean }[];
  [field: string]: unknown;
}

/** The players come first, then the server. */
export function worldSteps({ node, players }: { node: number; players: number }): { step: (request: WorldStep) => Reply } {
  if (node === players) {
    const server = new game.Server();
    return { step: (request) => serverStep(server, players, request) };
  }
  let client = new game.Client();
  return {
    step(request) {
      if (request.rejoin) client = new game.Client();
      return clientStep(client, node, players, request);
    },
  };
}

/** Lets `pick` make every choice, and ignores a change that does not apply. */
function change(server: game.Server, players: number, { what, pick }: Change): void {
  const player = pick % players;
  // One in three lies in wait.
  if (what === "spawn") server.spawn(pick % 3 === 1 ? [player] : []);
  const target = [...server.monsters][pick % server.monsters.size];
  if (!target) return;
  const [number, monster] = target;
  if (what === "kill") server.kill(number);
  if (what === "hurt") server.hurt(number);
  if (what === "hide") monster.hiddenFrom.add(player);
  if (what === "show") monster.hiddenFrom.delete(player);
}

function serverStep(server: game.Server, players: number, { receive, changes, leave }: WorldStep): Reply {
  const deaths = server.deaths;
  const commands = [];
  for (const each of changes ?? []) change(server, players, each);
  for (const { from, connection = 0, packet } of receive ?? []) {
    for (const shot of server.receive(from, connection, fromHex(packet))) commands.push(`${from}-${shot}`);
  }
  for (const player of leave ?? []) server.remove(player);
  const send = server.tick().map(({ player, connection, message }) => ({ to: player, connection, packet: toHex(message), reliable: true }));
  if (!changes?.length && commands.length === 0) return { send }; // All is as before.

  const world: Record<string, object> = {};
  const hidden: Record<number, string[]> = {};
  for (const [number, { hp, hiddenFrom }] of server.monsters) {
    world[`m${number}`] = { hp };
    for (const player of hiddenFrom) (hidden[player] ??= []).push(`m${number}`);
  }
  const events = Array.from({ length: server.deaths - deaths }, (_, index) => deaths + 1 + index);
  return { send, world, hidden, events, commands };
}

function clientStep(client: game.Client, node: number, serverNode: number, { receive, changes }: WorldStep): Reply {
  const commands = (changes ?? []).map(({ pick }) => {
    const target = [...client.monsters.keys()][pick % client.monsters.size] ?? 0;
    return `${node}-${client.shoot(target)}`;
  });
  const events = (receive ?? []).flatMap(({ packet }) => client.receive(fromHex(packet)));
  const send = client.tick().map((message) => ({ to: serverNode, packet: toHex(message), reliable: true }));
  if (!client.isIn || (!receive?.length && commands.length === 0)) return { send, commands };

  const world: Record<string, object> = {};
  for (const [number, hp] of client.monsters) world[`m${number}`] = { hp };
  for (const shot of client.flying) world[`?shot-${shot}`] = {};
  return { send, world, events, commands };
}
