// The game that the snapshot roles play, and its packets (spec/arena.md). It computes in doubles.

import { packetType } from "./protobuf.js";

// State

export const MAX_PLAYERS = 4;
export const MAX_UNITS_EACH = 4;
const START_GOLD = 100;
const MAX_GOLD = 1000;
const BOUNTY = 10;

export interface Position {
  readonly x: number;
  readonly y: number;
}

export const ZERO: Position = { x: 0, y: 0 };
export const add = (a: Position, b: Position): Position => ({ x: a.x + b.x, y: a.y + b.y });
export const subtract = (a: Position, b: Position): Position => ({ x: a.x - b.x, y: a.y - b.y });
export const scale = (a: Position, factor: number): Position => ({ x: a.x * factor, y: a.y * factor });
export const length = (a: Position): number => Math.hypot(a.x, a.y);

/** False for NaN too, since every comparison with it is. */
export const isValid = (a: Position): boolean => Math.abs(a.x) <= 1024 && Math.abs(a.y) <= 1024;

export interface Unit {
  id: string;
  owner: number;
  team: number;
  kind: number;
  position: Position;
  health: number;
  target: Position | null;
}

export interface Resources {
  player: number;
  gold: number;
}

export const KINDS = [
  { name: "scout", speed: 5, fullHealth: 30, damage: 10, cost: 20 },
  { name: "tank", speed: 2, fullHealth: 100, damage: 25, cost: 50 },
];

export function kindOf(kind: number) {
  const found = KINDS[kind];
  if (!found) throw new RangeError(`no kind ${kind}`);
  return found;
}

// Commands

/** At most one order. A command with none is idle. */
export interface Command {
  move?: { target?: Position | null };
  attack?: { entity_id: string };
  train?: { kind: number };
}

/** What a command does to one of its player's units. This is the part that a client predicts. */
export function advance(unit: Unit, { move, attack }: Command): Unit {
  let target = unit.target;
  if (move && isValid(move.target ?? ZERO)) target = move.target ?? ZERO; // arena.move.target
  if (attack) target = null; // arena.attack.damage
  return { ...unit, target, position: step(unit.position, target, kindOf(unit.kind).speed) };
}

/** arena.move.step */
function step(position: Position, target: Position | null, speed: number): Position {
  if (!target) return position;
  const way = subtract(target, position);
  return length(way) <= speed ? target : add(position, scale(way, speed / length(way)));
}

export function earn(purse: Resources, gold: number): void {
  purse.gold = Math.min(purse.gold + gold, MAX_GOLD);
}

export class Arena {
  units: Unit[] = [];
  readonly resources: Resources[] = [];
  private nextId = 1;

  constructor(players: number) {
    for (let player = 0; player < players; player++) {
      this.resources.push({ player, gold: START_GOLD });
      this.create(player, 0);
    }
  }

  /** Carries out the order, then moves each of the player's units one step. */
  apply(player: number, command: Command): void {
    const purse = this.resources[player];
    if (!purse) throw new RangeError(`no player ${player}`);
    if (command.attack) this.attack(purse, command.attack.entity_id);
    if (command.train) this.train(purse, command.train.kind);
    this.units = this.units.map((unit) => (unit.owner === player ? advance(unit, command) : unit));
  }

  /** arena.attack.damage */
  private attack(purse: Resources, id: string): void {
    const victim = this.units.find((unit) => unit.id === id && unit.team !== purse.player % 2);
    if (!victim) return;
    for (const unit of this.unitsOf(purse.player)) victim.health -= kindOf(unit.kind).damage;
    if (victim.health > 0) return;
    // arena.attack.death
    this.units = this.units.filter((unit) => unit !== victim);
    earn(purse, BOUNTY);
  }

  /** arena.train.unit */
  private train(purse: Resources, kind: number): void {
    const cost = KINDS[kind]?.cost;
    if (cost === undefined || purse.gold < cost || this.unitsOf(purse.player).length >= MAX_UNITS_EACH) return;
    purse.gold -= cost;
    this.create(purse.player, kind);
  }

  private create(owner: number, kind: number): void {
    const id = String(this.nextId++);
    const position = { x: 100 * owner, y: 0 };
    this.units.push({ id, owner, team: owner % 2, kind, position, health: kindOf(kind).fullHealth, target: null });
  }

  private unitsOf(player: number): Unit[] {
    return this.units.filter((unit) => unit.owner === player);
  }
}

// Packets

export const MAX_COMMANDS = 64;

const SCHEMA = `
syntax = "proto3";
package tickspec.v1;

message ClientPacket { oneof msg { Commands commands = 5; } }
message ServerPacket { oneof msg { Snapshot snapshot = 6; } }

message Position { float x = 1; float y = 2; }
message Move     { Position target = 1; }
message Attack   { uint64 entity_id = 1; }
message Train    { uint32 kind = 1; }
message Command  { oneof order { Move move = 1; Attack attack = 2; Train train = 3; } }
message Commands { uint32 first = 1; repeated Command commands = 2; }

message Unit {
  uint64 id = 1; uint32 owner = 2; uint32 team = 3; uint32 kind = 4;
  Position position = 5; uint32 health = 6; Position target = 7;
}
message Resources { uint32 player = 1; uint32 gold = 2; }
message Snapshot {
  uint32 tick = 1; uint32 ack = 2; uint32 queued = 3;
  repeated Unit units = 4; repeated Resources resources = 5;
}
`;

export interface Snapshot {
  tick: number;
  ack: number;
  queued: number;
  units: Unit[];
  resources: Resources[];
}

export const clientPacket = packetType<{ commands: { first: number; commands: Command[] } }>(SCHEMA, "ClientPacket");
export const serverPacket = packetType<{ snapshot: Snapshot }>(SCHEMA, "ServerPacket");

/** Gives nothing for a datagram that is dropped. */
export function decodeSnapshot(datagram: Uint8Array): Snapshot | undefined {
  const { snapshot } = serverPacket.decode(datagram);
  for (const unit of snapshot?.units ?? []) unit.position ??= ZERO; // An absent position is (0, 0).
  return snapshot;
}
