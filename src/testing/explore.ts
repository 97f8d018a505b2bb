import type { Arbitrary } from "fast-check";
import { ExhaustiveDirector } from "../runtime/simulation/directors.ts";
import { injectsAny } from "../runtime/simulation/faults.ts";
import type { Finding } from "../runtime/simulation/finding.ts";
import type { Scenario, TrialOptions } from "../runtime/simulation/trial.ts";
import { badOption } from "../runtime/spec.ts";
import type { System } from "../runtime/system.ts";
import { copy } from "../runtime/value.ts";
import { ScheduleFailure } from "./failure.ts";
import { type Failed, Search } from "./search.ts";
import { isSameFailure } from "./shrink.ts";
import { checkOptions, type SimulateOptions } from "./simulate.ts";

export interface ExploreOptions<Input = undefined> extends TrialOptions {
  /** By default 1,000, and 100,000 for an exhaustive search. */
  readonly runs?: number;
  /** Where the seeds of the runs begin. By default 0. */
  readonly seed?: number;
  readonly strategy?: SimulateOptions["strategy"] | "exhaustive";
  /** A fast-check arbitrary. Each run gets a value from it, and a failure shrinks the value with the schedule. */
  readonly inputs?: { generate(...parameters: never[]): { readonly value: Input } };
}

export interface Explored {
  readonly runs: number;
  /** How many of them took different steps. */
  readonly distinct: number;
  /** Whether every schedule was run. Only an exhaustive search can know that. */
  readonly complete: boolean;
}

/** Runs a scenario under many schedules, and rejects with a `ScheduleFailure` if any of them fails. */
export async function explore<Input = undefined>(
  scenario: (system: System, input: Input) => unknown,
  options: ExploreOptions<Input> = {},
): Promise<Explored> {
  const { runs: asked, inputs, strategy = "mixed", seed = 0, ...shared } = options;
  const exhaustive = strategy === "exhaustive";
  const runs = asked ?? (exhaustive ? 100_000 : 1000);
  checkOptions({ ...shared, seed, strategy: exhaustive ? "mixed" : strategy }, ["runs", "inputs"]);
  if (!(Number.isInteger(runs) && runs > 0)) throw badOption("runs", runs, "a whole number above 0");
  if (exhaustive && (inputs || injectsAny(shared.faults ?? {})))
    throw badOption("strategy", strategy, "another where there are faults or inputs");

  const search = new Search(shared, seed, exhaustive ? "mixed" : strategy);
  const plain = (system: System) => scenario(system, undefined as Input);
  let complete = false;
  if (inputs) await searchInputs(search, scenario, inputs as Arbitrary<Input>, { seed, numRuns: runs });
  else if (exhaustive) complete = await searchAll(search, plain, runs);
  else await searchSeeds(search, plain, runs);
  return { runs: search.runs, distinct: search.hashes.size, complete };
}

async function searchSeeds(search: Search, scenario: Scenario<unknown>, runs: number): Promise<void> {
  while (search.runs < runs) {
    const failed = await search.attempt(scenario);
    if (failed) throw new ScheduleFailure(await search.explain(failed));
  }
}

/** Says whether it came to the end of the schedules. */
async function searchAll(search: Search, scenario: Scenario<unknown>, runs: number): Promise<boolean> {
  const tree = new ExhaustiveDirector();
  while (search.runs < runs) {
    const failed = await search.attempt(scenario, tree);
    // A seed that fails the same way is easier to keep than a list of choices.
    if (failed) {
      const seeded = await search.refind(scenario, failed, isSameFailure);
      throw new ScheduleFailure(await search.explain(seeded ?? failed));
    }
    if (!tree.advance()) return true;
  }
  return false;
}

async function searchInputs<Input>(
  search: Search,
  scenario: (system: System, input: Input) => unknown,
  inputs: Arbitrary<Input>,
  parameters: { readonly seed: number; readonly numRuns: number },
): Promise<void> {
  const fc = await import("fast-check");
  const isSkip = (finding: Finding) => fc.PreconditionFailure.isFailure(finding.cause);
  // A smaller input changes the words of a failure, so only its kind must stay.
  const isAlike = (a: Finding, b: Finding) => a.code === b.code && !isSkip(b);
  let worst: { failed: Failed; value: Input } | undefined;
  const holds = async (value: Input) => {
    const given = (system: System) => scenario(system, fresh(value));
    const failed = await (worst ? search.refind(given, worst.failed, isAlike) : search.attempt(given));
    if (failed && isSkip(failed.outcome.finding)) throw failed.outcome.finding.cause;
    if (failed) worst = { failed, value };
    return !failed;
  };
  const details = await fc.check(fc.asyncProperty(inputs, holds), parameters);
  if (worst) {
    const input = { value: worst.value, source: fc.stringify(worst.value) };
    throw new ScheduleFailure({ ...(await search.explain(worst.failed)), input });
  }
  if (details.failed) throw details.errorInstance ?? new Error(fc.defaultReportMessage(details));
}

/** One input serves many runs, and a scenario may change it. What is not plain data cannot be copied. */
function fresh<Input>(input: Input): Input {
  try {
    return copy(input);
  } catch {
    return input;
  }
}
