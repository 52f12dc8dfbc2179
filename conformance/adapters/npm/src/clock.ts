// The time and the randomness that the libraries read. None of them starts a timer in these games.

/** The libraries expect a real date. To geckos, a time of 1 or less is a fraction. */
const EPOCH = Date.UTC(2025, 0, 1);

export function setClock(now: number): void {
  Date.now = () => EPOCH + now;
}

/** A stand-in for `Math.random`. nengi draws its ping keys at random, and geckos its snapshot ids. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
