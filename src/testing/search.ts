import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { type Director, ScriptedDirector } from "../runtime/simulation/directors.ts";
import { type Outcome, runTrial, type Scenario } from "../runtime/simulation/trial.ts";
import type { Finding } from "../runtime/simulation/witness.ts";
import type { Evidence } from "./failure.ts";
import { isSameFailure, shrink } from "./shrink.ts";
import { directorFor, type SimulateOptions } from "./simulate.ts";

/** A smaller input may need another schedule to fail, so this many are tried. */
const SEEDS_PER_CANDIDATE = 40;

export interface Failed {
  readonly scenario: Scenario<unknown>;
  readonly seed: number;
  /** Whether the seed made its choices, and so repeats it. */
  readonly seeded: boolean;
  readonly outcome: Outcome<unknown> & { readonly finding: Finding };
}

/** The runs of one `explore`: trying a schedule, and making the most of one that fails. */
export class Search {
  runs = 0;
  readonly hashes = new Set<string>();
  readonly #options: SimulateOptions;

  constructor(options: SimulateOptions) {
    this.#options = options;
  }

  async attempt(scenario: Scenario<unknown>, seed: number, director?: Director): Promise<Failed | undefined> {
    const outcome = await this.#run(scenario, seed, director);
    this.hashes.add(outcome.trace.hash);
    // Running everything twice would halve the search, and a leak that matters soon shows in a sample.
    const sampled = this.runs++ < 8 || this.runs % 50 === 0;
    const unstable =
      outcome.finding?.code !== "nondeterminism" &&
      outcome.finding?.code !== "livelock" &&
      (sampled || outcome.finding);
    const finding = (unstable && (await this.#leak(scenario, seed, outcome))) || outcome.finding;
    return finding && { scenario, seed, seeded: !director, outcome: { ...outcome, finding } };
  }

  /** Looks for the same failure in a changed scenario. */
  async refind(scenario: Scenario<unknown>, earlier: Failed): Promise<Failed | undefined> {
    const { code } = earlier.outcome.finding;
    for (let seed = earlier.seed; seed < earlier.seed + SEEDS_PER_CANDIDATE; seed++) {
      const { finding, ...outcome } = await this.#run(scenario, seed);
      if (finding?.code === code) return { scenario, seed, seeded: true, outcome: { ...outcome, finding } };
    }
    return undefined;
  }

  async explain({ scenario, seed, seeded, outcome }: Failed): Promise<Evidence> {
    const endless = outcome.finding.code === "livelock";
    const shrinks = !endless && outcome.finding.code !== "nondeterminism";
    const choices = shrinks
      ? await shrink(outcome, (director) => this.#run(scenario, seed, director))
      : outcome.trace.choices;
    const shrunk = endless ? outcome : await this.#run(scenario, seed, new ScriptedDirector(choices), true);
    const finding =
      shrinks && isSameFailure(outcome.finding, shrunk.finding)
        ? (shrunk.finding as Finding)
        : outcome.finding;
    const options = { seed, ...this.#options, ...(!seeded && { choices }) };
    return {
      finding,
      runs: this.runs,
      options,
      schedule: shrunk.trace.lines.slice(endless ? -20 : 0),
      choices,
    };
  }

  /** Makes the same choices twice more, and compares every message and the result. */
  async #leak(
    scenario: Scenario<unknown>,
    seed: number,
    original: Outcome<unknown>,
  ): Promise<Finding | undefined> {
    const again = async () => {
      const { trace, value, finding } = await this.#run(
        scenario,
        seed,
        new ScriptedDirector(original.trace.choices),
        true,
      );
      return {
        finding,
        lines: [
          ...trace.lines,
          finding
            ? `the end: ${finding.code}`
            : `the end: ${inspect(value, { depth: 6, breakLength: Infinity })}`,
        ],
      };
    };
    const first = await again();
    // The real clock must have moved, or a scenario that reads it would look the same.
    await setTimeout(2);
    const second = await again();
    const at = first.lines.findIndex((line, index) => line !== second.lines[index]);
    if (
      at < 0 &&
      first.finding?.code === original.finding?.code &&
      first.lines.length === original.trace.length + 1
    )
      return undefined;
    const how =
      at < 0 ? "took other steps" : `parted at step ${at + 1}:\n  ${first.lines[at]}\n  ${second.lines[at]}`;
    const message = `Nondeterminism: two runs with the same choices ${how}\nTake time and randomness from ctx, step or the system, not from Date, Math.random or crypto, and keep no state between runs.`;
    return { code: "nondeterminism", message, cause: original.finding?.cause };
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
