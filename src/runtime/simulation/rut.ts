/** After this many steps with nothing new, whoever has waited longest gets every few steps. */
const [PATIENCE, FAIR_SHARE] = [200, 4];
/** After this many, each costs the time that it would on a slow machine. */
const [FREE_STEPS, STEP_MS] = [1000, 0.02];

/**
 * Notices a run that only repeats itself. It may be polling for an actor that a strategy starves, or for a timer
 * that cannot fire while anything is busy. Neither is a livelock, so both must get their turn.
 */
export class Rut {
  readonly #seen = new Set<string>();
  #steps = 0;
  #since = 0;

  get needsFairness(): boolean {
    return this.#steps > PATIENCE && this.#steps % FAIR_SHARE === 0;
  }

  /** The time that its steps have paid for. */
  get paidUntil(): number {
    return this.#since + (this.#steps - FREE_STEPS) * STEP_MS;
  }

  /** Whether it has lasted long enough that any timer should be tried before it is called a livelock. */
  isDeep(maxSteps: number): boolean {
    return this.#steps > maxSteps / 2;
  }

  note(line: string | undefined, time: number): void {
    this.#steps++;
    if (line === undefined || this.#seen.has(line)) return;
    this.#seen.add(line);
    this.leave(time);
  }

  leave(time: number): void {
    this.#steps = 0;
    this.#since = time;
  }
}
