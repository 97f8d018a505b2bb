import type { Cancel, Context } from "../runtime/actor.ts";

/**
 * Counts an attempt's time toward its timeout. Waiting for a permit is not the node's fault, so it does not count,
 * unless the node holds one too: it may then be waiting for a stalled call of its own.
 */
export class NodeClock {
  readonly limitMs: number;
  readonly #ctx: Context;
  readonly #onTimeout: () => void;
  readonly #permits = { waiting: 0, holding: 0 };
  #usedMs: number;
  #since = 0;
  /** Set while the clock runs. */
  #alarm: Cancel | undefined;

  constructor(ctx: Context, limitMs: number, usedMs: number, onTimeout: () => void) {
    this.#ctx = ctx;
    this.limitMs = limitMs;
    this.#usedMs = usedMs;
    this.#onTimeout = onTimeout;
    this.#run();
  }

  get usedMs(): number {
    return this.#usedMs + (this.#alarm ? Math.max(this.#ctx.now() - this.#since, 0) : 0);
  }

  async while<Result>(permit: "waiting" | "holding", work: () => Promise<Result>): Promise<Result> {
    this.#count(permit, 1);
    try {
      return await work();
    } finally {
      this.#count(permit, -1);
    }
  }

  #count(permit: "waiting" | "holding", change: number): void {
    this.#permits[permit] += change;
    if (this.#permits.waiting > 0 && this.#permits.holding === 0) {
      this.#usedMs = this.usedMs;
      this.#alarm?.();
      this.#alarm = undefined;
    } else if (!this.#alarm) this.#run();
  }

  #run(): void {
    this.#since = this.#ctx.now();
    this.#alarm = this.#ctx.after(this.limitMs - this.#usedMs, this.#onTimeout);
  }
}
