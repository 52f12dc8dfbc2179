// Lockstep through a relay server, with a wire format of its own (spec/stack.md).
//
// A packet is a list of little-endian 32-bit words. On every tick each side sends all that the other has not
// acknowledged, so any one packet repairs every earlier loss (stack.recovery.progress).
//
//   player to relay: frames confirmed, number of the first input, inputs...
//   relay to player: inputs played, frame count or NOT_ENDED, number of the first frame, a word for each seat of each frame...

import { fromHex, toHex, type Steps } from "./role.js";

const MAX_PLAYERS = 4;
/** How many inputs, or frames, may await acknowledgement. */
const WINDOW = 64;
const NOT_ENDED = 0xffffffff;

export const stackHello = {
  server: true,
  tick_ms: 33,
  input_bits: 32,
  max_players: MAX_PLAYERS,
  max_datagram: 4 * (3 + WINDOW * MAX_PLAYERS), // stack.link.datagram
  reuse: true,
  ends: true,
};

function encode(words: number[]): Buffer {
  const bytes = Buffer.alloc(4 * words.length);
  words.forEach((word, i) => bytes.writeUInt32LE(word, 4 * i));
  return bytes;
}

function decode(bytes: Buffer): number[] {
  if (bytes.length % 4 !== 0) return [];
  return Array.from({ length: bytes.length / 4 }, (_, i) => bytes.readUInt32LE(4 * i));
}

/** Plays one queued input of each seat in each frame, and waits only for a player who is a whole window behind. */
export class Relay {
  private readonly history: number[][] = [];
  private readonly seats: { confirmed: number; played: number; queue: number[] }[];
  private ended = false;

  constructor(players: number) {
    this.seats = Array.from({ length: players }, () => ({ confirmed: 0, played: 0, queue: [] }));
  }

  receive(from: number, packet: Buffer): void {
    const seat = this.seats[from];
    const [confirmed, first, ...inputs] = decode(packet);
    if (!seat || confirmed === undefined || first === undefined) return;
    if (confirmed > this.history.length || first > seat.played || inputs.length > WINDOW) return;
    seat.confirmed = Math.max(seat.confirmed, confirmed);
    seat.queue.push(...inputs.slice(seat.played + seat.queue.length - first));
  }

  end(): void {
    this.ended = true;
  }

  /** Returns a packet for each seat. stack.frames.agree: a frame is made once, and only here. */
  tick(): Buffer[] {
    if (!this.ended && this.seats.every(({ confirmed }) => this.history.length - confirmed < WINDOW)) {
      for (const seat of this.seats) if (seat.queue.length > 0) seat.played++;
      this.history.push(this.seats.map(({ queue }) => queue.shift() ?? 0)); // stack.input.offered
    }
    const count = this.ended ? this.history.length : NOT_ENDED;
    return this.seats.map(({ played, confirmed }) => encode([played, count, confirmed, ...this.history.slice(confirmed).flat()]));
  }
}

export class Player {
  connected = false;
  private next = 0;
  private frameCount = NOT_ENDED;
  private played = 0;
  /** The inputs numbered from `played`. */
  private readonly unplayed: number[] = [];

  constructor(private readonly players: number) {}

  /** stack.frames.consecutive: returns the frames that have become final. */
  receive(packet: Buffer): { frame: number; inputs: number[] }[] {
    const [played, frameCount, first, ...words] = decode(packet);
    if (played === undefined || frameCount === undefined || first === undefined) return [];
    if (played > this.played + this.unplayed.length || first > this.next || words.length % this.players !== 0) return [];

    this.connected = true;
    this.frameCount = Math.min(this.frameCount, frameCount);
    this.played += this.unplayed.splice(0, Math.max(played - this.played, 0)).length;
    const frames = [];
    for (let at = (this.next - first) * this.players; at < words.length; at += this.players) {
      frames.push({ frame: this.next++, inputs: words.slice(at, at + this.players) });
    }
    return frames;
  }

  /** Returns whether there was room for the input. */
  take(input: number): boolean {
    if (!this.connected || this.unplayed.length >= WINDOW) return false;
    this.unplayed.push(input);
    return true;
  }

  packet(): Buffer {
    return encode([this.next, this.played, ...this.unplayed]);
  }

  /** stack.end.finished */
  get finished(): boolean {
    return this.next === this.frameCount;
  }
}

// Steps

interface Step {
  receive?: { from: number; packet: string }[] | null;
  input: number;
  end?: boolean;
}

export function stackSteps({ node, players }: { node: number; players: number }): Steps {
  return node === players ? relaySteps(players) : playerSteps(node, players);
}

function relaySteps(players: number): Steps {
  const relay = new Relay(players);
  return {
    step({ receive, end }: Step) {
      for (const { from, packet } of receive ?? []) relay.receive(from, fromHex(packet));
      if (end) relay.end();
      return { state: "playing", send: relay.tick().map((packet, to) => ({ to, packet: toHex(packet) })) };
    },
  };
}

function playerSteps(seat: number, players: number): Steps {
  const player = new Player(players);
  return {
    step({ receive, input }: Step) {
      const frames = (receive ?? []).flatMap(({ packet }) => player.receive(fromHex(packet)));
      const took = player.take(input);
      return {
        state: player.connected ? "playing" : "connecting",
        seat,
        took,
        send: [{ to: players, packet: toHex(player.packet()) }],
        confirmed: frames.map(({ frame, inputs }) => ({ frame, inputs: inputs.map((token) => (token === 0 ? [] : [token])) })),
        finished: player.finished,
      };
    },
  };
}
