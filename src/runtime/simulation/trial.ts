import type { Kernel } from "../kernel.ts";
import { ActorSystem, type System, type SystemOptions } from "../system.ts";
import type { Track } from "./agenda.ts";
import { type Director, mishapChoice, upsetChoice } from "./directors.ts";
import { delayMs, type Faults, mishapsAt, type Upset, upsetsIn } from "./faults.ts";
import { alone, settled, watchForForeignWork } from "./isolation.ts";
import type { Site } from "./mishaps.ts";
import { seededRandom } from "../random.ts";
import { Trace } from "./trace.ts";
import type { Finding } from "./witness.ts";
import { World } from "./world.ts";

export type Scenario<Value> = (system: System) => Value | Promise<Value>;

export interface TrialOptions extends SystemOptions {
  readonly faults?: Faults;
  /** A run that takes more steps has livelocked. By default 500,000. */
  readonly maxSteps?: number;
}

export interface Outcome<Value> {
  readonly value?: Value;
  readonly finding?: Finding;
  readonly trace: Trace;
}

/** What each step costs in virtual time, once a run is so long that it may be polling for a timer. */
const CREEP_MS = 0.02;

/** One run of a scenario. With `keepLines` its trace is kept in words, payloads and all. */
export function runTrial<Value>(
  scenario: Scenario<Value>,
  options: TrialOptions,
  seed: number,
  director: Director,
  keepLines = false,
): Promise<Outcome<Value>> {
  return alone(() => new Trial(options, seed, director, new Trace(keepLines)).run(scenario));
}

class Trial {
  readonly #options: TrialOptions;
  readonly #faults: Faults;
  readonly #director: Director;
  readonly #trace: Trace;
  readonly #world: World;
  readonly #calls = new Map<Site, number>();
  /** Once the scenario has returned there are no more faults or choices: the system just closes. */
  #closing = false;
  #lastIdle = 0;

  constructor(options: TrialOptions, seed: number, director: Director, trace: Trace) {
    const { threads = 2, reservedThreads, faults = {} } = options;
    this.#options = options;
    this.#faults = faults;
    this.#director = director;
    this.#trace = trace;
    this.#world = new World({
      random: seededRandom(seed, 1),
      threads,
      reservedThreads,
      mishap: (site) => this.#mishap(site),
    });
  }

  async run<Value>(scenario: Scenario<Value>): Promise<Outcome<Value>> {
    const world = this.#world;
    const { witness } = world;
    const { maxSteps = 500_000, supervision } = this.#options;
    const system = new ActorSystem(world.kernels[0] as Kernel, world, world.poolSize, supervision);
    const foreignWork = watchForForeignWork();
    let done: { value: Value } | undefined;
    const play = async () => {
      const value = await scenario(system);
      this.#closing = true;
      await system.close();
      done = { value };
    };
    play().catch((error: unknown) => (witness.finding ??= witness.explain(error)));

    for (let steps = 0; ; steps++) {
      await settled();
      if ((done && world.agenda.ready.length === 0) || witness.finding) break;
      if (steps === maxSteps)
        witness.finding = { code: "livelock", message: this.#trace.describeLoop(maxSteps) };
      else if (steps > maxSteps / 2) world.time += CREEP_MS;
      if (witness.finding || this.#step(steps > maxSteps / 2)) continue;
      // A chain of the scenario's own ticks may be one behind ours.
      for (let tick = 0; tick < 20 && !done && world.agenda.ready.length === 0; tick++) await settled();
      if (!done && world.agenda.ready.length === 0 && world.nextDeadline === Infinity)
        witness.finding ??= witness.deadlock();
    }
    const foreign = foreignWork();
    const finding: Finding | undefined = foreign
      ? { code: "nondeterminism", message: foreignMessage(foreign) }
      : witness.finding;
    return { value: done?.value, finding, trace: this.#trace };
  }

  /** Makes one move, lets time pass, or says that nothing can happen. */
  #step(fairly: boolean): boolean {
    const world = this.#world;
    const { ready } = world.agenda;
    world.offerAlarms();
    if (ready.length === 0) return this.#passTime(world.nextDeadline, true);

    const directed = !this.#closing && !fairly;
    const upset = directed
      ? this.#director.upset({ delay: this.#delay(), crashes: () => upsetsIn(world, this.#faults) })
      : undefined;
    if (upset) {
      this.#trace.add(upsetChoice(upset.key), `fault: ${upset.key}`);
      upset.strike();
      return true;
    }
    const frame = this.#faults.reorder === false ? ready.findIndex(({ kind }) => kind === "link") : -1;
    const choice = frame >= 0 ? frame : directed ? this.#director.pick(ready) : 0;
    const { key } = ready[choice] as Track;
    const move = world.agenda.take(choice);
    this.#trace.add(directed && frame < 0 ? key : undefined, move.describe(this.#trace.keepsLines));
    move.make();
    return true;
  }

  #passTime(until: number, idle: boolean): boolean {
    if (until === Infinity) return false;
    this.#world.time = until;
    if (idle) this.#lastIdle = until;
    this.#trace.add(undefined, `clock: ${Math.round(until)} ms`);
    return true;
  }

  #delay(): Upset | undefined {
    const until = this.#faults.delay ? this.#world.nextDeadline : Infinity;
    if (until > this.#lastIdle + delayMs(this.#faults)) return undefined;
    return { kind: "delay", key: "the work in hand is delayed", strike: () => this.#passTime(until, false) };
  }

  #mishap(site: Site): string | undefined {
    const kinds = mishapsAt(site, this.#faults);
    if (kinds.length === 0 || this.#closing) return undefined;
    const number = (this.#calls.get(site) ?? 0) + 1;
    this.#calls.set(site, number);
    const call = `${site} call ${number}`;
    const kind = this.#director.mishap(call, kinds);
    if (kind) this.#trace.add(mishapChoice(call, kind), `fault: ${call}: ${kind}`);
    return kind;
  }
}

function foreignMessage(what: string): string {
  return `The scenario started ${what}, which a simulation cannot schedule. Use sleep, after and every from ctx or the system, script or fake all I/O, and import modules beforehand.`;
}
