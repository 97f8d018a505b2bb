// Each way of searching schedules, behind one interface.
import fc from "fast-check";
import { explore, ScheduleFailure, simulate } from "troupe/testing";
import type { Scenario } from "./bugs.ts";
import { ScheduledActors } from "./scheduled-actors.ts";

export interface Found {
  readonly runs: number;
  readonly message: string;
  /** Steps in the schedule that it reports. */
  readonly length: number;
  /** Every way that it offers to repeat the failure. Each should reject. */
  readonly replays: readonly (() => Promise<unknown>)[];
}

export type Searcher = (scenario: Scenario, seed: number, runs: number) => Promise<Found | undefined>;

function troupe(strategy: "random" | "pct" | "swarm" | "mixed"): Searcher {
  return async (scenario, seed, runs) => {
    try {
      await explore(scenario, { strategy, seed, runs });
      return undefined;
    } catch (error) {
      if (!(error instanceof ScheduleFailure)) throw error;
      const replays = [{ seed: error.seed }, { seed: error.seed, choices: error.choices }].map(
        (options) => () => simulate(scenario, options),
      );
      return { runs: error.runs, message: error.message, length: error.schedule.length, replays };
    }
  };
}

const fastCheck: Searcher = async (scenario, seed, numRuns) => {
  let length = 0;
  const property = fc.asyncProperty(fc.scheduler(), async (scheduler) => {
    const actors = new ScheduledActors(scheduler);
    await actors.run(scenario).finally(() => (length = actors.steps));
  });
  const details = await fc.check(property, { seed, numRuns });
  if (!details.failed) return undefined;
  const replay = async () => {
    const again = await fc.check(property, { seed, path: details.counterexamplePath ?? "", numRuns: 1 });
    if (again.failed) throw again.errorInstance;
  };
  return { runs: details.numRuns, message: String(details.errorInstance), length, replays: [replay] };
};

export const searchers = {
  random: troupe("random"),
  pct: troupe("pct"),
  swarm: troupe("swarm"),
  mixed: troupe("mixed"),
  "fc.scheduler": fastCheck,
};
