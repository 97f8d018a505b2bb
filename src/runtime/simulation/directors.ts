import type { Track } from "./agenda.ts";
import type { Faults, Upset } from "./faults.ts";
import { logUniform, pickFrom, seededRandom } from "../random.ts";
import { Draws, type Pick, STRATEGIES, type StrategyName } from "./strategies.ts";

/** Makes every choice of one run. */
export interface Director {
  /** Asked before each move, and again after each upset. */
  upset(options: {
    readonly delay: Upset | undefined;
    readonly crashes: () => readonly Upset[];
  }): Upset | undefined;
  pick: Pick;
  /** What goes wrong at a call, if anything. `call` is its site and number, as in `model call 3`. */
  mishap(call: string, kinds: readonly string[]): string | undefined;
}

/** How a run's choices are written down: a track by its key, and these two with a mark. */
export const upsetChoice = (key: string) => `!${key}`;
export const mishapChoice = (call: string, kind: string) => `?${call}: ${kind}`;

/** With no strategy named, the seed names one, so that it alone repeats the run. */
export function strategyFor(seed: number): StrategyName {
  return pickFrom(seededRandom(seed, 2), Object.keys(STRATEGIES) as StrategyName[]);
}

export function seededDirector(seed: number, strategy: StrategyName, { limit = 3 }: Faults): Director {
  const pick = STRATEGIES[strategy](seededRandom(seed, 0));
  const random = seededRandom(seed, 3);
  const [crashRate, mishapRate, delayRate] = [
    logUniform(random, 1 / 600, 1 / 6),
    logUniform(random, 0.02, 0.6),
    logUniform(random, 0.01, 0.5),
  ];
  let left = 1 + Math.floor(random() * limit);
  const strikes = (rate: number) => left > 0 && limit > 0 && random() < rate;

  // A swarm run leaves some kinds of fault out altogether, so that the others are not crowded out.
  const switches = new Draws<string>(random);
  const isOn = (kind: string) => strategy !== "swarm" || switches.of(kind) < 0.6;
  const oneOf = (kinds: readonly string[]) => {
    const on = [...new Set(kinds)].filter(isOn);
    if (on.length > 0) left--;
    return on.length > 0 ? pickFrom(random, on) : undefined;
  };

  return {
    pick: (ready) => (ready.length === 1 ? 0 : pick(ready)),
    upset({ delay, crashes }) {
      if (delay && isOn("delay") && random() < delayRate) return delay;
      if (!strikes(crashRate)) return undefined;
      const possible = crashes();
      const chosen = oneOf(possible.map(({ kind }) => kind));
      return chosen
        ? pickFrom(
            random,
            possible.filter(({ kind }) => kind === chosen),
          )
        : undefined;
    },
    mishap: (_, kinds) => (strikes(mishapRate) ? oneOf(kinds) : undefined),
  };
}

/**
 * Follows written choices, passing over any that cannot be made, and after them takes the longest waiting move.
 * So a list still means something with parts cut out, which is what shrinking needs.
 */
export class ScriptedDirector implements Director {
  /** The choices that it could make. */
  readonly followed: string[] = [];
  readonly #mishaps: ReadonlySet<string>;
  readonly #steps: readonly string[];
  #next = 0;

  constructor(choices: readonly string[]) {
    this.#mishaps = new Set(choices.filter((choice) => choice.startsWith("?")));
    this.#steps = choices.filter((choice) => !this.#mishaps.has(choice));
  }

  upset({ delay, crashes }: Parameters<Director["upset"]>[0]): Upset | undefined {
    while (this.#steps[this.#next]?.startsWith("!")) {
      const wanted = this.#steps[this.#next++] as string;
      const upset = [delay, ...crashes()].find(
        (possible) => possible && upsetChoice(possible.key) === wanted,
      );
      if (upset) return this.#follow(wanted, upset);
    }
    return undefined;
  }

  pick(ready: readonly Track[]): number {
    for (
      let wanted = this.#steps[this.#next];
      wanted && !wanted.startsWith("!");
      wanted = this.#steps[this.#next]
    ) {
      this.#next++;
      const at = ready.findIndex(({ key }) => key === wanted);
      if (at >= 0) return this.#follow(wanted, at);
    }
    return 0;
  }

  mishap(call: string, kinds: readonly string[]): string | undefined {
    const kind = kinds.find((possible) => this.#mishaps.has(mishapChoice(call, possible)));
    return kind && this.#follow(mishapChoice(call, kind), kind);
  }

  #follow<Result>(choice: string, result: Result): Result {
    this.followed.push(choice);
    return result;
  }
}

/** Walks the tree of all schedules, depth first, one run for each leaf. */
export class ExhaustiveDirector implements Director {
  readonly #path: { taken: number; readonly of: number }[] = [];
  #depth = 0;

  upset(): undefined {}

  mishap(): undefined {}

  pick({ length }: readonly Track[]): number {
    return length === 1
      ? 0
      : Math.min((this.#path[this.#depth++] ??= { taken: 0, of: length }).taken, length - 1);
  }

  /** Turns to the next schedule, and says whether there is one. */
  advance(): boolean {
    this.#depth = 0;
    for (let last = this.#path.at(-1); last; last = this.#path.at(-1)) {
      if (++last.taken < last.of) return true;
      this.#path.pop();
    }
    return false;
  }
}
