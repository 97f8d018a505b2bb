// Workloads that make many actors.
import type { Job } from "../harness/meters.ts";

export interface Crowd {
  /** Resolves once `size` more actors have started. */
  spawn(size: number): Promise<unknown>;
  /** Sends every actor a message, and resolves when the given number have heard it. */
  readonly rollCall: Job;
}

/** In skynet, each actor spawns this many until there are `size` leaves. Each leaf reports 1, and sums flow up. */
export const BRANCHES = 10;

/** The handler of an inner actor of skynet. */
export function sumBranches(report: (sum: number) => void): (part: number) => void {
  let sum = 0;
  let awaited = BRANCHES;
  return (part) => {
    sum += part;
    if (--awaited === 0) report(sum);
  };
}
