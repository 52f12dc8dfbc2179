// Puts frames in order, and reports the first hole (spec/frame_buffer.md).

import type { Steps } from "./role.js";

export type Gap = [from: number, to: number];

export interface Frame {
  frame: number;
  inputs: number[];
}

export class FrameBuffer {
  private readonly held = new Map<number, number[]>();
  private consumed = 0;
  private lastGap: Gap | null = null;

  constructor(private readonly report: (gap: Gap) => void) {}

  /** frame_buffer.state.counts */
  get counts(): { next: number; buffered: number } {
    return { next: this.consumed, buffered: this.held.size };
  }

  /** Returns whether the frame was accepted. */
  add({ frame, inputs }: Frame): boolean {
    if (frame < this.consumed) return false; // frame_buffer.add.old
    if (this.held.has(frame)) return false; // frame_buffer.add.duplicate
    this.held.set(frame, inputs); // frame_buffer.add.accept
    this.lookForGap();
    return true;
  }

  /** frame_buffer.consume.next */
  consume(): Frame | null {
    const inputs = this.held.get(this.consumed);
    if (!inputs) return null; // frame_buffer.consume.wait
    const frame = this.consumed++;
    this.held.delete(frame);
    this.lastGap = null;
    this.lookForGap();
    return { frame, inputs };
  }

  /** frame_buffer.gap.report, frame_buffer.gap.quiet */
  private lookForGap(): void {
    if (this.held.size === 0 || this.held.has(this.consumed)) return;
    let lowest = Infinity;
    for (const frame of this.held.keys()) lowest = Math.min(lowest, frame);
    const gap: Gap = [this.consumed, lowest - 1];
    if (this.lastGap?.[0] === gap[0] && this.lastGap[1] === gap[1]) return;
    this.lastGap = gap;
    this.report(gap);
  }
}

export function frameBufferSteps(): Steps {
  const gaps: Gap[] = [];
  const buffer = new FrameBuffer((gap) => gaps.push(gap));
  const state = () => ({ gaps: gaps.splice(0), ...buffer.counts });
  return {
    add: (frame: Frame) => ({ accepted: buffer.add(frame), ...state() }),
    consume: () => ({ ...buffer.consume(), ...state() }),
  };
}
