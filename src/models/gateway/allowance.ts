import { Queue } from "../../runtime/queue.ts";

const MINUTE_MS = 60_000;

export interface Draw {
  readonly at: number;
  amount: number;
  /** False once it is a minute old. */
  counts: boolean;
}

/** So many requests, or tokens, in any minute. */
export class Allowance {
  readonly #perMinute: number;
  readonly #draws = new Queue<Draw>();
  #used = 0;

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  /** `now` if the amount fits, else when to ask again. One that could never fit goes when the minute is empty. */
  readyAt(amount: number, now: number): number {
    for (let oldest = this.#draws.peek(); oldest; oldest = this.#draws.peek()) {
      if (oldest.at + MINUTE_MS > now)
        return this.#used === 0 || this.#used + amount <= this.#perMinute ? now : oldest.at + MINUTE_MS;
      this.#draws.shift();
      this.#used -= oldest.amount;
      oldest.counts = false;
    }
    return now;
  }

  draw(amount: number, now: number): Draw {
    const draw = { at: now, amount, counts: true };
    this.#draws.push(draw);
    this.#used += amount;
    return draw;
  }

  /** Replaces a bound with what was really used. */
  settle(draw: Draw, amount: number): void {
    if (draw.counts) this.#used += amount - draw.amount;
    draw.amount = amount;
  }
}
