import type { Config } from "../../engine/options.ts";
import type { Json } from "../../protocol/json.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Faults } from "../../runtime/simulation/faults.ts";
import { faultsFor } from "./fault-mix.ts";
import { calmFailures } from "./judge.ts";
import { Investigation } from "./investigation.ts";
import type { Take } from "./rehearsal.ts";
import type { ChaosReport, Intruder } from "./report.ts";
import { StandIns, withoutFileCaches } from "./stand-ins.ts";

export interface ChaosOptions {
  readonly config: Config;
  readonly input: Json | undefined;
  /** How many seeds to try, from `seed` upwards. */
  readonly runs: number;
  readonly seed: number;
  /** Each seed is run without faults, and then again with these, if there are any. */
  readonly faults: Faults;
  /** Ends the search early, with a report of what it has. */
  readonly signal: AbortSignal;
  readonly onProgress: (made: number, planned: number) => void;
}

/** Searches a checked plan's schedules and faults, on made-up answers. It stops at the first real failure. */
export async function searchPlan(
  plan: Plan,
  options: ChaosOptions,
  intruders: readonly Intruder[] = [],
): Promise<ChaosReport> {
  const { config, input, runs, seed, faults, signal, onProgress } = options;
  const intruding = intruders.map(({ name }) => name);
  const standIns = new StandIns(plan, config, intruding);
  const search = new Investigation({ plan: withoutFileCaches(plan), input, standIns });
  const planned = Object.keys(faults).length > 0 ? 2 * runs : runs;
  const faulty = (own: number): Take => ({ seed: own, faults: faultsFor(own, faults) });
  const takeAt = (at: number): Take => (at < runs ? { seed: seed + at } : faulty(seed + at - runs));

  let halt = await search.begin();
  for (let at = 0; at < planned && !halt && !signal.aborted; at++) {
    onProgress(at, planned);
    halt = await search.attempt(takeAt(at));
  }
  // All that was seen so far may be its doing.
  if (halt && "intruder" in halt) return searchPlan(plan, options, [...intruders, halt.intruder]);

  const found = {
    scripted: true as const,
    interrupted: signal.aborted,
    ...search.tally.summary([...standIns.faked].filter((name) => !intruding.includes(name))),
    not_simulated: intruders,
    calm_failures: search.calm ? calmFailures(plan, search.calm, standIns.faked) : [],
    failure: halt?.failure ?? null,
  };
  return { task_id: plan.task_id, verdict: verdictOf(found), ...found };
}

/** A weakness is only advice: any node without retries has one. */
function verdictOf(found: Omit<ChaosReport, "task_id" | "verdict">): ChaosReport["verdict"] {
  const { failure, differences, calm_failures, interrupted } = found;
  if (failure || differences.length > 0 || calm_failures.some(({ guessed }) => !guessed)) return "findings";
  return interrupted || calm_failures.length > 0 ? "incomplete" : "sound";
}
