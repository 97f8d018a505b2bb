import { type Director, ScriptedDirector, strategyFor } from "../runtime/simulation/directors.ts";
import type { Finding } from "../runtime/simulation/finding.ts";
import { type Outcome, runTrial, type Scenario, type TrialOptions } from "../runtime/simulation/trial.ts";
import type { Evidence } from "./failure.ts";
import { findLeak } from "./leak.ts";
import { isSameFailure, shrink } from "./shrink.ts";
import { directorFor, type SimulateOptions } from "./simulate.ts";

/** A smaller input may need another schedule to fail. The rarer the failure was, the more are tried. */
const [FEWEST_RETRIES, MOST_RETRIES] = [40, 400];
/** Such retries stop here, in steps over all their runs. */
const RETRY_BUDGET = 2_000_000;

type Strategy = NonNullable<SimulateOptions["strategy"]>;

export interface Failed {
  readonly scenario: Scenario<unknown>;
  readonly seed: number;
  /** Whether the seed made its choices, and so repeats it. */
  readonly seeded: boolean;
  /** Whether it is a difference between two runs, which no single run can show. */
  readonly leaks?: boolean;
  readonly outcome: Outcome<unknown> & { readonly finding: Finding };
}

/** The runs of one `explore`: trying a schedule, and making the most of one that fails. */
export class Search {
  runs = 0;
  readonly hashes = new Set<string>();
  readonly #options: TrialOptions;
  readonly #strategy: Strategy;
  #nextSeed: number;
  #retrySteps = 0;

  constructor(options: TrialOptions, seed: number, strategy: Strategy) {
    this.#options = options;
    this.#strategy = strategy;
    this.#nextSeed = this.#seedFrom(seed);
  }

  /** Runs the next seed, or whatever the `director` chooses. */
  async attempt(scenario: Scenario<unknown>, director?: Director): Promise<Failed | undefined> {
    const seed = this.#nextSeed;
    if (!director) this.#nextSeed = this.#seedFrom(seed + 1);
    const outcome = await this.#run(scenario, seed, director);
    this.hashes.add(outcome.trace.hash);
    // Running everything twice would halve the search, and a leak that matters soon shows in a sample.
    const isSampled = this.runs++ < 8 || this.runs % 50 === 0;
    const leak = (outcome.finding ? isRepeatable(outcome) : isSampled)
      ? await findLeak(outcome, (script) => this.#run(scenario, seed, script, true))
      : undefined;
    const finding = leak ?? outcome.finding;
    return finding && { scenario, seed, seeded: !director, leaks: !!leak, outcome: { ...outcome, finding } };
  }

  /** Looks for a seed on which a scenario fails as an earlier one did. */
  async refind(
    scenario: Scenario<unknown>,
    earlier: Failed,
    isAlike: (a: Finding, b: Finding) => boolean,
  ): Promise<Failed | undefined> {
    let left = earlier.leaks ? 0 : Math.min(Math.max(4 * this.runs, FEWEST_RETRIES), MOST_RETRIES);
    for (
      let { seed } = earlier;
      left-- > 0 && this.#retrySteps < RETRY_BUDGET;
      seed = this.#seedFrom(seed + 1)
    ) {
      const { finding, ...outcome } = await this.#run(scenario, seed);
      this.#retrySteps += 20 + outcome.trace.length;
      if (finding && isAlike(earlier.outcome.finding, finding))
        return { scenario, seed, seeded: true, outcome: { ...outcome, finding } };
    }
    return undefined;
  }

  async explain({ scenario, seed, seeded, leaks = false, outcome }: Failed): Promise<Evidence> {
    const shrinks = isRepeatable(outcome);
    const choices = shrinks
      ? await shrink(outcome, (director) => this.#run(scenario, seed, director))
      : outcome.trace.choices;
    const isEndless = outcome.finding.code === "livelock";
    const shown = isEndless ? outcome : await this.#run(scenario, seed, new ScriptedDirector(choices), true);
    const finding =
      shrinks && isSameFailure(outcome.finding, shown.finding) ? (shown.finding as Finding) : outcome.finding;
    const options = { seed, ...this.#options, ...(!seeded && !leaks && { choices }) };
    const schedule = shown.trace.lines.slice(isEndless ? -20 : 0);
    return { finding, runs: this.runs, options, leaks, schedule, choices };
  }

  /** A seed names its strategy, so a search with one strategy skips the others' seeds. Then the seed alone replays. */
  #seedFrom(least: number): number {
    let seed = least;
    // Past the largest safe integer, counting would stand still.
    while (
      !Number.isSafeInteger(seed) ||
      (this.#strategy !== "mixed" && strategyFor(seed) !== this.#strategy)
    )
      seed = Number.isSafeInteger(seed) ? seed + 1 : 0;
    return seed;
  }

  #run(
    scenario: Scenario<unknown>,
    seed: number,
    director = directorFor(seed, this.#options),
    keepLines = false,
  ): Promise<Outcome<unknown>> {
    return runTrial(scenario, this.#options, seed, director, keepLines);
  }
}

/** Whether running it again tells anything, at a bearable cost. */
function isRepeatable({ finding }: Outcome<unknown>): boolean {
  return finding?.code !== "livelock" && finding?.code !== "nondeterminism";
}
