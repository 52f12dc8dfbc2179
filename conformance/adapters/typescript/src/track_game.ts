// A small snapshot game: players run along a track, and fire shots.
//
// The host hands each datagram to `receive`, and calls `tick` every TICK_MS for the ones to send. Players are
// numbered from 0, and each joins with its first datagram. One who comes back on a new connection keeps its avatar,
// and numbers its commands from 1 again. Datagrams are little-endian:
//
//   to the server, in every tick:  u32 number of the first command, u8 buttons of each
//   to a player, every third tick: u32 time, u32 number of its last command that ran,
//                                  and for each avatar u8 player, i32 x, i8 speed, u32 shots

export const TICK_MS = 20;
export const MAX_PLAYERS = 4;
export const LEFT = 1;
export const RIGHT = 2;
export const FIRE = 4;
/** Units in a tick. Speed changes by 1 in a tick. */
export const TOP_SPEED = 3;
const PUSH_DISTANCE = 50;
const SNAPSHOT_TICKS = 3;
/** How far behind the newest snapshot other players are drawn. */
const PLAYBACK_DELAY_MS = 100;
/** A player with this many unacknowledged commands must wait. */
const MAX_PENDING = 64;
/** Enough to run a whole backlog at once after an outage. */
const MAX_CREDIT = MAX_PENDING;

const COMMANDS_HEADER_BYTES = 4;
const SNAPSHOT_HEADER_BYTES = 8;
const AVATAR_BYTES = 10;
export const MAX_DATAGRAM = COMMANDS_HEADER_BYTES + MAX_PENDING;

export interface Avatar {
  readonly x: number;
  readonly speed: number;
  readonly shots: number;
}

interface Command {
  number: number;
  buttons: number;
}

interface Snapshot {
  time: number;
  ack: number;
  /** By player. */
  avatars: Map<number, Avatar>;
}

/** Runs one command. The server and the prediction share this. */
function simulate(avatar: Avatar, buttons: number): Avatar {
  const wanted = (buttons & RIGHT ? TOP_SPEED : 0) - (buttons & LEFT ? TOP_SPEED : 0);
  const speed = avatar.speed + Math.sign(wanted - avatar.speed);
  return { x: avatar.x + speed, speed, shots: avatar.shots + (buttons & FIRE ? 1 : 0) };
}

function encodeSnapshot({ time, ack, avatars }: Snapshot): Buffer {
  const datagram = Buffer.alloc(SNAPSHOT_HEADER_BYTES + AVATAR_BYTES * avatars.size);
  let at = datagram.writeUInt32LE(time, 0);
  at = datagram.writeUInt32LE(ack, at);
  for (const [player, { x, speed, shots }] of avatars) {
    at = datagram.writeUInt8(player, at);
    at = datagram.writeInt32LE(x, at);
    at = datagram.writeInt8(speed, at);
    at = datagram.writeUInt32LE(shots, at);
  }
  return datagram;
}

function decodeSnapshot(datagram: Buffer): Snapshot | undefined {
  const bodyBytes = datagram.length - SNAPSHOT_HEADER_BYTES;
  if (bodyBytes < 0 || bodyBytes % AVATAR_BYTES !== 0) return undefined;
  const avatars = new Map<number, Avatar>();
  for (let at = SNAPSHOT_HEADER_BYTES; at < datagram.length; at += AVATAR_BYTES) {
    avatars.set(datagram.readUInt8(at), {
      x: datagram.readInt32LE(at + 1),
      speed: datagram.readInt8(at + 5),
      shots: datagram.readUInt32LE(at + 6),
    });
  }
  return { time: datagram.readUInt32LE(0), ack: datagram.readUInt32LE(4), avatars };
}

/** What the server knows of a player. */
interface Member {
  avatar: Avatar;
  connection: number;
  /** The number of the last command that ran. */
  ack: number;
  /** Each command costs 1, and each tick earns 1. */
  credit: number;
}

export class Server {
  private readonly members = new Map<number, Member>();
  /** So that a delayed datagram brings nobody back. */
  private readonly gone = new Set<number>();
  private ticks = 0;

