// Runs the built adapter with other netcode in it. tickspec must be on PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Copies dist, with a file of this folder as its stack. The copy is inside dist, where it finds the packages. */
function adapterWith(stack) {
  const folder = mkdtempSync(join(root, "dist", "test-"));
  after(() => rmSync(folder, { recursive: true }));
  for (const name of readdirSync(join(root, "dist"))) {
    if (name.endsWith(".js")) cpSync(join(root, "dist", name), join(folder, name));
  }
  cpSync(join(root, "tests", stack), join(folder, "stack.js"));
  const adapter = join(folder, "adapter.js");
  // Only the stack is left, since `doctor` tries every role.
  removeFrom(adapter, /.*\/\/ role: (?!stack).*/g);
  return adapter;
}

function removeFrom(path, unwanted) {
  writeFileSync(path, readFileSync(path, "utf8").replace(unwanted, ""));
}

const scripted = adapterWith("scripted.js");
const retrying = adapterWith("retrying.js");
const realClock = adapterWith("retrying.js");
removeFrom(realClock, /.*virtual_clock.*|onVirtualClock/g);

const reset = (node, seed = 1) => ({ op: "reset", role: "stack", node, config: { node, seed } });
const step = (node, now, action = "nothing") => ({ op: "step", node, now, action });

/** Writes every request at once, and returns what each step has seen, or its error. */
function answers(...requests) {
  const input = requests.map((request, id) => JSON.stringify({ id, ...request }) + "\n").join("");
  const { stdout, stderr, status } = spawnSync(process.execPath, [scripted], { input, encoding: "utf8" });
  assert.equal(status, 0, stderr);
  const replies = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(replies.map(({ id }) => id), [...requests.keys()]);
  return replies.filter(({ id }) => requests[id].op === "step").map(({ seen, error }) => error ?? seen);
}

function tickspec(command, adapter, retryWith) {
  const { stdout, stderr } = spawnSync("tickspec", [...command.split(" "), "--", process.execPath, adapter], {
    cwd: dirname(adapter),
    env: { ...process.env, RETRY_WITH: retryWith },
    encoding: "utf8",
  });
  return stdout + stderr;
}

test("each node has its own time", () => {
  const seen = answers(reset(0), reset(1), step(0, 500), step(1, 61_000), step(0, 1750, "readClocks"));
  assert.deepEqual(seen[2], [1_735_689_601_750, "2025-01-01T00:00:01.750Z", 1750, [1, 750_000_000]]);
});

test("random numbers follow the seed, the node and the start", () => {
  const draws = (node, seed, now) => [reset(node, seed), step(node, now, "draw")];
  const seen = answers(
    ...draws(0, 1, 0), step(0, 16, "draw"),
    ...draws(0, 1, 0), ...draws(1, 1, 0), step(0, 16, "draw"),
    ...draws(0, 2, 0), ...draws(0, 1, 5000),
  );
  assert.deepEqual(seen[4], seen[1]);
  assert.equal(new Set(seen.flat()).size, 5);
});

test("timers fire on time, but not in a pause, for another node or after a reset", () => {
  const seen = answers(
    reset(0), reset(1), step(0, 0, "every40"), step(1, 0), step(1, 90), step(0, 80), step(0, 1000),
    reset(0), step(0, 1000), step(0, 1050, "every0"), step(0, 1052),
    reset(0), step(0, 0, "sleepInBackground"), step(0, 32),
  );
  assert.deepEqual(seen, [[], [], [], [40, 80], [40, 80, 900, 940, 980], [], [], [1051, 1052], [], [20]]);
});

test("a step is awaited, and so are the jobs that it starts", () => {
  const seen = answers(
    reset(0), step(0, 0, "wait"), step(0, 1, "wake"), step(0, 2, "nextTick"), step(0, 3, "readFile"), step(0, 4, "sleep100"),
  );
  assert.deepEqual(seen, [[], [1], [1, 2], [1, 2, 3], [1, 2, 3, 104]]);
});

test("a rejection, or a wait that cannot end, is that step's error", () => {
  const seen = answers(
    reset(0), step(0, 0, "reject"), step(0, 1, "rejectInBackground"), step(0, 2, "throwInTimer"), step(0, 10),
    step(0, 11, "waitForEver"), step(0, 200, "sleep101"), step(0, 400),
  );
  for (const index of [0, 1, 3]) assert.match(seen[index], /lost/);
  for (const index of [4, 5]) assert.match(seen[index], /can never finish/);
  assert.deepEqual([seen[2], seen[6]], [[], []]);
});

for (const retryWith of ["date", "promises"]) {
  test(`retries with ${retryWith} pass on the virtual clock, and are found out on the real one`, () => {
    assert.match(tickspec("doctor", retrying, retryWith), /ok .* take their time from `now`/);
    assert.match(tickspec("check --case stack/outage/total", retrying, retryWith), /PASS: 1 passed/);
    // On a busy machine, even two matches at full speed differ.
    assert.match(tickspec("doctor", realClock, retryWith), /follow the real clock|act differently/);
  });
}
