import { backoffMs } from "../../plans/recovery.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Setback } from "./ticket.ts";

/** A provider that wants more time than this has run out of some quota. Its calls fail, and can be resumed. */
const LONGEST_PAUSE_MS = 15 * 60_000;
/** This many 429s end a call. As many with no answer between them end every call that waits. */
export const MOST_REFUSALS = 20;
const JITTER = 0.1;

/** The back-off that all of a provider's calls share. */
export class Pause {
  until = 0;
  #askedUntil = 0;
  #inARow = 0;
  #cause: Failure | undefined;

  begin({ error, retryAfterMs }: Setback, now: number, random: number): void {
    // Calls that were refused together count as one refusal.
    if (now >= this.until) this.#inARow++;
    else if (retryAfterMs === undefined) return;
    const ms =
      retryAfterMs === undefined ? backoffMs(this.#inARow, random) : retryAfterMs * (1 + random * JITTER);
    this.until = Math.max(this.until, now + Math.ceil(ms));
    this.#askedUntil = Math.max(this.#askedUntil, now + (retryAfterMs ?? 0));
    this.#cause = error;
  }

  answered(): void {
    this.#inARow = 0;
  }

  /** Why it is no use to wait, if that is so. */
  hopeless(now: number): Failure | undefined {
    if (!this.#cause || now >= this.until) return undefined;
    if (this.#inARow < MOST_REFUSALS && this.#askedUntil - now <= LONGEST_PAUSE_MS) return undefined;
    const { code, message } = this.#cause;
    return {
      code,
      message: `${message} Its provider takes no calls for ${Math.ceil((this.until - now) / 1000)} s more.`,
    };
  }
}
