// Wraps the game in track_game.ts as the `replica` role (spec/replica.md).
//
// The world in world.ts runs beside it. To begin with avatars alone, take `world` out of `replicaHello`, and have
// adapter.ts use `avatarSteps`.

import { fromHex, toHex, type Steps } from "./role.js";
import * as game from "./track_game.js";
import { world, worldSteps, type Reply, type WorldStep } from "./world.js";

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
  max_datagram: game.MAX_DATAGRAM + 1, // With the byte for its channel.
  pushes: true,
  leaves: true,
  rejoins: ["resume", "restart"],
  fuzz: true,
  world,
};

interface Step extends WorldStep {
  now: number;
  move?: number;
  action?: boolean;
  push?: number[] | null;
}

/** The players come first, then the server. */
interface Config {
  node: number;
  players: number;
}

/** Both on one connection. The first byte of a packet says whose it is. */
export function replicaSteps(config: Config): Steps {
  const channels = Object.entries({ "00": avatarSteps(config), "01": worldSteps(config) });
  return {
    step(request: Step) {
      const reply: Reply = { send: [] };
      for (const [channel, { step }] of channels) {
        const own = request.receive?.filter(({ packet }) => packet.startsWith(channel));
        const { send, ...rest } = step({ ...request, receive: own?.map((each) => ({ ...each, packet: each.packet.slice(2) })) ?? [] });
        Object.assign(reply, rest);
        for (const each of send) reply.send.push({ ...each, packet: channel + each.packet });
      }
      return reply;
    },
  };
}

export function avatarSteps({ node, players }: Config): { step: (request: Step) => Reply } {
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

function serverStep(server: game.Server, { now, receive, push, leave }: Step): Reply {
  for (const { from, connection = 0, packet } of receive ?? []) server.receive(from, connection, fromHex(packet));
  for (const player of push ?? []) server.push(player);
  for (const player of leave ?? []) server.remove(player);
  return {
    send: server.tick(now).map(({ player, connection, datagram }) => ({ to: player, connection, packet: toHex(datagram) })),
    entities: Array.from(server.avatars(), ([id, { x, shots }]) => ({ id, x, actions: shots })),
  };
}

function clientStep(client: game.Client, serverNode: number, { receive, move, action = false }: Step): Reply {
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
