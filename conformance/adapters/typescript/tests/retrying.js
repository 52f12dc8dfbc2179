// Takes the place of dist/stack.js: two-player lockstep that never looks at `now`.
// The variable RETRY_WITH names the way in which it waits before it sends again.

import { setTimeout as sleep } from "node:timers/promises";

const dateNow = Date.now;
const retryMs = () => 40 + 40 * Math.random();

export const stackHello = { reuse: true, many_nodes: true };

/** Each starts to retry, and returns what every step must call. */
const retries = {
  date(send) {
    let retryAt = 0;
    return () => {
      if (dateNow() < retryAt) return;
      retryAt = dateNow() + retryMs();
      send();
    };
  },
  promises(send) {
    async function retry() {
      for (;;) {
        await sleep(retryMs(), undefined, { ref: false });
        send();
      }
    }
    void retry();
    return () => {};
  },
};

export async function stackSteps({ node: seat }) {
  const inputs = [[], []];
  const mine = inputs[seat];
  const theirs = inputs[1 - seat];
  const outbox = [];
  let frame = 0;

  function send() {
    const first = Math.max(mine.length - 2, 0);
    outbox.push({ to: 1 - seat, packet: Buffer.from(JSON.stringify([first, mine.slice(first)])).toString("hex") });
  }
  const poll = retries[process.env.RETRY_WITH](send);

  return {
    async step({ receive, input }) {
      poll();
      for (const { packet } of receive) {
        const [first, tokens] = JSON.parse(Buffer.from(packet, "hex"));
        theirs.push(...tokens.slice(theirs.length - first));
      }
      const took = mine.length === frame;
      if (took) {
        mine.push(input);
        send();
      }
      const confirmed = [];
      if (theirs.length > frame) {
        confirmed.push({ frame, inputs: inputs.map((tokens) => [tokens[frame]]) });
        frame += 1;
      }
      return { state: "playing", seat, took, confirmed, send: outbox.splice(0) };
    },
  };
}
