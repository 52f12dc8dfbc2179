// Wraps the game in track_game.ts as the `replica` role (spec/replica.md).

import { fromHex, toHex, type Steps } from "./role.js";
import * as game from "./track_game.js";

export const replicaHello = {
  tick_ms: game.TICK_MS,
  max_players: game.MAX_PLAYERS,
  reuse: true,
  many_nodes: true,
  // Declare only those of the rest that your game has.
  predict_ms: 1000, // MAX_PENDING ticks, less the wait for a snapshot.
  coast_ms: (game.TOP_SPEED - 1) * game.TICK_MS,
  smooth: true,
  actions: "exactly_once",
  max_speed: (game.TOP_SPEED * 1000) / game.TICK_MS,
  max_datagram: game.MAX_DATAGRAM,
  pushes: true,
  leaves: true,
  rejoins: ["resume", "restart"],
  fuzz: true,
};

interface Step {
  now: number;
  receive?: { from: number; connection?: number; packet: string }[] | null;
  move?: number;
  action?: boolean;
  rejoin?: boolean;
  push?: number[] | null;
  leave?: number[] | null;
}

/** The players come first, then the server. */
export function replicaSteps({ node, players }: { node: number; players: number }): Steps {
  if (node === players) {
    const server = new game.Server();
    return { step: (request: Step) => serverStep(server, request) };
  }
  let client = new game.Client(node);
  return {
    step(request: Step) {
      // A restart needs nothing, since it comes here anew.
      if (request.rejoin) client = new game.Client(node);
      return clientStep(client, players, request);
    },
  };
}

function serverStep(server: game.Server, { now, receive, push, leave }: Step): object {
  for (const { from, connection = 0, packet } of receive ?? []) server.receive(from, connection, fromHex(packet));
  for (const player of push ?? []) server.push(player);
  for (const player of leave ?? []) server.remove(player);
  return {
    send: server.tick(now).map(({ player, connection, datagram }) => ({ to: player, connection, packet: toHex(datagram) })),
    entities: Array.from(server.avatars(), ([id, { x, shots }]) => ({ id, x, actions: shots })),
  };
}

function clientStep(client: game.Client, serverNode: number, { receive, move, action = false }: Step): object {
  for (const { packet } of receive ?? []) client.receive(fromHex(packet));
  const direction = move === 1 ? game.RIGHT : move === -1 ? game.LEFT : 0;
  const accepted = client.giveInput(direction | (action ? game.FIRE : 0));
  return {
    own: client.predicted ? client.player : undefined,
    took: accepted && action,
    send: [{ to: serverNode, packet: toHex(client.tick()) }],
    entities: Array.from(client.draw(), ([id, { x, shots }]) => ({ id, x, actions: shots })),
  };
}