  receive(player: number, connection: number, datagram: Buffer): void {
    if (player >= MAX_PLAYERS || this.gone.has(player) || datagram.length < COMMANDS_HEADER_BYTES) return;
    let member = this.members.get(player);
    if (!member) {
      member = { avatar: { x: 100 * (player + 1), speed: 0, shots: 0 }, connection, ack: 0, credit: MAX_CREDIT };
      this.members.set(player, member);
    }
    // replica.rejoin.recover
    if (connection > member.connection) {
      member.connection = connection;
      member.ack = 0;
    }
    let number = datagram.readUInt32LE(0);
    for (const buttons of datagram.subarray(COMMANDS_HEADER_BYTES)) {
      // Commands run once and in order. One that must wait will be sent again.
      if (number === member.ack + 1 && member.credit > 0) {
        member.avatar = simulate(member.avatar, buttons);
        member.ack = number;
        member.credit--;
      }
      number++;
    }
  }

  push(player: number): void {
    const member = this.members.get(player);
    if (member) member.avatar = { ...member.avatar, x: member.avatar.x + PUSH_DISTANCE };
  }

  remove(player: number): void {
    this.members.delete(player);
    this.gone.add(player);
  }

  avatars(): Map<number, Avatar> {
    return new Map(Array.from(this.members, ([player, { avatar }]) => [player, avatar]));
  }

  /** Returns each datagram to send, with its player and connection. */
  tick(now: number): { player: number; connection: number; datagram: Buffer }[] {
    for (const member of this.members.values()) member.credit = Math.min(member.credit + 1, MAX_CREDIT);
    if (++this.ticks % SNAPSHOT_TICKS !== 0) return [];
    const avatars = this.avatars();
    return Array.from(this.members, ([player, { connection, ack }]) => ({
      player,
      connection,
      datagram: encodeSnapshot({ time: now, ack, avatars }),
    }));
  }
}

export class Client {
  /** Undefined until the first snapshot. */
  predicted: Avatar | undefined;
  /** Those that the server has not acknowledged. */
  private pending: Command[] = [];
  private nextNumber = 1;
  /** Oldest first. */
  private readonly snapshots: Snapshot[] = [];
  /** The server's time at which other players are drawn. */
  private playback = 0;

  constructor(readonly player: number) {}

  receive(datagram: Buffer): void {
    const snapshot = decodeSnapshot(datagram);
    const own = snapshot?.avatars.get(this.player);
    if (!snapshot || !own) return;
    const newest = this.snapshots.at(-1);
    if (newest && snapshot.time <= newest.time) return;
    this.snapshots.push(snapshot);

    // Start again from the server's avatar, and replay what it has yet to run.
    this.pending = this.pending.filter((command) => command.number > snapshot.ack);
    this.predicted = own;
    for (const command of this.pending) this.predicted = simulate(this.predicted, command.buttons);
  }

  /** Call it once in a tick. Returns false if the player must wait. */
  giveInput(buttons: number): boolean {
    if (!this.predicted || this.pending.length >= MAX_PENDING) return false;
    this.pending.push({ number: this.nextNumber++, buttons });
    this.predicted = simulate(this.predicted, buttons);
    return true;
  }

  /** Returns the datagram for the server, which repeats every pending command. */
  tick(): Buffer {
    this.advancePlayback();
    const header = Buffer.alloc(COMMANDS_HEADER_BYTES);
    header.writeUInt32LE(this.nextNumber - this.pending.length);
    return Buffer.concat([header, Buffer.from(this.pending.map((command) => command.buttons))]);
  }

  /** Waits at the newest snapshot in an outage, and catches up after it. */
  private advancePlayback(): void {
    const newest = this.snapshots.at(-1);
    if (!newest) return;
    this.playback = Math.min(this.playback + TICK_MS, newest.time);
    this.playback = Math.max(this.playback, newest.time - PLAYBACK_DELAY_MS);
    while (this.snapshots[1] && this.snapshots[1].time <= this.playback) this.snapshots.shift();
  }

  /** Returns the x and the shots to show for each player. */
  draw(): Map<number, { x: number; shots: number }> {
    const shown = new Map<number, { x: number; shots: number }>();
    const before = this.snapshots[0];
    if (!before || !this.predicted) return shown;
    const after = this.snapshots[1] ?? before;
    const between = before.time < this.playback && this.playback < after.time;
    const part = between ? (this.playback - before.time) / (after.time - before.time) : 0;
    for (const [player, end] of after.avatars) {
      const start = before.avatars.get(player) ?? end;
      shown.set(player, { x: start.x + part * (end.x - start.x), shots: start.shots });
    }
    shown.set(this.player, this.predicted);
    return shown;
  }
}
