// The instruments that rows measure with.
import { strictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Scale } from "./row.ts";

/** Does `size` operations, and resolves with a count of them that came out of the work itself. */
export type Job = (size: number) => Promise<number>;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Operations a second, over as many rounds as fill the window. A round resolves with the time that it took. */
export async function rate(
  round: (size: number) => Promise<number>,
  { size, windowMs }: Scale,
): Promise<number> {
  let operations = 0;
  let totalMs = 0;
  do {
    totalMs += await round(size);
    operations += size;
  } while (totalMs < windowMs);
  return (operations / totalMs) * 1000;
}

/** A job's operations a second, after a warm-up on rounds a tenth the size. */
export async function throughput(job: Job, scale: Scale): Promise<number> {
  const round = (size: number) => elapsedMs(async () => strictEqual(await job(size), size, "wrong result"));
  await rate(round, { size: scale.size / 10, windowMs: scale.windowMs * 0.7 });
  return rate(round, scale);
}

/** What this thread keeps alive, buffers included. */
export async function liveBytes(): Promise<number> {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as () => void;
  // Pending callbacks still hold what they were given, and some objects go only in a second collection.
  for (let pass = 0; pass < 2; pass++) {
    await sleep(10);
    collect();
  }
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** The share of one core, in percent, that all threads use while the caller sleeps. */
export async function idleCpu(durationMs: number): Promise<number> {
  const before = process.cpuUsage();
  const sleptMs = await elapsedMs(() => sleep(durationMs));
  const { user, system } = process.cpuUsage(before);
  return ((user + system) / 1000 / sleptMs) * 100;
}
