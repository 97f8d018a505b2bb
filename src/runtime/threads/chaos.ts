import { pickFrom, seededRandom } from "../random.ts";
import { badOption } from "../spec.ts";

/** Faults on real threads, for tests. The seed fixes the delays and the victims, though not the machine's own timing. */
export interface Chaos {
  /** By default 0. */
  readonly seed?: number;
  /** The longest that mail between threads is held back. By default 5. */
  readonly delayMs?: number;
  /** The mean time between two kills of a worker. By default there are none. */
  readonly killEveryMs?: number;
}

export function checkChaos({ seed = 0, delayMs = 0, killEveryMs = 1 }: Chaos): void {
  if (!Number.isSafeInteger(seed)) throw badOption("chaos.seed", seed, "a whole number");
  if (!(delayMs >= 0 && delayMs < 2 ** 31)) throw badOption("chaos.delayMs", delayMs, "from 0 to 2^31");
  if (!(killEveryMs >= 1 && killEveryMs < 2 ** 30))
    throw badOption("chaos.killEveryMs", killEveryMs, "from 1 to 2^30");
}

/** How long a thread holds back each batch. Half go at once, so that links overtake each other. */
export function lagFor(chaos: Chaos | undefined, thread: number): (() => number) | undefined {
  if (!chaos) return undefined;
  const { seed = 0, delayMs = 5 } = chaos;
  const random = seededRandom(seed, 1 + thread);
  return () => Math.max(2 * random() - 1, 0) * delayMs;
}

/** Kills one of `threads` now and then, until the function that it returns is called. */
export function startKilling(
  { seed = 0, killEveryMs }: Chaos,
  threads: readonly number[],
  kill: (thread: number) => void,
): () => void {
  if (killEveryMs === undefined) return () => {};
  const random = seededRandom(seed, 0);
  const wait = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        timer = wait();
        kill(pickFrom(random, threads));
      },
      2 * random() * killEveryMs,
    );
  let timer = wait();
  return () => clearTimeout(timer);
}
