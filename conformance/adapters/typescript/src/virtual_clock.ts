// Gives each node its own clock, timers and random numbers, which follow the match.
//
// Importing this replaces `Date`, `performance.now`, `process.hrtime`, the timers and `Math.random`. Import it before
// the netcode, which may keep those as it loads. Native addons, workers and `crypto` are not reached.
//
// To keep the real clock, take that import and each `onVirtualClock` out of the adapter's main file.

import { syncBuiltinESMExports } from "node:module";
import timerPromises from "node:timers/promises";
import { promisify } from "node:util";
import { createClock, install, type Clock } from "@sinonjs/fake-timers";
import { whenStuck } from "./promises.js";
import type { MakeSteps, Steps } from "./role.js";

/** The date when `now` is 0. */
const EPOCH = Date.UTC(2025, 0, 1);
/** Timers fire on time in this much of the gap between two steps. The rest is a pause. */
const MAX_GAP_MS = 100;
/** A step that awaits a timer puts its clock ahead of `now`, by at most this much. */
const MAX_LEAD_MS = 100;
const TIMERS = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "setImmediate", "clearImmediate"] as const;

interface Node {
  /** That of its latest step. */
  now: number;
  clock: Clock;
  random: () => number;
}

/** The node whose step this is. */
let current: Node = { now: 0, clock: createClock(EPOCH), random: Math.random };
/** Timers that start as the netcode loads go to the first node. */
let firstClock: Clock | undefined = current.clock;

// The library installs one clock for good. That one passes each call on to the current node's.
const installed = install({ now: EPOCH, toFake: ["Date", "performance", "hrtime", ...TIMERS] });
Object.defineProperty(installed, "now", { get: () => current.clock.now });
for (const name of TIMERS) {
  installed[name] = (...args: unknown[]) => Reflect.apply(current.clock[name], current.clock, args);
}
// Node takes an interval of 0 for 1 ms, where the library would never return.
installed.setInterval = (callback, ms = 1, ...args) => current.clock.setInterval(callback, Math.max(ms, 1), ...args);
Object.assign(setTimeout, { [promisify.custom]: timerPromises.setTimeout });
Object.assign(setImmediate, { [promisify.custom]: timerPromises.setImmediate });
syncBuiltinESMExports();
Math.random = () => current.random();

whenStuck(() => {
  const { clock, now } = current;
  if (clock.now >= EPOCH + now + MAX_LEAD_MS) return false;
  clock.tick(1);
  return true;
});

/** Puts a match's role on the clock. It is made in its first step, since only then is its time known. */
export function onVirtualClock(make: MakeSteps): MakeSteps {
  return (config: { node: number; seed: number }) => {
    const clock = firstClock ?? createClock(EPOCH);
    firstClock = undefined;
    const node = { ...current, clock };
    let steps: Steps | undefined;

    async function start(): Promise<void> {
      clock.setSystemTime(EPOCH + node.now);
      // With the time in it, a player who restarts draws new numbers.
      node.random = seededRandom([config.seed, config.node, node.now]);
      steps = await make(config as never);
    }

    return {
      step(request: { now: number }) {
        current = node;
        node.now = request.now;
        const step = () => steps!.step!(request as never);
        if (!steps) return start().then(step);
        const gap = Math.max(EPOCH + node.now - clock.now, 0);
        if (clock.countTimers() > 0) return runTimers(clock, gap).then(step);
        clock.now += gap;
        return step();
      },
    };
  };
}

async function runTimers(clock: Clock, gap: number): Promise<void> {
  if (gap > MAX_GAP_MS) clock.jump(gap - MAX_GAP_MS);
  await clock.tickAsync(Math.min(gap, MAX_GAP_MS));
}

/** Numbers from 0 up to 1: a counter, put through the finaliser of MurmurHash3. */
function seededRandom(seeds: number[]): () => number {
  const mix = (value: number) => {
    const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return (twice ^ (twice >>> 16)) >>> 0;
  };
  let counter = seeds.reduce((mixed, seed) => mix(mixed + seed + 1), 0);
  return () => {
    counter = (counter + 0x9e3779b9) >>> 0;
    return mix(counter) / 2 ** 32;
  };
}
