import type { Job } from "../harness/meters.ts";

export const ASK_TIMEOUT_MS = 5000;

/** Keeps `inFlight` asks going, and counts the right answers. */
export function keepAsking<Answer>(
  inFlight: number,
  ask: (n: number) => Promise<Answer>,
  isRight: (n: number, answer: Answer) => boolean,
): Job {
  return async (size) => {
    let next = 0;
    let right = 0;
    const lane = async () => {
      while (next < size) {
        const n = next++;
        if (isRight(n, await ask(n))) right++;
      }
    };
    await Promise.all(Array.from({ length: inFlight }, lane));
    return right;
  };
}

/** The actor that is asked answers each number with the next. */
export const isSuccessor = (n: number, answer: unknown) => answer === n + 1;
