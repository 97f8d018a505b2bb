import type { Arbitrary } from "fast-check";
import { ExhaustiveDirector } from "../runtime/simulation/directors.ts";
import type { Scenario, TrialOptions } from "../runtime/simulation/trial.ts";
import { badOption } from "../runtime/spec.ts";
import type { System } from "../runtime/system.ts";
import { ScheduleFailure } from "./failure.ts";
import { type Failed, Search } from "./search.ts";
import { checkOptions, type SimulateOptions } from "./simulate.ts";

export interface ExploreOptions<Input = undefined> extends TrialOptions {
  /** By default 1,000, and 100,000 for an exhaustive search. */
  readonly runs?: number;
  /** Of the first run; the next has the next number. By default 0. */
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
  const { runs: asked, inputs, strategy, seed = 0, ...rest } = options;
  const exhaustive = strategy === "exhaustive";
  const runs = asked ?? (exhaustive ? 100_000 : 1000);
  const shared = { ...rest, ...(strategy && !exhaustive && { strategy }) };
  checkOptions({ ...shared, seed });
  if (!(Number.isInteger(runs) && runs > 0)) throw badOption("runs", runs, "a whole number above 0");
  const injects = Object.entries(rest.faults ?? {}).some(([name, on]) => name !== "reorder" && on);
  if (exhaustive && (inputs || injects))
    throw badOption("strategy", strategy, "another where there are faults or inputs");

  const search = new Search(shared);
  const given = (input: Input) => (system: System) => scenario(system, input);
  if (inputs) await searchInputs(search, given, inputs as Arbitrary<Input>, seed, runs);
  const tree = exhaustive ? new ExhaustiveDirector() : undefined;
  let complete = false;
  while (search.runs < runs && !complete) {
    const failed = await search.attempt(given(undefined as Input), tree ? seed : seed + search.runs, tree);
    if (failed) throw new ScheduleFailure(await search.explain(failed));
    complete = tree !== undefined && !tree.advance();
  }
  return { runs: search.runs, distinct: search.hashes.size, complete };
}

async function searchInputs<Input>(
  search: Search,
  given: (input: Input) => Scenario<unknown>,
  inputs: Arbitrary<Input>,
  seed: number,
  runs: number,
): Promise<void> {
  const fc = await import("fast-check");
  let worst: { failed: Failed; value: Input } | undefined;
  const holds = async (value: Input) => {
    const first = worst?.failed;
    const failed = first
      ? await search.refind(given(value), first)
      : await search.attempt(given(value), seed + search.runs);
    if (failed) worst = { failed, value };
    return !failed;
  };
  const details = await fc.check(fc.asyncProperty(inputs, holds), { seed, numRuns: runs });
  if (worst)
    throw new ScheduleFailure({ ...(await search.explain(worst.failed)), input: { value: worst.value } });
  if (details.failed) throw details.errorInstance;
}
