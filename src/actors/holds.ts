import type { Cancel, Context } from "../runtime/actor.ts";

/** Long enough for calls that were made together to be held together, and so be listed together. */
const GATHER_MS = 20;

export interface Pause {
  /** The calls that wait for a person. */
  readonly keys: readonly string[];
  readonly over_budget?: true;
}

/** Pauses an attempt whose calls cannot go on, once that would cut none of its other calls short. */
export class Holds {
  readonly #ctx: Context;
  readonly #pause: (pause: Pause) => void;
  readonly #running: string[] = [];
  #held: Map<string, "person" | "budget"> | undefined;
  #gathering: Cancel | undefined;

  constructor(ctx: Context, pause: (pause: Pause) => void) {
    this.#ctx = ctx;
    this.#pause = pause;
  }

  enter(key: string): void {
    this.#running.push(key);
  }

  leave(key: string): void {
    this.#running.splice(this.#running.lastIndexOf(key), 1);
    if (this.#held) this.#gather(this.#held);
  }

  /** Never settles: the user's code must not be able to catch a pause and go on. */
  hold(key: string, on: "person" | "budget"): Promise<never> {
    this.#gather((this.#held ??= new Map()).set(key, on));
    return new Promise(() => {});
  }

  #gather(held: ReadonlyMap<string, "person" | "budget">): void {
    this.#gathering?.();
    this.#gathering = this.#ctx.after(GATHER_MS, () => {
      const keys = [...held.keys()];
      const waits = (running: string) => keys.some((key) => `${key}/`.startsWith(`${running}/`));
      if (!this.#running.every(waits)) return;
      const forPeople = keys.filter((key) => held.get(key) === "person");
      this.#pause(forPeople.length < keys.length ? { keys: forPeople, over_budget: true } : { keys });
    });
  }
}
