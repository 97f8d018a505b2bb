import { backoffMs } from "../../plans/recovery.ts";
import { TIMEOUTS_TO_DIVERT } from "./breaker.ts";
import { MOST_REFUSALS } from "./pause.ts";
import type { Setback } from "./ticket.ts";

/** A call that fails in a way that may pass is tried this often in all. */
const MOST_TRIES = 5;

export interface Retry {
  /** The call's own back-off. The provider's is waited out at the gateway, off the node's clock. */
  readonly sleepMs: number;
  /** The least time to the next try. */
  readonly expectedMs: number;
}

/** Counts one call's failed tries at one model, and decides whether there is to be another. */
export class Tries {
  #failures = 0;
  #refusals = 0;
  #timeoutsInARow = 0;

  get keepTimingOut(): boolean {
    return this.#timeoutsInARow >= TIMEOUTS_TO_DIVERT;
  }

  after({ kind, retryAfterMs = 0 }: Setback, random: number): Retry | undefined {
    if (kind === "rejected") return undefined;
    if (kind === "limited")
      return ++this.#refusals < MOST_REFUSALS ? { sleepMs: 0, expectedMs: retryAfterMs } : undefined;
    this.#timeoutsInARow = kind === "timeout" ? this.#timeoutsInARow + 1 : 0;
    if (++this.#failures >= MOST_TRIES) return undefined;
    const sleepMs = backoffMs(this.#failures, random);
    return { sleepMs, expectedMs: Math.max(sleepMs, retryAfterMs) };
  }
}
