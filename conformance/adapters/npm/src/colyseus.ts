// State sync with @colyseus/schema. The server calls the encoder in the order that a Colyseus room does.

import type { Decoder, StateView } from "colyseus-schema-5";
import { AVOID_BUGS, CHANGES, Game } from "./colyseus-game.js";
import { flags, library, type State } from "./colyseus-state.js";
import { serveReplica, type Config, type Node, type Packet, type Reply, type Step } from "./replica.js";

const TICK_MS = 25;
/** A room's default `patchRate` is 50 ms. */
const TICKS_PER_PATCH = 2;

/** A packet's first byte, in hex. A player asks to join, gets the schema, says that it is ready, and gets the state. */
const JOIN = "00";
const HANDSHAKE = "01";
const READY = "02";
const STATE = "03";
const PATCH = "04";

function packetTo(to: number, kind: string, body: Uint8Array = new Uint8Array()): Packet {
  return { to, packet: kind + Buffer.from(body).toString("hex"), reliable: true };
}

/** A player has no `filtered` map until something in it is shown. */
function worldOf(state: State): Record<string, object> {
  const { open, filtered } = state.toJSON();
  // The library does not mean to keep the order of a filtered list of schemas, since a view may have only some of them.
  for (const monster of Object.values(filtered ?? {})) monster.items?.sort((a, b) => a.value - b.value);
  return { ...open, ...filtered };
}

class Server implements Node {
  private readonly game: Game;
  private readonly encoder;
  /** The players who have had the full state, and so get patches. */
  private readonly ready = new Map<number, StateView>();
  private readonly gone = new Set<number>();
  private readonly outbox: Packet[] = [];
  private tick = 0;

  constructor(config: Config) {
    this.game = new Game(config.players, () => this.sendPatches());
    this.encoder = new library.Encoder(this.game.state);
  }

  step({ receive = [], leave = [], changes = [] }: Step): Reply {
    for (const { what, pick } of changes) CHANGES[what]?.(this.game, pick);
    for (const player of leave) this.leave(player);
    for (const { from, packet } of receive) this.receive(from, packet);
    if (this.tick % TICKS_PER_PATCH === 0) this.sendPatches();

    const reply: Reply = { send: this.outbox.splice(0) };
    if (this.tick === 0 || changes.length > 0) {
      reply.world = worldOf(this.game.state);
      reply.hidden = Object.fromEntries(this.game.hidden.map((keys, player) => [player, [...keys]]));
    }
    this.tick++;
    return reply;
  }

  private receive(player: number, packet: string): void {
    if (this.gone.has(player)) return;
    if (packet === JOIN) {
      this.game.join(player);
      this.outbox.push(packetTo(player, HANDSHAKE, library.Reflection.encode(this.encoder)));
    }
    const view = this.game.views.get(player);
    if (packet === READY && view) this.sendState(player, view);
  }

  private leave(player: number): void {
    // Version 4 has no `dispose`.
    this.game.views.get(player)?.dispose?.();
    this.game.views.delete(player);
    this.ready.delete(player);
    this.gone.add(player);
  }

  /** As in a room, this does not wait for a patch. So the next one repeats changes that the joiner already has. */
  private sendState(player: number, view: StateView): void {
    // colyseus-5-joiner.yaml
    if (AVOID_BUGS) this.sendPatches();
    const it = { offset: 0 };
    this.encoder.encodeAll(it);
    this.outbox.push(packetTo(player, STATE, this.encoder.encodeAllView(view, it.offset, it)));
    this.ready.set(player, view);
    // The view's own first patch repeats its lists, and so must not meet an edit of one.
    if (AVOID_BUGS) this.sendPatches();
  }

  private sendPatches(): void {
    const { hasChanges } = this.encoder;
    const it = { offset: 0 };
    if (hasChanges) this.encoder.encode(it);
    const sharedOffset = it.offset;
    for (const [player, view] of this.ready) {
      if (!hasChanges && view.changes.size === 0) continue;
      this.outbox.push(packetTo(player, PATCH, this.encoder.encodeView(view, sharedOffset, it)));
    }
    if (hasChanges) this.encoder.discardChanges();
    this.game.pending.clear();
  }
}

class Player implements Node {
  private readonly outbox: Packet[];
  private decoder?: Decoder<State>;

  constructor(config: Config) {
    this.outbox = [packetTo(config.players, JOIN)];
  }

  step({ receive = [] }: Step): Reply {
    let changed: State | undefined;
    for (const { from, packet } of receive) {
      const body = Buffer.from(packet.slice(HANDSHAKE.length), "hex");
      if (packet.startsWith(HANDSHAKE)) {
        this.decoder = library.Reflection.decode<State>(body);
        this.outbox.push(packetTo(from, READY));
      } else {
        this.decoder?.decode(body);
        changed = this.decoder?.state;
      }
    }
    return { send: this.outbox.splice(0), world: changed && worldOf(changed) };
  }
}

await serveReplica(
  `colyseus-schema-${flags.schema}`,
  {
    tick_ms: TICK_MS,
    max_players: 4,
    avatars: false,
    leaves: true,
    reuse: true,
    many_nodes: true,
    world: {
      changes: Object.keys(CHANGES),
      settle_ms: 2 * TICK_MS * TICKS_PER_PATCH,
    },
  },
  (config) => (config.node === config.players ? new Server(config) : new Player(config)),
);
