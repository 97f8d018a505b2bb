import { TroupeError } from "../protocol/errors.ts";
import {
  type Director,
  ScriptedDirector,
  seededDirector,
  strategyFor,
} from "../runtime/simulation/directors.ts";
import { checkFaults } from "../runtime/simulation/faults.ts";
import { STRATEGIES, type StrategyName } from "../runtime/simulation/strategies.ts";
import { runTrial, type Scenario, type TrialOptions } from "../runtime/simulation/trial.ts";
import { badOption, checkSupervision, refuseUnknown } from "../runtime/spec.ts";

export interface SimulateOptions extends TrialOptions {
  /** The same seed gives the same run. By default 0. */
  readonly seed?: number;
  /** By default the seed picks one. */
  readonly strategy?: StrategyName | "mixed";
  /** Follows a failure's shrunk `choices` in place of a strategy. With none at all, it is the calm run. */
  readonly choices?: readonly string[];
}

export interface Simulated<Value> {
  readonly value: Value;
  /** Equal for two runs that took the same steps. */
  readonly trace_hash: string;
}

/** Runs a scenario once on the production kernel, with virtual time and threads and a seeded order of events. */
export async function simulate<Value>(
  scenario: Scenario<Value>,
  options: SimulateOptions = {},
): Promise<Simulated<Value>> {
  const { seed = 0 } = options;
  checkOptions(options);
  const { value, finding, trace } = await runTrial(scenario, options, seed, directorFor(seed, options));
  if (!finding) return { value: value as Value, trace_hash: trace.hash };
  // The scenario's own error is left as it is, so that a test runner can show its diff.
  if (finding.code === "failed") throw finding.cause;
  throw new TroupeError(finding.code, `${finding.message} (seed ${seed})`, { cause: finding.cause, seed });
}

export function directorFor(
  seed: number,
  { strategy = "mixed", faults = {}, choices }: SimulateOptions,
): Director {
  return choices
    ? new ScriptedDirector(choices)
    : seededDirector(seed, strategy === "mixed" ? strategyFor(seed) : strategy, faults);
}

const OPTIONS = [
  "seed",
  "strategy",
  "faults",
  "threads",
  "reservedThreads",
  "supervision",
  "maxSteps",
  "choices",
];

/** `others` are the names that the caller has dealt with itself. */
export function checkOptions(options: SimulateOptions, others: readonly string[] = []): void {
  const { seed = 0, strategy = "mixed", faults = {}, supervision, maxSteps = 1 } = options;
  refuseUnknown(options, [...others, ...OPTIONS]);
  if (!Number.isSafeInteger(seed)) throw badOption("seed", seed, "a whole number");
  if (!(Number.isInteger(maxSteps) && maxSteps > 0))
    throw badOption("maxSteps", maxSteps, "a whole number above 0");
  if (strategy !== "mixed" && !Object.hasOwn(STRATEGIES, strategy)) {
    throw badOption("strategy", strategy, '"mixed", "random", "pct" or "swarm", or "exhaustive" for explore');
  }
  checkFaults(faults);
  checkSupervision(supervision);
}
