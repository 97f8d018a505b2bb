const UNKNOWN_START = 8;
/** For each answer that begins promptly: the limit grows fourfold with each round of calls, or by an eighth. */
const GROWTH = { bold: 3, wary: 1 / 8 };
const WARY_MS = 30_000;
/**
 * Shares of a call's patience. By the time a wait is seen, bold growth has made the server's queue four times as
 * long, so growth stops at a quarter of the wait that counts as too long.
 */
const PROMPT = 1 / 16;
const TOO_LONG = 1 / 4;

/** Finds how many calls a provider takes at once, from its 429s and from how long its answers take to begin. */
export class Concurrency {
  readonly #most: number;
  #limit: number;
  #quickestMs = Infinity;
  #cutAt = -Infinity;

  constructor(most: number | undefined) {
    this.#most = most ?? Infinity;
    this.#limit = most ?? UNKNOWN_START;
  }

  get limit(): number {
    return Math.floor(this.#limit);
  }

  get searching(): boolean {
    return this.#limit < this.#most;
  }

  /** An answer has begun. `demand` counts the calls in flight and waiting: a limit that is not used is not raised. */
  began(call: { sentAt: number; patienceMs: number }, demand: number, now: number): void {
    if (!this.searching) return;
    const waitMs = now - call.sentAt;
    const share = waitMs / call.patienceMs;
    // A model that is always slow to begin is not thereby queueing.
    this.#quickestMs = Math.min(this.#quickestMs, waitMs);
    const queued = waitMs > 1.5 * this.#quickestMs;
    if (queued && share > TOO_LONG) this.swamped(call.sentAt, demand, now);
    else if (demand < this.limit) return;
    else if (share <= PROMPT) this.#grow(GROWTH.bold, now);
    else if (!queued) this.#grow(share <= TOO_LONG ? 1 : GROWTH.wary, now);
  }

  /** A 429. What the provider still holds is what it takes. */
  refused(inFlight: number, now: number): void {
    this.#cut(inFlight, now);
  }

  /** A call waited too long. Those that were sent before the last cut say nothing new. */
  swamped(sentAt: number, demand: number, now: number): void {
    if (this.searching && sentAt >= this.#cutAt)
      this.#cut(Math.min(this.#limit, Math.max(demand, UNKNOWN_START)) / 2, now);
  }

  #grow(step: number, now: number): void {
    const wary = now - this.#cutAt < WARY_MS;
    this.#limit = Math.min(this.#most, this.#limit + (wary ? Math.max(GROWTH.wary, 1 / this.#limit) : step));
  }

  #cut(to: number, now: number): void {
    this.#limit = Math.max(1, Math.min(this.#limit, to));
    this.#cutAt = now;
  }
}
