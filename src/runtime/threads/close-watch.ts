import { createHook, executionAsyncResource } from "node:async_hooks";
import type { Vitals } from "../vitals.ts";

const ACTOR = Symbol("actor");
const REQUEST = Symbol("request");

interface Tagged {
  [ACTOR]?: number;
  [REQUEST]?: number;
}

/**
 * Keeps a thread's vitals naming the running actor across `await`s, timers and callbacks, by tagging each with
 * whoever made it. That slows every promise, so it is on only where it is asked for, or after an unexplained death.
 */
export class CloseWatch {
  readonly #vitals: Vitals;
  readonly #hook;
  #holds = 0;

  constructor(vitals: Vitals) {
    this.#vitals = vitals;
    this.#hook = createHook({
      init: (_id, _type, _trigger, resource: Tagged) => {
        resource[ACTOR] = vitals.actor;
        resource[REQUEST] = vitals.request;
      },
      before: () => this.#enter(),
      after: () => vitals.enter(0, 0),
    });
    // The thread is about to die: leave the thrower's name where the host will look.
    process.on("uncaughtExceptionMonitor", () => {
      if (this.#holds === 0) return;
      this.#hook.disable();
      if (vitals.actor === 0) this.#enter();
    });
  }

  /** Watches until every hold has been let go. */
  hold(): () => void {
    this.#count(1);
    return () => this.#count(-1);
  }

  #count(change: number): void {
    this.#holds += change;
    this.#vitals.markWatched(this.#holds > 0);
    if (this.#holds > 0) this.#hook.enable();
    else this.#hook.disable();
  }

  #enter(): void {
    const resource: Tagged = executionAsyncResource();
    this.#vitals.enter(resource[ACTOR] ?? 0, resource[REQUEST] ?? 0);
  }
}
