/** The slots before `actor` outlast a `reset`. */
const SLOT = {
  serial: 0,
  born: 1,
  heard: 2,
  actor: 3,
  request: 4,
  queued: 5,
  heartbeat: 6,
  watched: 7,
  received: 8,
} as const;
export const TOPIC_BUCKETS = 64;

/** What the others need to know of a thread that has died. */
export interface Remains {
  /** The actor that was running, and the ask that it was serving; 0 where unknown. */
  readonly actor: number;
  readonly request: number;
  readonly watched: boolean;
  readonly queued: number;
  /** The ordinal of the last death that it knew of. */
  readonly heard: number;
  /** Messages taken in from each other thread. */
  readonly received: readonly number[];
}

/** A thread's few numbers in shared memory, where they can be read while it spins and after it dies. */
export class Vitals {
  #numbers: Float64Array;
  #listeners: Int32Array;

  static bytesFor(threadCount: number): number {
    return threadCount * strideFor(threadCount);
  }

  static all(memory: ArrayBufferLike, threadCount: number): Vitals[] {
    return Array.from({ length: threadCount }, (_, thread) => new Vitals(memory, thread, threadCount));
  }

  private constructor(memory: ArrayBufferLike, thread: number, threadCount: number) {
    const start = thread * strideFor(threadCount);
    this.#listeners = new Int32Array(memory, start, TOPIC_BUCKETS);
    this.#numbers = new Float64Array(memory, start + this.#listeners.byteLength, SLOT.received + threadCount);
  }

  get actor(): number {
    return this.#read(SLOT.actor);
  }

  get request(): number {
    return this.#read(SLOT.request);
  }

  get queued(): number {
    return this.#read(SLOT.queued);
  }

  get heartbeat(): number {
    return this.#read(SLOT.heartbeat);
  }

  /** The ordinal of the death that this thread made good, or 0 for one of the first. */
  get born(): number {
    return this.#read(SLOT.born);
  }

  hearOf(death: number): void {
    this.#numbers[SLOT.heard] = death;
  }

  enter(actor: number, request: number): void {
    this.#numbers[SLOT.actor] = actor;
    this.#numbers[SLOT.request] = request;
  }

  /** Carries on in a replacement thread, so that no id is ever given twice. */
  nextSerial(): number {
    return this.#add(SLOT.serial, 1);
  }

  countQueued(change: number): void {
    this.#add(SLOT.queued, change);
  }

  countReceived(from: number, total: number): void {
    this.#numbers[SLOT.received + from] = total;
  }

  beat(): void {
    this.#add(SLOT.heartbeat, 1);
  }

  markWatched(watched: boolean): void {
    this.#numbers[SLOT.watched] = Number(watched);
  }

  countListeners(bucket: number, change: number): void {
    Atomics.add(this.#listeners, bucket, change);
  }

  listens(bucket: number): boolean {
    return Atomics.load(this.#listeners, bucket) > 0;
  }

  remains(): Remains {
    const { actor, request, queued } = this;
    const received = [...this.#numbers.subarray(SLOT.received)];
    const heard = this.#read(SLOT.heard);
    return { actor, request, queued, received, heard, watched: this.#read(SLOT.watched) === 1 };
  }

  /** Readies the slots for a replacement, which may itself die before it has touched them. */
  renew(death: number): void {
    this.#numbers[SLOT.born] = this.#numbers[SLOT.heard] = death;
    this.reset();
  }

  /** A thread starts with this, as the last one may have written on while it was being ended. */
  reset(): void {
    this.#numbers.fill(0, SLOT.actor);
    this.#listeners.fill(0);
  }

  /** Leaves the shared memory, so that whatever is written from now on reaches nobody. */
  detach(): void {
    this.#numbers = this.#numbers.slice();
    this.#listeners = this.#listeners.slice();
  }

  #read(slot: number): number {
    return this.#numbers[slot] as number;
  }

  #add(slot: number, change: number): number {
    return (this.#numbers[slot] = this.#read(slot) + change);
  }
}

/** Rounded up to whole cache lines, so that threads do not slow each other down. */
function strideFor(threadCount: number): number {
  return Math.ceil((TOPIC_BUCKETS * 4 + (SLOT.received + threadCount) * 8) / 128) * 128;
}
