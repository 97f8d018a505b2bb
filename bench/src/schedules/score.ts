// How well one searcher does on one bug.
import { median } from "../harness/meters.ts";
import type { Bug } from "./bugs.ts";
import type { Found, Searcher } from "./searchers.ts";

/** The most runs in one search. */
export const RUNS = 1000;
/** Far enough apart that no two searches share a run. */
const SEED_GAP = 100_000;
/** A searcher that has spent this many runs on a bug starts no further search, so that a hopeless one stays short. */
const MOST_RUNS = 2 * RUNS;

export interface Effort {
  readonly searches: number;
  readonly twinRuns: number;
}

export interface Score {
  readonly searches: number;
  /** How many of the searches found it. */
  readonly found: number;
  /** Of all the seeds that were run, the share that failed. */
  readonly share_of_seeds: number;
  /** Null if half of the searches, or more, found nothing. */
  readonly median_runs: number | null;
  readonly median_length: number | null;
  readonly replay_rate: number | null;
  /** Failures of the twin, and failures of the bug with another symptom than its own. */
  readonly alarms: number;
}

export async function score(bug: Bug, search: Searcher, effort: Effort): Promise<Score> {
  const results: (Found | undefined)[] = [];
  let spent = 0;
  while (results.length < effort.searches && spent < MOST_RUNS) {
    const result = await search(bug.scenario, results.length * SEED_GAP, RUNS);
    results.push(result);
    spent += result?.runs ?? RUNS;
  }
  const failures = results.filter((result) => result !== undefined);
  const found = failures.filter(({ message }) => message.includes(bug.symptom));
  const repeats = (replay: () => Promise<unknown>) =>
    replay().then(
      () => false,
      (error: unknown) => String(error).includes(bug.symptom),
    );
  const replayed = await Promise.all(found.flatMap(({ replays }) => replays.map(repeats)));
  const runs = median(results.map((result) => result?.runs ?? Infinity));
  return {
    searches: results.length,
    found: found.length,
    share_of_seeds: found.length / spent,
    median_runs: runs < Infinity ? runs : null,
    median_length: found.length > 0 ? median(found.map(({ length }) => length)) : null,
    replay_rate: found.length > 0 ? replayed.filter(Boolean).length / replayed.length : null,
    alarms: failures.length - found.length + ((await search(bug.twin, 0, effort.twinRuns)) ? 1 : 0),
  };
}
