// The lockstep client (spec/lockstep_client.md).

import { clientPacket, decodeServer } from "./codec.js";
import { fromHex, toHex, type Steps } from "./role.js";

// lockstep_client.repair.limit
const MAX_REQUESTS = 4;
const MAX_REQUESTED_FRAMES = 256;

export interface LockstepClientConfig {
  seats: number;
  window: number;
  retry_ms: number;
}

export class LockstepClient {
  private clock = 0;
  private next = 0;
  private horizon = 0;
  private endKnown = false;
  private readonly held = new Map<number, number[]>();
  /** When each missing frame was last asked for. */
  private readonly askedAt = new Map<number, number>();

  constructor(
    private readonly config: LockstepClientConfig,
    private readonly send: (datagram: Uint8Array) => void,
  ) {}

  tick(elapsedMs: number, input: number): void {
    this.clock += elapsedMs;
    // lockstep_client.input.every_tick, lockstep_client.input.frame_index
    this.send(clientPacket.encode({ input_cmd: { frame_index: this.next, input } }));
    this.repair();
  }

  /** lockstep_client.packet.drop */
  receive(datagram: Uint8Array): void {
    const { frames, match_end } = decodeServer(datagram, this.config.seats);
    frames?.frames.forEach((inputs, i) => this.store(frames.first_frame + i, inputs));
    if (match_end) this.end(match_end.frame_count);
  }

  private store(frame: number, inputs: number[]): void {
    if (this.endKnown && frame >= this.horizon) return; // lockstep_client.end.count
    this.horizon = Math.max(this.horizon, frame + 1); // lockstep_client.repair.late_join
    if (frame < this.next || frame >= this.next + this.config.window) return; // lockstep_client.window.bound
    if (this.held.has(frame)) return; // lockstep_client.frames.content
    this.held.set(frame, inputs); // lockstep_client.window.store
    this.askedAt.delete(frame);
  }

  /** lockstep_client.frames.order: the frames that are ready, up to `limit`. */
  consume(limit: number): { frame: number; inputs: number[] }[] {
    const frames = [];
    while (frames.length < limit) {
      const inputs = this.held.get(this.next);
      if (!inputs) break;
      this.held.delete(this.next);
      frames.push({ frame: this.next++, inputs });
    }
    return frames;
  }

  /** lockstep_client.repair.ask, lockstep_client.repair.every_gap */
  private repair(): void {
    const end = Math.min(this.horizon, this.next + this.config.window);
    const ranges: { from: number; to: number }[] = [];
    for (let frame = this.next, asked = 0; frame < end && asked < MAX_REQUESTED_FRAMES; frame++) {
      if (!this.isDue(frame)) continue; // lockstep_client.repair.needed, lockstep_client.repair.exact
      const last = ranges.at(-1);
      if (last?.to === frame - 1) last.to = frame;
      else if (ranges.length < MAX_REQUESTS) ranges.push({ from: frame, to: frame });
      else break;
      this.askedAt.set(frame, this.clock);
      asked++;
    }
    for (const frame_request of ranges) this.send(clientPacket.encode({ frame_request }));
  }

  /** lockstep_client.repair.retry, lockstep_client.repair.pace */
  private isDue(frame: number): boolean {
    return !this.held.has(frame) && this.clock - (this.askedAt.get(frame) ?? -Infinity) >= this.config.retry_ms;
  }

  /** lockstep_client.end.count */
  private end(frameCount: number): void {
    if (this.endKnown || frameCount < this.next) return;
    this.endKnown = true;
    this.horizon = frameCount;
    for (const frame of this.held.keys()) if (frame >= frameCount) this.held.delete(frame);
  }

  /** lockstep_client.end.finished */
  get finished(): boolean {
    return this.endKnown && this.next === this.horizon;
  }

  /** lockstep_client.hash.report, lockstep_client.hash.consumed */
  reportHash(frame: number, hash: string): void {
    if (frame < this.next) this.send(clientPacket.encode({ state_hash: { frame, hash } }));
  }
}

export function lockstepClientSteps(config: LockstepClientConfig): Steps {
  const sent: object[] = [];
  const client = new LockstepClient(config, (datagram) => sent.push({ packet: toHex(datagram) }));
  const state = () => ({ send: sent.splice(0), finished: client.finished });
  return {
    tick({ elapsed_ms, input }: { elapsed_ms: number; input: number }) {
      client.tick(elapsed_ms, input);
      return state();
    },
    receive({ packet }: { packet: string }) {
      client.receive(fromHex(packet));
      return state();
    },
    consume: ({ limit }: { limit: number }) => ({ frames: client.consume(limit), ...state() }),
    report_hash({ frame, hash }: { frame: number; hash: string }) {
      client.reportHash(frame, hash);
      return state();
    },
  };
}
