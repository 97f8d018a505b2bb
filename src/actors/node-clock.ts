import type { Cancel, Context } from "../runtime/actor.ts";

/** Counts an attempt's time toward its timeout. Waiting for a permit is not the node's fault, so it does not count. */
export class NodeClock {
  readonly #ctx: Context;
  readonly #limitMs: number;
  readonly #onTimeout: () => void;
  #usedMs: number;
  #since = 0;
  #pauses = 0;
  #alarm!: Cancel;

  constructor(ctx: Context, limitMs: number, usedMs: number, onTimeout: () => void) {
    this.#ctx = ctx;
    this.#limitMs = limitMs;
    this.#usedMs = usedMs;
    this.#onTimeout = onTimeout;
    this.#run();
  }

  get usedMs(): number {
    return this.#usedMs + (this.#pauses > 0 ? 0 : Math.max(this.#ctx.now() - this.#since, 0));
  }

  async pausedFor(wait: Promise<void>): Promise<void> {
    this.#usedMs = this.usedMs;
    this.#pauses++;
    this.#alarm();
    try {
      await wait;
    } finally {
      if (--this.#pauses === 0) this.#run();
    }
  }

  #run(): void {
    this.#since = this.#ctx.now();
    this.#alarm = this.#ctx.after(this.#limitMs - this.#usedMs, this.#onTimeout);
  }
}
