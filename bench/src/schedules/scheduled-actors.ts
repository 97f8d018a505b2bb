// The least that runs the same scenarios on fast-check's scheduler, with none of Troupe under it.
// Each turn of an actor and each reply is a scheduled task, so it has the same choices to make as `explore`.
// Order in a mailbox, virtual timers and the sighting of a deadlock, all of which it lacks, are lent to it here.
import type { Scheduler } from "fast-check";
import type { System } from "troupe/runtime";
import type { Scenario } from "./bugs.ts";

type Handlers = Record<string, (payload: unknown) => unknown>;

interface Definition {
  setup(ctx: unknown, argument: unknown): Handlers;
}

interface Ref {
  readonly id: number;
}

class Later {
  readonly result: Promise<unknown>;

  constructor(work: () => Promise<unknown>) {
    this.result = work();
  }
}

export class ScheduledActors {
  /** Messages, replies, callbacks and moves of the clock, as a schedule of Troupe's counts them. */
  steps = 0;
  readonly #scheduler: Scheduler;
  readonly #actors: { handlers: Handlers; tail: Promise<unknown> }[] = [];
  readonly #timers = new Set<{ at: number; fire(): void }>();
  #time = 0;
  #failure: { error: unknown } | undefined;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  async run(scenario: Scenario): Promise<void> {
    let isDone = false;
    scenario(this.#messenger as unknown as System).then(() => (isDone = true), this.#fail);
    for (;;) {
      await new Promise((resolve) => process.nextTick(resolve));
      if (this.#failure) throw this.#failure.error;
      if (this.#scheduler.count() > 0) await this.#scheduler.waitNext(1);
      else if (isDone) return;
      else this.#passTime();
    }
  }

  readonly #fail = (error: unknown) => void (this.#failure ??= { error });

  readonly #messenger = {
    spawn: (definition: Definition, argument: unknown) => this.#spawn(definition, argument),
    tell: (to: Ref, name: string, payload: unknown) => void this.#deliver(to, name, payload),
    ask: async (to: Ref, name: string, payload: unknown) => {
      const result = await this.#deliver(to, name, payload);
      const reply = result instanceof Later ? await result.result : result;
      await this.#scheduler.schedule(Promise.resolve());
      this.steps++;
      return reply;
    },
    sleep: (ms: number) => new Promise<void>((resolve) => this.#after(ms, resolve)),
  };

  #spawn(definition: Definition, argument: unknown): Ref {
    const self = { id: this.#actors.push({ handlers: {}, tail: Promise.resolve() }) - 1 };
    const timer = (ms: number, callback: () => unknown, repeats: boolean) => {
      let isOn = true;
      const tick = () => {
        if (!isOn) return undefined;
        if (repeats) set();
        return callback();
      };
      const set = () => this.#after(ms, () => isOn && void this.#turn(self, tick));
      set();
      return () => (isOn = false);
    };
    const ctx = {
      ...this.#messenger,
      self,
      later: (work: () => Promise<unknown>) => new Later(work),
      after: (ms: number, callback: () => unknown) => timer(ms, callback, false),
      every: (ms: number, callback: () => unknown) => timer(ms, callback, true),
    };
    void this.#turn(self, () => (this.#actors[self.id]!.handlers = definition.setup(ctx, argument)), 0);
    return self;
  }

  #deliver(to: Ref, name: string, payload: unknown): Promise<unknown> {
    return this.#turn(to, () => this.#actors[to.id]!.handlers[name]!(payload));
  }

  /** Runs after the actor's earlier turns, once the scheduler lets it. */
  #turn({ id }: Ref, work: () => unknown, steps = 1): Promise<unknown> {
    const actor = this.#actors[id]!;
    return (actor.tail = actor.tail
      .then(() => this.#scheduler.schedule(Promise.resolve()))
      .then(() => ((this.steps += steps), work()))
      .catch(this.#fail));
  }

  #after(ms: number, fire: () => void): void {
    this.#timers.add({ at: this.#time + ms, fire });
  }

  #passTime(): void {
    if (this.#timers.size === 0) throw new Error("Deadlock");
    this.#time = Math.min(...[...this.#timers].map(({ at }) => at));
    this.steps++;
    for (const timer of this.#timers) if (timer.at === this.#time && this.#timers.delete(timer)) timer.fire();
  }
}
