// The snapshot client (spec/predictor.md). All times are in microseconds, unless their name says otherwise.

import { add, advance, isValid, kindOf, KINDS, length, scale, subtract, ZERO } from "./arena.js";
import { clientPacket, decodeSnapshot, MAX_COMMANDS, MAX_PLAYERS, MAX_UNITS_EACH } from "./arena.js";
import type { Command, Position, Snapshot, Unit } from "./arena.js";
import { fromHex, toHex, type Steps } from "./role.js";

const MAX_QUEUE = 16;
const MAX_INPUT_BUFFER = 128;
const MAX_KEPT = 32;
const MAX_DELTA_SECONDS = 0.25;

export interface PredictorConfig {
  player: number;
  tick_ms: number;
  delay_ms: number;
  smooth_ms: number;
  threshold: number;
  snap_distance: number;
}

interface OwnUnit {
  predicted: Unit;
  offset: Position;
  smoothLeft: number;
}

export class Predictor {
  private readonly queue: Command[] = [];
  /** The commands numbered from `ack + 1`. */
  private readonly inputBuffer: Command[] = [];
  private made = false;
  private ticks = 0;
  private leftOver = 0;
  private playback = 0;
  /** Oldest first. */
  private readonly kept: Snapshot[] = [];
  private own = new Map<string, OwnUnit>();

  constructor(
    private readonly config: PredictorConfig,
    private readonly send: (datagram: Uint8Array) => void,
  ) {}

  private get newest(): Snapshot | undefined {
    return this.kept.at(-1);
  }

  private get ack(): number {
    return this.newest?.ack ?? 0;
  }

  // Making commands

  /** predictor.input.refuse: returns whether the order was accepted. */
  predictInput(order: Command): boolean {
    if (order.move && !isValid(order.move.target ?? ZERO)) return false;
    if (order.train && !KINDS[order.train.kind]) return false;
    if (order.move && this.queue.at(-1)?.move) this.queue.pop();
    if (this.queue.length >= MAX_QUEUE) return false;
    this.queue.push(order);
    if (this.issue()) this.sendCommands();
    return true;
  }

  /** predictor.command.each_tick, predictor.command.bound */
  private canMake(): boolean {
    return !this.made && this.inputBuffer.length < MAX_INPUT_BUFFER;
  }

  private issue(): boolean {
    const order = this.canMake() ? this.queue.shift() : undefined;
    if (order) this.make(order);
    return order !== undefined;
  }

  private endTick(): void {
    this.issue();
    if (this.canMake()) this.make({});
    this.ticks++;
    this.made = this.ticks % 8 === 0 && (this.newest?.queued ?? 0) >= 2; // predictor.command.pace
    this.issue();
  }

  private make(command: Command): void {
    this.inputBuffer.push(command);
    for (const unit of this.own.values()) unit.predicted = advance(unit.predicted, command); // predictor.input.predict
    this.made = true;
  }

  /** predictor.command.send */
  private sendCommands(): void {
    const commands = this.inputBuffer.slice(0, MAX_COMMANDS);
    if (commands.length > 0) this.send(clientPacket.encode({ commands: { first: this.ack + 1, commands } }));
  }

  // Time

  /** predictor.time.advance */
  update(deltaSeconds: number): void {
    if (!this.newest) return;
    if (!Number.isFinite(deltaSeconds) || deltaSeconds <= 0) return; // predictor.time.bad
    const elapsed = Math.round(Math.min(deltaSeconds, MAX_DELTA_SECONDS) * 1e6);

    const tickTime = this.config.tick_ms * 1000;
    const ended = Math.floor((this.leftOver + elapsed) / tickTime);
    this.leftOver = (this.leftOver + elapsed) % tickTime;
    for (let i = 0; i < ended; i++) this.endTick();
    if (ended > 0) this.sendCommands();

    for (const unit of this.own.values()) smooth(unit, elapsed);
    this.playback = Math.min(this.playback + elapsed, this.timeOf(this.newest)); // predictor.remote.clock
  }

  // Taking a snapshot

  receive(datagram: Uint8Array): void {
    const snapshot = decodeSnapshot(datagram);
    if (!snapshot || !isValidSnapshot(snapshot)) return;
    if (snapshot.tick <= (this.newest?.tick ?? 0) || snapshot.ack < this.ack) return; // predictor.snapshot.stale
    if (snapshot.ack > this.ack + this.inputBuffer.length) return; // predictor.snapshot.future

    this.inputBuffer.splice(0, snapshot.ack - this.ack); // predictor.snapshot.ack
    const own = snapshot.units.filter((unit) => unit.owner === this.config.player);
    this.own = new Map(own.map((unit) => [unit.id, this.reconcile(unit)]));
    this.keep(snapshot);
  }

  // Reconciling

