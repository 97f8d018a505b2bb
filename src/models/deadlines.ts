import type { Timeouts } from "../protocol/model.ts";

/** The three timeouts of one try. A sign of life only notes the time, so that it costs next to nothing. */
export class Deadlines {
  /** When the model was last heard from. */
  heardAt: number | undefined;
  readonly #timeouts: Timeouts;
  readonly #startedAt: number;

  constructor(timeouts: Timeouts, now: number) {
    this.#timeouts = timeouts;
    this.#startedAt = now;
  }

  passed(now: number): keyof Timeouts | undefined {
    if (now >= this.#silenceEndsAt) return this.heardAt === undefined ? "first_byte_sec" : "idle_sec";
    return now >= this.#endsAt ? "total_sec" : undefined;
  }

  /** The earliest that one could pass, even if a first byte comes at once and starts the idle timeout. */
  nextCheck(now: number): number {
    return Math.min(this.#silenceEndsAt, this.#endsAt, now + this.#timeouts.idle_sec * 1000);
  }

  get #endsAt(): number {
    return this.#startedAt + this.#timeouts.total_sec * 1000;
  }

  get #silenceEndsAt(): number {
    const { first_byte_sec, idle_sec } = this.#timeouts;
    return this.heardAt === undefined
      ? this.#startedAt + first_byte_sec * 1000
      : this.heardAt + idle_sec * 1000;
  }
}
