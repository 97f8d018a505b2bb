import { cancelled } from "./faults.ts";
import type { Alarm, Host } from "./host.ts";
import type { Scope } from "./scope.ts";

const LONGEST_ALARM_MS = 2 ** 31 - 1;

export interface Timer {
  readonly at: number;
  readonly order: number;
  readonly fire: () => void;
  /** Its place in the heap, or -1 once it has fired or been cancelled. */
  index: number;
}

/** Every deadline of a thread in one heap behind one alarm: a `setTimeout` for each ask would cost more than the ask. */
export class Timers {
  readonly #host: Host;
  readonly #heap: Timer[] = [];
  #made = 0;
  #alarm: Alarm | undefined;
  #alarmAt = Infinity;

  constructor(host: Host) {
    this.#host = host;
  }

  get size(): number {
    return this.#heap.length;
  }

  after(ms: number, fire: () => void): Timer {
    const at = this.#host.elapsed() + (ms > 0 ? ms : 0);
    const timer: Timer = { at, order: this.#made++, fire, index: -1 };
    if (at === Infinity) return timer;
    this.#settle(timer, this.#heap.push(timer) - 1);
    if (at < this.#alarmAt) this.#arm(at);
    else if (this.#heap.length === 1) this.#alarm?.ref();
    return timer;
  }

  cancel(timer: Timer | undefined): void {
    if (!timer || timer.index < 0) return;
    const last = this.#heap.pop() as Timer;
    if (last !== timer) this.#settle(last, timer.index);
    timer.index = -1;
    // The alarm stays set, as the next deadline is rarely earlier, but no longer holds the process.
    if (this.#heap.length === 0) this.#alarm?.unref();
  }

  /** Rejects if the scope closes first. */
  sleep(ms: number, scope: Scope | undefined): Promise<void> {
    let interrupt!: () => void;
    const slept = new Promise<void>((resolve, reject) => {
      const timer = this.after(ms, () => {
        tie?.remove();
        resolve();
      });
      interrupt = () => {
        this.cancel(timer);
        // The sleeper is over, and may never look at the promise.
        slept.catch(() => {});
        reject(cancelled());
      };
    });
    const tie = scope?.add(interrupt);
    return slept;
  }

  clear(): void {
    for (const timer of this.#heap.splice(0)) timer.index = -1;
    this.#alarm?.close();
    this.#alarmAt = Infinity;
  }

  #arm(at: number): void {
    this.#alarm?.close();
    this.#alarmAt = at;
    this.#alarm = this.#host.setAlarm(Math.min(at - this.#host.elapsed(), LONGEST_ALARM_MS), this.#ring);
  }

  readonly #ring = (): void => {
    const now = this.#host.elapsed();
    for (let first = this.#heap[0]; first && first.at <= now; first = this.#heap[0]) {
      this.cancel(first);
      first.fire();
    }
    this.#alarmAt = Infinity;
    if (this.#heap[0]) this.#arm(this.#heap[0].at);
  };

  /** Moves a timer up or down from `start` to where it belongs. */
  #settle(timer: Timer, start: number): void {
    const heap = this.#heap;
    let index = start;
    while (index > 0) {
      const parent = heap[(index - 1) >> 1] as Timer;
      if (!earlier(timer, parent)) break;
      index = this.#move(parent, index);
    }
    for (let left = 2 * index + 1; left < heap.length; left = 2 * index + 1) {
      let child = heap[left] as Timer;
      if (left + 1 < heap.length && earlier(heap[left + 1] as Timer, child)) child = heap[left + 1] as Timer;
      if (!earlier(child, timer)) break;
      index = this.#move(child, index);
    }
    this.#move(timer, index);
  }

  #move(timer: Timer, to: number): number {
    const from = timer.index;
    this.#heap[to] = timer;
    timer.index = to;
    return from;
  }
}

function earlier(a: Timer, b: Timer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}
