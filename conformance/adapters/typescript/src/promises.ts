// Waits for the promises of a step.

import { promiseHooks } from "node:v8";

const NEVER =
  "this step awaits something that can never finish. " +
  "Packets and time come only with later steps, so start the wait, and reply without awaiting it";

const { setImmediate } = globalThis; // The real one, which a virtual clock replaces later.

// Most steps start no job, and are much quicker if nothing waits for one.
let hasJobs = false;
const noteJob = () => {
  hasJobs = true;
};
promiseHooks.createHook({ init: noteJob, settled: noteJob });
process.nextTick = noting(process.nextTick);
globalThis.queueMicrotask = noting(queueMicrotask);

function noting<Args extends unknown[]>(enqueue: (...args: Args) => void): (...args: Args) => void {
  return (...args) => {
    noteJob();
    enqueue(...args);
  };
}

const unhandled: unknown[] = [];
process.on("unhandledRejection", (reason) => unhandled.push(reason));

let passTime = () => false;

/** Names what to do when only a virtual timer could end a step's wait. It returns false if no more time may pass. */
export function whenStuck(action: () => boolean): void {
  passTime = action;
}

/**
 * Calls a step, awaits its result, and runs the promise jobs that it started, so that none is left for another node's
 * step. A rejection that nothing handles is this step's error. If it started no job, the result comes at once.
 */
export function runToEnd<T>(step: () => T | Promise<T>): T | Promise<T> {
  hasJobs = false;
  const result = step();
  return hasJobs || result instanceof Promise ? runJobs(result) : result;
}

async function runJobs<T>(result: T | Promise<T>): Promise<T> {
  const promise = Promise.resolve(result);
  let hasSettled = false;
  let wake = () => {};
  const settle = () => {
    hasSettled = true;
    wake();
  };
  promise.then(settle, settle);

  await runPendingJobs();
  while (!hasSettled && unhandled.length === 0) {
    // Node says `beforeExit` when it has no file, socket or real timer to wait for. Stdin must not count.
    process.stdin.unref?.();
    await new Promise<void>((resolve) => {
      wake = resolve;
      process.on("beforeExit", wake);
    });
    process.off("beforeExit", wake);
    process.stdin.ref?.();
    if (!hasSettled && !passTime()) throw new Error(NEVER);
    await runPendingJobs();
  }
  if (unhandled.length > 0) throw unhandled.splice(0)[0];
  return promise;
}

function runPendingJobs(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
