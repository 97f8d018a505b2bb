const [RAISED, DOOMED] = [0, 1];
const RETRY_MS = 5;

/** Some native addons abort the whole process if their thread is ended in the middle of a call. This keeps the two apart. */
export class Shield {
  readonly #state: Int32Array;

  constructor(memory: SharedArrayBuffer) {
    this.#state = new Int32Array(memory);
  }

  static memory(): SharedArrayBuffer {
    return new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT);
  }

  get isRaised(): boolean {
    return Atomics.load(this.#state, RAISED) === 1;
  }

  /** On the worker. */
  cover<Result>(call: () => Result): Result {
    if (this.isRaised) return call();
    Atomics.store(this.#state, RAISED, 1);
    try {
      if (Atomics.load(this.#state, DOOMED) === 0) return call();
    } finally {
      Atomics.store(this.#state, RAISED, 0);
    }
    // A thread that is being ended waits for that here, where it is safe.
    for (;;) Atomics.wait(this.#state, DOOMED, 1);
  }

  /** On the host: lets no other covered call begin, and calls `end` once none is under way. */
  whenDown(end: () => void): void {
    Atomics.store(this.#state, DOOMED, 1);
    if (this.isRaised) setTimeout(() => this.whenDown(end), RETRY_MS);
    else end();
  }
}

let own: Shield | undefined;

export function adoptShield(shield: Shield): void {
  own = shield;
}

/** Makes a native call that this thread must not be ended in. The watchdog waits for it too. */
export function shielded<Result>(call: () => Result): Result {
  return own ? own.cover(call) : call();
}
