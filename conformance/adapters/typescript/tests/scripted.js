// Takes the place of dist/stack.js. Each step does what its request names, and replies with what the node has seen.

import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const { random } = Math;

export const stackHello = {};

export function stackSteps() {
  const seen = [];
  const note = () => seen.push(performance.now());
  let wake;
  const actions = {
    nothing() {},
    readClocks: () => seen.push(Date.now(), new Date().toISOString(), performance.now(), process.hrtime()),
    draw: () => seen.push(random()),
    every40: () => setInterval(note, 40),
    every0: () => setInterval(note, 0),
    sleepInBackground: () => void promisify(setTimeout)(10).then(() => sleep(10)).then(note),
    sleep100: () => sleep(100).then(note),
    sleep101: () => sleep(101),
    wait: () => void new Promise((resolve) => (wake = resolve)).then(note),
    wake: () => wake(),
    nextTick: () => process.nextTick(() => queueMicrotask(note)),
    readFile: () => readFile(new URL(import.meta.url)).then(note),
    reject: () => Promise.reject(new Error("lost")),
    rejectInBackground: () => void Promise.reject(new Error("lost")),
    throwInTimer: () => setTimeout(() => JSON.parse("lost"), 5),
    waitForEver: () => new Promise(() => {}),
  };
  return {
    step({ action }) {
      const result = actions[action]();
      return result instanceof Promise ? result.then(() => ({ seen })) : { seen };
    },
  };
}
