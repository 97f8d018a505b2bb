import type { Kernel } from "../kernel.ts";
import { ActorSystem, type System, type SystemOptions } from "../system.ts";
import type { Track } from "./agenda.ts";
import { type Director, mishapChoice, upsetChoice } from "./directors.ts";
import { delayMs, type Faults, mishapsAt, type Upset, upsetsIn } from "./faults.ts";
import { alone, settled, watchForForeignWork } from "./isolation.ts";
import type { Site } from "./mishaps.ts";
import { seededRandom } from "../random.ts";
import { Rut } from "./rut.ts";
import { Trace } from "./trace.ts";
import { type Finding, withStrays } from "./finding.ts";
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

/** What the scenario left in hand may take this many steps before the system is closed on it. */
const LAST_STEPS = 1000;
/** How far the clock moves at each step of a run that may be polling it. */
const CREEP_MS = 1;

/** One run of a scenario. With `keepLines` its trace is kept in words, payloads and all. */
export async function runTrial<Value>(
  scenario: Scenario<Value>,
  options: TrialOptions,
  seed: number,
  director: Director,
  keepLines = false,
): Promise<Outcome<Value>> {
  const { result, strays } = await alone(() =>
    new Trial(options, seed, director, new Trace(keepLines)).run(scenario),
  );
  return { ...result, finding: withStrays(result.finding, strays) };
}

class Trial {
  readonly #options: TrialOptions;
  readonly #faults: Faults;
  readonly #director: Director;
  readonly #trace: Trace;
  readonly #world: World;
  readonly #calls = new Map<Site, number>();
  readonly #rut = new Rut();
  readonly #maxSteps: number;
  #steps = 0;
  /** Once the run itself closes the system, there are no more choices. */
  #closing = false;
  #lastIdle = 0;

  constructor(options: TrialOptions, seed: number, director: Director, trace: Trace) {
    const { threads = 2, reservedThreads, faults = {}, maxSteps = 500_000 } = options;
    this.#maxSteps = maxSteps;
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
    const { supervision } = this.#options;
    const system = new ActorSystem(world.kernels[0] as Kernel, world, world.poolSize, supervision);
    const foreignWork = watchForForeignWork();

    const value = await this.#drive(async () => scenario(system));
    world.isCalm = true;
    // Mail that nobody waited for races like any other.
    await this.#stepWhile((steps) => world.agenda.ready.length > 0 && steps < LAST_STEPS);
    this.#closing = true;
    if (!witness.finding) await this.#drive(() => system.close());
    await this.#stepWhile(() => world.agenda.ready.length > 0);

    const foreign = foreignWork(witness.finding !== undefined);
    const finding: Finding | undefined = foreign
      ? { code: "nondeterminism", message: foreignMessage(foreign) }
      : witness.finding;
    return { value, finding, trace: this.#trace };
  }

  /** Makes moves until some work is done, or the run has failed. */
  async #drive<Value>(work: () => Promise<Value>): Promise<Value | undefined> {
    const { witness } = this.#world;
    let done: { value: Value } | undefined;
    work().then(
      (value) => (done = { value }),
      (error: unknown) => (witness.finding ??= witness.explain(error)),
    );
    await settled();
    await this.#stepWhile(() => !done);
    return done?.value;
  }

  async #stepWhile(goesOn: (steps: number) => boolean): Promise<void> {
    const { witness } = this.#world;
    for (let steps = 0; !witness.finding && goesOn(steps); steps++) {
      if (this.#steps++ < this.#maxSteps) this.#step();
      else witness.finding = witness.endless(this.#trace.describeLoop(this.#maxSteps));
      await settled();
    }
  }

  /** Makes one move, strikes with one fault, or lets time pass. */
  #step(): void {
    const world = this.#world;
    const { ready } = world.agenda;
    this.#chargeForRut();
    world.offerAlarms();
    if (ready.length === 0) return this.#rest();
    if (this.#closing || this.#rut.needsFairness || this.#steps > this.#maxSteps / 2)
      return this.#move(0, false);

    const upset = world.isCalm
      ? undefined
      : this.#director.upset({ delay: this.#delay(), crashes: () => upsetsIn(world, this.#faults) });
    if (upset) {
      this.#trace.add(upsetChoice(upset.key), `fault: ${upset.key}`);
      return upset.strike();
    }
    // A forced move is still put to the director, so that a written schedule keeps its place.
    const frame = this.#faults.reorder === false ? ready.findIndex(({ kind }) => kind === "link") : -1;
    this.#move(
      frame < 0 ? this.#director.pick(ready) : frame + this.#director.pick(ready.slice(frame, frame + 1)),
      true,
    );
  }

  #move(at: number, isChosen: boolean): void {
    const { agenda, time } = this.#world;
    const { key } = agenda.ready[at] as Track;
    const move = agenda.take(at);
    const line = move.describe(false);
    this.#trace.add(isChosen ? key : undefined, line, this.#trace.keepsLines ? move.describe(true) : line);
    this.#rut.note(line, time);
    move.make();
  }

  /** Nothing is ready, so only a timer can bring more. */
  #rest(): void {
    const { nextDeadline, witness } = this.#world;
    if (nextDeadline === Infinity) return void (witness.finding = witness.deadlock());
    this.#passTime(nextDeadline, true);
    this.#lastIdle = nextDeadline;
    this.#rut.leave(nextDeadline);
  }

  #chargeForRut(): void {
    const world = this.#world;
    const { time, nextDeadline } = world;
    if (nextDeadline <= time) return;
    if (nextDeadline <= this.#rut.paidUntil) return this.#passTime(nextDeadline, false);
    if (!this.#rut.isDeep(this.#maxSteps)) return;
    // Never as far as a timeout, which would hide the loop that caused it.
    const { nextTimeout } = world.witness;
    if (nextDeadline < nextTimeout) this.#passTime(nextDeadline, false);
    else if (time + CREEP_MS < nextTimeout) world.time += CREEP_MS;
  }

  #passTime(until: number, isIdle: boolean): void {
    this.#world.witness.timePassing(until, isIdle);
    this.#world.time = until;
    this.#trace.add(undefined, `clock: ${Math.round(until)} ms`);
  }

  #delay(): Upset | undefined {
    const until = this.#faults.delay ? this.#world.nextDeadline : Infinity;
    if (until > this.#lastIdle + delayMs(this.#faults)) return undefined;
    return { kind: "delay", key: "the work in hand is delayed", strike: () => this.#passTime(until, false) };
  }

  #mishap(site: Site): string | undefined {
    const kinds = mishapsAt(site, this.#faults);
    if (kinds.length === 0 || this.#world.isCalm) return undefined;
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
