import { setImmediate } from "node:timers/promises";

/** Writing to a terminal or to a test runner changes nothing in a scenario. */
const HARMLESS = /^(TTY|Pipe|MessagePort|WriteWrap|SimpleWriteWrap)/;

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs work with the thread to itself. A run never lets the event loop turn, so no real timer or I/O can steer it,
 * and any that appears meanwhile is its own.
 */
export function alone<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = queue.then(() => setImmediate()).then(work);
  queue = result.catch(() => {});
  return result;
}

/** Resolves once every promise chain has gone as far as it can: a tick queued from a microtask follows them all. */
export function settled(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}

/** Gives a function that names a real timer or I/O begun since now, if there is one. */
export function watchForForeignWork(): () => string | undefined {
  const before = process.getActiveResourcesInfo();
  const count = (kinds: readonly string[], kind: string) => kinds.filter((other) => other === kind).length;
  return () => {
    const now = process.getActiveResourcesInfo();
    const kind = now.find((kind) => !HARMLESS.test(kind) && count(now, kind) > count(before, kind));
    return kind && (kind === "Timeout" || kind === "Immediate" ? "a real timer" : `real I/O (${kind})`);
  };
}
