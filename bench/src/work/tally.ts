import type { Job } from "../harness/meters.ts";

/** Lets actors count their work and end a round without an extra message, at the same cost in every library. */
export class Tally {
  count = 0;
  goal = 0;
  #resolve: (count: number) => void = () => {};

  /** A job that calls `begin` and ends when an actor calls `finish`. */
  job(begin: (size: number) => void): Job {
    return (size) =>
      new Promise((resolve) => {
        this.count = 0;
        this.goal = size;
        this.#resolve = resolve;
        begin(size);
      });
  }

  add(): void {
    if (++this.count === this.goal) this.finish();
  }

  finish(count = this.count): void {
    this.#resolve(count);
  }
}
