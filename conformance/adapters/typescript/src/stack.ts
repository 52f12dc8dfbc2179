// Wraps the netcode in relay.ts as the `stack` role (spec/stack.md).

import { Client, MAX_DATAGRAM, MAX_PLAYERS, REJOIN_MS, Relay, TIMEOUT_MS } from "./relay.js";
import { fromHex, toHex, type Steps } from "./role.js";

export const stackHello = {
  server: true,
  tick_ms: 33,
  input_bits: 32,
  max_players: MAX_PLAYERS,
  timeout_ms: TIMEOUT_MS,
  max_datagram: MAX_DATAGRAM,
  reuse: true,
  many_nodes: true,
  ends: true,
  idles: true,
  pauses: true,
  leaves: true,
  joins: true,
  spectators: 2,
  rejoins: ["resume", "restart"],
  rejoin_ms: REJOIN_MS,
  inputs: "exactly_once",
};

/** Stands for the game: returns its state after one more frame. */
function simulate(state: number, inputs: number[]): number {
  return inputs.reduce((sum, input) => (31 * sum + input) >>> 0, state);
}

interface Step {
  now: number;
  receive?: { from: number; connection?: number; packet: string }[] | null;
  input?: number;
  leave?: boolean;
  end?: boolean;
  rejoin?: boolean;
}

/** The players come first, then the relay, then the spectators. */
export function stackSteps({ node, players }: { node: number; players: number }): Steps {
  return node === players ? relaySteps(players) : clientSteps(node < players ? node : undefined, players);
}

function relaySteps(players: number): Steps {
  const relay = new Relay(players);
  return {
    step({ now, receive, end }: Step) {
      for (const { from, connection = 0, packet } of receive ?? []) relay.receive(now, from, connection, fromHex(packet));
      if (end) relay.end();
      return { send: relay.tick(now).map((sent) => ({ ...sent, packet: toHex(sent.packet), label: "frames" })) };
    },
  };
}

/** A spectator has no seat. */
function clientSteps(seat: number | undefined, players: number): Steps {
  let client = new Client(players);
  let game = 0;
  return {
    step({ now, receive, input, leave, rejoin }: Step) {
      // A restart needs nothing, since it comes here anew.
      if (rejoin) {
        client = new Client(players);
        game = 0;
      }
      const confirmed = [];
      for (const { packet } of receive ?? []) {
        for (const { frame, inputs } of client.receive(now, fromHex(packet))) {
          game = simulate(game, inputs); // stack.state.agree
          confirmed.push({ frame, inputs: inputs.map((token) => [token]), hash: game });
        }
      }
      client.checkLink(now);
      if (client.timedOut) return { state: "disconnected" };

      const took = seat !== undefined && client.take(input ?? 0);
      const packet = leave ? client.goodbye() : client.packet();
      return {
        state: client.connected ? "playing" : "connecting",
        seat,
        took,
        send: [{ to: players, packet: toHex(packet), label: leave ? "goodbye" : "inputs" }],
        confirmed,
        finished: client.finished,
      };
    },
  };
}