  private reconcile(confirmed: Unit): OwnUnit {
    const predicted = this.inputBuffer.reduce(advance, confirmed); // predictor.reconcile.replay
    const uncorrected = { predicted, offset: ZERO, smoothLeft: 0 };
    const old = this.own.get(confirmed.id);
    if (!old) return uncorrected;

    const error = subtract(old.predicted.position, predicted.position);
    const total = add(old.offset, error);
    if (length(error) <= this.config.threshold) return { ...old, predicted }; // predictor.reconcile.accept
    if (length(total) > this.config.snap_distance) return uncorrected; // predictor.reconcile.snap
    return { predicted, offset: total, smoothLeft: this.config.smooth_ms * 1000 }; // predictor.reconcile.smooth
  }

  // Remote units

  private timeOf(snapshot: Snapshot): number {
    return snapshot.tick * this.config.tick_ms * 1000;
  }

  private keep(snapshot: Snapshot): void {
    // predictor.remote.clock
    const lag = (this.newest ? 2 : 1) * this.config.delay_ms * 1000;
    this.playback = Math.max(this.playback, this.timeOf(snapshot) - lag);
    if (this.kept.push(snapshot) > MAX_KEPT) this.kept.shift(); // predictor.remote.bound
  }

  /** predictor.remote.interpolate, for a unit of the newest snapshot. */
  private remotePosition(unit: Unit): Position {
    const samples = this.kept.flatMap((snapshot) => {
      const sample = snapshot.units.find(({ id }) => id === unit.id);
      return sample ? [{ time: this.timeOf(snapshot), position: sample.position }] : [];
    });
    const before = samples.findLast(({ time }) => time <= this.playback);
    const after = samples.find(({ time }) => time > this.playback);
    if (!after) return unit.position; // predictor.remote.rest
    if (!before) return after.position;
    return interpolatePosition(before.position, after.position, (this.playback - before.time) / (after.time - before.time));
  }

  // The view

  /** predictor.view.units */
  getFrontendSnapshot() {
    const units = (this.newest?.units ?? []).toSorted((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
    return {
      units: units.map((unit) => ({
        id: unit.id,
        position: this.shownPosition(unit),
        health: [unit.health, kindOf(unit.kind).fullHealth],
        unit_type: kindOf(unit.kind).name,
        team_id: unit.team,
      })),
      resources: this.newest?.resources ?? [],
      game_time: this.playback / 1e6,
    };
  }

  private shownPosition(unit: Unit): Position {
    const own = this.own.get(unit.id);
    return own ? add(own.predicted.position, own.offset) : this.remotePosition(unit);
  }

  get unacknowledged(): number {
    return this.inputBuffer.length;
  }

  get predicted(): { id: string; position: Position }[] {
    return [...this.own.values()].map(({ predicted: { id, position } }) => ({ id, position }));
  }
}

/** predictor.snapshot.invalid */
function isValidSnapshot({ units, resources }: Snapshot): boolean {
  return (
    units.length <= MAX_PLAYERS * MAX_UNITS_EACH &&
    new Set(units.map(({ id }) => id)).size === units.length &&
    units.every(({ position, target }) => isValid(position) && isValid(target ?? ZERO)) &&
    units.every(({ owner, team }) => owner < MAX_PLAYERS && team <= 255) &&
    units.every(({ kind, health }) => kind < KINDS.length && health > 0 && health <= kindOf(kind).fullHealth) &&
    resources.every(({ player }) => player < MAX_PLAYERS) &&
    new Set(resources.map(({ player }) => player)).size === resources.length
  );
}

/** predictor.smooth.monotonic, predictor.smooth.converge: a straight line to zero. */
function smooth(unit: OwnUnit, elapsed: number): void {
  const left = Math.max(unit.smoothLeft - elapsed, 0);
  unit.offset = left === 0 ? ZERO : scale(unit.offset, left / unit.smoothLeft);
  unit.smoothLeft = left;
}

/** predictor.remote.alpha */
export function interpolatePosition(current: Position, target: Position, alpha: number): Position {
  if (alpha >= 1) return target;
  return alpha > 0 ? add(current, scale(subtract(target, current), alpha)) : current;
}

// Steps

/** A float that is not finite travels as a string, which `Number` reads. */
type Float = number | string;

const readPosition = ({ x, y }: { x: Float; y: Float }): Position => ({ x: Number(x), y: Number(y) });

export function predictorSteps(config: PredictorConfig): Steps {
  const sent: object[] = [];
  const predictor = new Predictor(config, (datagram) => sent.push({ packet: toHex(datagram) }));
  const state = () => ({
    send: sent.splice(0),
    unacknowledged: predictor.unacknowledged,
    predicted: predictor.predicted,
    view: predictor.getFrontendSnapshot(),
  });
  return {
    predict_input({ input }: { input: Command }) {
      const order = input.move ? { move: { target: readPosition(input.move.target ?? ZERO) } } : input;
      return { accepted: predictor.predictInput(order), ...state() };
    },
    update({ delta_time }: { delta_time: Float }) {
      predictor.update(Number(delta_time));
      return state();
    },
    receive({ packet }: { packet: string }) {
      predictor.receive(fromHex(packet));
      return state();
    },
    interpolate: ({ current, target, alpha }: { current: Position; target: Position; alpha: Float }) => ({
      position: interpolatePosition(current, target, Number(alpha)),
    }),
  };
}
