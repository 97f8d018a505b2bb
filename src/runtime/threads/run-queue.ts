import type { Runnable, Turn } from "../host.ts";
import { Queue } from "../queue.ts";

/** How long actors may run before timers and I/O get their turn. */
const SLICE_MS = 2;
/** Messages that one actor handles before the next gets its turn. */
const TURN_LENGTH = 64;
/** The clock costs more than a small message, so quick ones share a look at it. */
const MOST_UNTIMED = 32;
const QUICK_MS = 0.05;

const resolved = Promise.resolve();

/** Runs actors in the order in which they became ready, in slices. */
export class RunQueue implements Turn {
  readonly #ready = new Queue<Runnable>();
  #active = false;
  /** A slice spans drains: a chain of microtasks starves the event loop as surely as one long drain. */
  #sliceEnd = 0;
  #overdue = false;
  #lastLook = 0;
  #stride = 1;
  #untilLook = 1;
  #turnLeft = 0;

  push(work: Runnable): void {
    this.#ready.push(work);
    if (this.#active) return;
    this.#active = true;
    if (this.#overdue) setImmediate(this.#resume);
    else void resolved.then(this.#drain);
  }

  /** Called from the event loop, which proves that it has turned. */
  startSlice(): void {
    this.#overdue = false;
    this.#lastLook = performance.now();
    this.#sliceEnd = this.#lastLook + SLICE_MS;
    this.#stride = this.#untilLook = 1;
  }

  more(): boolean {
    if (--this.#untilLook <= 0) this.#look();
    return --this.#turnLeft > 0 && !this.#overdue;
  }

  #look(): void {
    const now = performance.now();
    this.#stride = now - this.#lastLook < QUICK_MS ? Math.min(this.#stride * 2, MOST_UNTIMED) : 1;
    this.#untilLook = this.#stride;
    this.#lastLook = now;
    this.#overdue = now > this.#sliceEnd;
  }

  readonly #resume = (): void => {
    this.startSlice();
    this.#drain();
  };

  readonly #drain = (): void => {
    const ready = this.#ready;
    while (ready.size > 0) {
      if (this.#overdue) return void setImmediate(this.#resume);
      this.#turnLeft = TURN_LENGTH;
      (ready.shift() as Runnable).run(this);
    }
    this.#active = false;
  };
}
