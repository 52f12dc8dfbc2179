// The lockstep server (spec/room.md).

import { clientPacket, encodeFrame, MAX_DATAGRAM, serverPacket, type ServerPacket } from "./codec.js";
import { fromHex, toHex, type Steps } from "./role.js";

const END_ANNOUNCEMENTS = 30;
const HASH_WINDOW = 256;

export interface RoomConfig {
  seats: number;
  redundant_frames: number;
  repair_budget: number;
}

interface Seat {
  number: number;
  pending: number;
  budget: number;
  kicked: boolean;
  /** The hash that it reported for each recent frame. */
  reports: Map<number, string>;
}

export class Room {
  private state: "waiting" | "running" | "ended" = "waiting";
  private announcementsLeft = END_ANNOUNCEMENTS;
  private readonly seats: Seat[];
  /** room.history.immutable: each frame is encoded once. */
  private readonly history: Uint8Array[] = [];

  constructor(
    private readonly config: RoomConfig,
    private readonly send: (seat: number, datagram: Uint8Array) => void,
  ) {
    this.seats = Array.from({ length: config.seats }, (_, number) => {
      return { number, pending: 0, budget: config.repair_budget, kicked: false, reports: new Map() };
    });
  }

  /** room.start.once */
  start(): void {
    if (this.state === "waiting") this.state = "running";
  }

  /** room.packet.accept, room.packet.drop */
  receive(sender: number, datagram: Uint8Array): void {
    const seat = this.seat(sender);
    const { input_cmd, frame_request, state_hash } = clientPacket.decode(datagram);
    if (frame_request) this.repair(seat, frame_request.from, frame_request.to);
    if (this.state !== "running" || seat.kicked) return; // room.input.running, room.kick.ignore
    if (input_cmd) seat.pending = input_cmd.input; // room.input.latest, room.input.seat, room.input.frame_index
    if (state_hash) this.record(seat, state_hash.frame, state_hash.hash);
  }

  /** room.start.waiting: only a running room publishes. */
  tick(): void {
    for (const seat of this.seats) seat.budget = this.config.repair_budget; // room.budget.refill
    if (this.state === "running") {
      // room.tick.frame, room.input.held
      const count = this.history.push(encodeFrame(this.seats.map((seat) => seat.pending)));
      for (const seat of this.seats) seat.reports.delete(count - 1 - HASH_WINDOW);
      const first = Math.max(count - Math.max(this.config.redundant_frames, 1), 0); // room.tail.length
      this.broadcast(this.frames(first, count)); // room.tail.everyone
    } else if (this.state === "ended" && this.announcementsLeft > 0) {
      this.announcementsLeft--;
      this.broadcast({ match_end: { frame_count: this.history.length } }); // room.end.announce
    }
  }

  /** room.repair.answer */
  private repair(seat: Seat, from: number, to: number): void {
    // room.repair.range, room.budget.limit, room.budget.full
    const end = Math.min(to + 1, this.history.length, from + seat.budget);
    if (end <= from) return; // room.repair.nothing
    seat.budget -= end - from;

    // room.send.size: a Frames spends at most 9 bytes on its header, and 2 more on each frame.
    const most = Math.floor((MAX_DATAGRAM - 9) / (2 + 2 + 4 * this.seats.length));
    for (let first = from; first < end; first += most) {
      this.send(seat.number, serverPacket.encode(this.frames(first, Math.min(first + most, end)))); // room.repair.private
    }
  }

  /** room.kick.zero */
  kick(number: number): void {
    const seat = this.seat(number);
    seat.kicked = true;
    seat.pending = 0;
  }

  /** room.end.final */
  end(): void {
    if (this.state === "running") this.state = "ended";
  }

  /** room.arbiter.report */
  private record(seat: Seat, frame: number, hash: string): void {
    const count = this.history.length;
    if (frame >= count || frame < count - HASH_WINDOW || seat.reports.has(frame)) return;
    seat.reports.set(frame, hash);
    this.judge(frame);
  }

  private judge(frame: number): void {
    const remaining = this.seats.filter((seat) => !seat.kicked);
    const voters = remaining.filter((seat) => seat.reports.has(frame));
    const hashes = voters.map((seat) => seat.reports.get(frame));
    const majority = hashes.find((hash) => 2 * hashes.filter((other) => other === hash).length > remaining.length);
    if (majority !== undefined) {
      // room.arbiter.majority
      const losers = voters.filter((seat) => seat.reports.get(frame) !== majority);
      for (const seat of losers) this.kick(seat.number);
      for (const seat of losers) this.broadcast({ kick_notice: { seat: seat.number } });
    } else if (voters.length === remaining.length) {
      this.broadcast({ desync: { frame } }); // room.arbiter.desync
    }
  }

  private seat(number: number): Seat {
    const seat = this.seats[number];
    if (!seat) throw new RangeError(`no seat ${number}`);
    return seat;
  }

  private frames(first: number, end: number): ServerPacket {
    return { frames: { first_frame: first, frames: this.history.slice(first, end) } };
  }

  private broadcast(packet: ServerPacket): void {
    const datagram = serverPacket.encode(packet);
    for (const seat of this.seats) if (!seat.kicked) this.send(seat.number, datagram);
  }
}

export function roomSteps(config: RoomConfig): Steps {
  const sent: object[] = [];
  const room = new Room(config, (seat, datagram) => sent.push({ seat, packet: toHex(datagram) }));
  const run = (action: () => void) => {
    action();
    return { send: sent.splice(0) };
  };
  return {
    start: () => run(() => room.start()),
    tick: () => run(() => room.tick()),
    end: () => run(() => room.end()),
    kick: ({ seat }: { seat: number }) => run(() => room.kick(seat)),
    receive: ({ seat, packet }: { seat: number; packet: string }) => run(() => room.receive(seat, fromHex(packet))),
  };
}
