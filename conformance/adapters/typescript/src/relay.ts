// Lockstep through a relay server, with a wire format of its own.
//
// A packet is a list of little-endian 32-bit words. On every tick each side sends what the other has not
// acknowledged, so any one packet repairs earlier losses (stack.recovery.progress).
//
//   client to relay: frames confirmed or LEAVING, number of the first input, inputs...
//   relay to client: inputs played, frame count or NOT_ENDED, number of the first frame, a word for each seat of each frame...
//
// A client is a player or a spectator. It may join at any time, and replays the match from frame 0. So does one that
// comes back on a new connection within REJOIN_MS.

export const MAX_PLAYERS = 4;
export const TIMEOUT_MS = 2000;
/** How long the relay keeps the seat of a client that has fallen silent. */
export const REJOIN_MS = 4000;
/** The most frames in a packet. */
const WINDOW = 64;
/** stack.recovery.lag: the relay plays one input in a tick, so a backlog of them never shrinks. */
const MAX_UNPLAYED = 16;
export const MAX_DATAGRAM = 4 * (3 + WINDOW * MAX_PLAYERS); // stack.link.datagram
const NOT_ENDED = 0xffffffff;
const LEAVING = 0xffffffff;

function encode(words: number[]): Buffer {
  const bytes = Buffer.alloc(4 * words.length);
  words.forEach((word, i) => bytes.writeUInt32LE(word, 4 * i));
  return bytes;
}

function decode(bytes: Buffer): number[] {
  if (bytes.length % 4 !== 0) return [];
  return Array.from({ length: bytes.length / 4 }, (_, i) => bytes.readUInt32LE(4 * i));
}

/** What the relay knows of a client. */
interface Member {
  connection: number;
  heardAt: number;
  confirmed: number;
  played: number;
  queue: number[];
}

/** Makes a frame on every tick and waits for nobody. A seat plays its next queued input, or else 0. */
export class Relay {
  private readonly history: number[][] = [];
  /** By node, which for a player is its seat. */
  private readonly members = new Map<number, Member>();
  /** So that a delayed packet brings nobody back. */
  private readonly gone = new Set<number>();
  private ended = false;

  constructor(private readonly players: number) {}

  receive(now: number, from: number, connection: number, packet: Buffer): void {
    const [confirmed, first, ...inputs] = decode(packet);
    if (confirmed === LEAVING) this.drop(from);
    if (this.gone.has(from) || confirmed === undefined || first === undefined) return;
    let member = this.members.get(from);
    // stack.rejoin.recover: on a new connection, every count begins again.
    if (!member || connection > member.connection) member = { connection, heardAt: now, confirmed: 0, played: 0, queue: [] };
    if (confirmed > this.history.length || first > member.played || inputs.length > MAX_UNPLAYED) return;

    this.members.set(from, member);
    member.heardAt = now;
    member.confirmed = Math.max(member.confirmed, confirmed);
    member.queue.push(...inputs.slice(member.played + member.queue.length - first));
  }

  end(): void {
    this.ended = true;
  }

  /** Returns a packet for each client. stack.frames.agree: a frame is made once, and only here. */
  tick(now: number): { to: number; connection: number; packet: Buffer }[] {
    for (const [node, { heardAt }] of this.members) if (now - heardAt > REJOIN_MS) this.drop(node);
    if (!this.ended) this.history.push(Array.from({ length: this.players }, (_, seat) => this.nextInput(seat)));

    const count = this.ended ? this.history.length : NOT_ENDED;
    return Array.from(this.members, ([to, { connection, played, confirmed }]) => {
      const frames = this.history.slice(confirmed, confirmed + WINDOW);
      return { to, connection, packet: encode([played, count, confirmed, ...frames.flat()]) };
    });
  }

  /** stack.input.offered */
  private nextInput(seat: number): number {
    const member = this.members.get(seat);
    if (member && member.queue.length > 0) member.played++;
    return member?.queue.shift() ?? 0;
  }

  /** stack.leave.survive: the match goes on without those who left or fell silent. */
  private drop(node: number): void {
    this.members.delete(node);
    this.gone.add(node);
  }
}

export class Client {
  connected = false;
  timedOut = false;
  /** When the relay was last heard, or else the time of the first tick. */
  private heardAt: number | undefined;
  private next = 0;
  private frameCount = NOT_ENDED;
  private played = 0;
  /** The inputs numbered from `played`. */
  private readonly unplayed: number[] = [];

  constructor(private readonly players: number) {}

  /** stack.frames.consecutive: returns the frames that have become final. */
  receive(now: number, packet: Buffer): { frame: number; inputs: number[] }[] {
    const [played, frameCount, first, ...words] = decode(packet);
    if (played === undefined || frameCount === undefined || first === undefined) return [];
    if (played > this.played + this.unplayed.length || first > this.next || words.length % this.players !== 0) return [];

    this.connected = true;
    this.heardAt = now;
    this.frameCount = Math.min(this.frameCount, frameCount);
    this.played += this.unplayed.splice(0, Math.max(played - this.played, 0)).length;
    const frames = [];
    for (let at = (this.next - first) * this.players; at < words.length; at += this.players) {
      frames.push({ frame: this.next++, inputs: words.slice(at, at + this.players) });
    }
    return frames;
  }

  /** stack.link.timeout, stack.leave.notice. Call it after `receive`, or a pause looks like silence. */
  checkLink(now: number): void {
    this.heardAt ??= now;
    this.timedOut ||= now - this.heardAt > TIMEOUT_MS;
  }

  /** Returns whether there was room for the input. */
  take(input: number): boolean {
    if (!this.connected || this.unplayed.length >= MAX_UNPLAYED) return false;
    this.unplayed.push(input);
    return true;
  }

  packet(): Buffer {
    return encode([this.next, this.played, ...this.unplayed]);
  }

  /** Sent once. If it is lost, the relay's timeout serves. */
  goodbye(): Buffer {
    return encode([LEAVING]);
  }

  /** stack.end.finished */
  get finished(): boolean {
    return this.next === this.frameCount;
  }
}
