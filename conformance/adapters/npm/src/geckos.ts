// A game on @geckos.io/snapshot-interpolation, over JSON datagrams that may be lost, copied or reordered.
//
// The server moves each avatar by the last input to arrive. A player draws every avatar, its own too, by interpolation.

import { parseArgs } from "node:util";
import { SnapshotInterpolation, type Types } from "@geckos.io/snapshot-interpolation";
import { serveReplica, type Config, type Node, type Reply, type Step } from "./replica.js";

const TICK_MS = 16;
const TICKS_PER_SNAPSHOT = 4;
/** How far an avatar moves in a tick. */
const STRIDE = 0.25;
const PUSH = 5;

const { values: flags } = parseArgs({ options: { "fixed-offset": { type: "boolean" } } });

type Avatar = { id: string; x: number; actions: number };

/** `actions` is a running total, so any one input makes up for those that were lost. */
interface Input {
  move: number;
  actions: number;
}

const encode = (message: Input | Types.Snapshot): string => Buffer.from(JSON.stringify(message)).toString("hex");

const decode = <T>(packet: string): T => JSON.parse(Buffer.from(packet, "hex").toString());

class Server implements Node {
  private readonly interpolation = new SnapshotInterpolation();
  private readonly players = new Map<number, { avatar: Avatar; move: number }>();
  /** So that a delayed input brings nobody back. */
  private readonly gone = new Set<number>();
  private tick = 0;

  step({ receive = [], push = [], leave = [] }: Step): Reply {
    for (const node of leave) {
      this.players.delete(node);
      this.gone.add(node);
    }
    for (const { from, packet } of receive) {
      if (this.gone.has(from)) continue;
      const { move, actions } = decode<Input>(packet);
      const avatar = this.players.get(from)?.avatar ?? { id: String(from), x: 100 + 10 * from, actions: 0 };
      avatar.actions = Math.max(avatar.actions, actions);
      this.players.set(from, { avatar, move });
    }
    for (const [node, { avatar, move }] of this.players) {
      avatar.x += move * STRIDE + (push.includes(node) ? PUSH : 0);
    }

    const entities = [...this.players.values()].map(({ avatar }) => avatar);
    if (this.tick++ % TICKS_PER_SNAPSHOT !== 0) return { send: [], entities };
    const packet = encode(this.interpolation.snapshot.create(entities));
    return { send: [...this.players.keys()].map((to) => ({ to, packet })), entities };
  }
}

class Player implements Node {
  private readonly interpolation = new SnapshotInterpolation(
    1000 / (TICK_MS * TICKS_PER_SNAPSHOT),
    flags["fixed-offset"] ? { autoCorrectTimeOffset: false } : {},
  );
  private shown: Avatar[] = [];
  private actions = 0;

  constructor(private readonly config: Config) {}

  step({ receive = [], move = 0, action = false }: Step): Reply {
    for (const { packet } of receive) this.interpolation.snapshot.add(decode(packet));
    // Without a snapshot on each side of the time to draw, the last picture stays.
    const frame = this.interpolation.calcInterpolation("x");
    if (frame) this.shown = frame.state as Avatar[];

    if (action) this.actions++;
    return {
      send: [{ to: this.config.players, packet: encode({ move, actions: this.actions }) }],
      entities: this.shown,
      own: this.shown.find(({ id }) => id === String(this.config.node))?.id,
      took: action,
    };
  }
}

await serveReplica(
  flags["fixed-offset"] ? "geckos-fixed-offset" : "geckos",
  {
    tick_ms: TICK_MS,
    max_players: 8,
    smooth: true,
    actions: "exactly_once",
    max_speed: (STRIDE * 1000) / TICK_MS,
    max_datagram: 600,
    pushes: true,
    leaves: true,
    reuse: true,
  },
  (config) => (config.node === config.players ? new Server() : new Player(config)),
);
