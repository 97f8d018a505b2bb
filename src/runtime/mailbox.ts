import type { Asker } from "./asker.ts";
import type { Life } from "./life.ts";
import { slotsOf } from "./slots.ts";

/** A handler's name, or a callback that the actor gave to a timer, a task, a watch or a topic. */
export type Subject = string | ((payload: never) => unknown);
/** Who waits for the reply; or the id of the actor that told; or the incarnation that a callback belongs to. */
export type Origin = Asker | number | Life;
/** An index into `PRIORITIES`. */
export type Rank = number;

/** The sender's id on what the host's own code sends. */
export const HOST_CODE = 0;
export const NORMAL: Rank = 0;
export const URGENT: Rank = 2;

const SLOTS = 3;
const FIRST_CHUNK = 2 * SLOTS;
/** Large enough that the garbage collector leaves it where it is, and never copies a backlog. */
const FULL_CHUNK = 8192 * SLOTS;

class Chunk {
  readonly slots: unknown[];
  next: Chunk | undefined = undefined;

  constructor(length: number) {
    this.slots = slotsOf(length);
  }
}

/** Messages of one priority, laid flat in linked chunks, so that none costs an object and a backlog is never copied. */
export class Lane {
  size = 0;
  #first = new Chunk(FIRST_CHUNK);
  #last = this.#first;
  #read = 0;
  #write = 0;

  get subject(): Subject {
    return this.#first.slots[this.#read] as Subject;
  }

  get payload(): unknown {
    return this.#first.slots[this.#read + 1];
  }

  get origin(): Origin {
    return this.#first.slots[this.#read + 2] as Origin;
  }

  push(subject: Subject, payload: unknown, origin: Origin): void {
    if (this.#write === this.#last.slots.length) this.#extend();
    const { slots } = this.#last;
    const at = this.#write;
    slots[at] = subject;
    slots[at + 1] = payload;
    slots[at + 2] = origin;
    this.#write = at + SLOTS;
    this.size++;
  }

  #extend(): void {
    this.#last = this.#last.next = new Chunk(Math.min((this.size + 1) * 2 * SLOTS, FULL_CHUNK));
    this.#write = 0;
  }

  dropFirst(): void {
    const { slots, next } = this.#first;
    const at = this.#read;
    slots[at] = slots[at + 1] = slots[at + 2] = 0;
    this.#read = at + SLOTS;
    if (--this.size === 0) {
      this.#read = this.#write = 0;
      if (slots.length === FULL_CHUNK) this.#first = this.#last = new Chunk(FIRST_CHUNK);
    } else if (this.#read === slots.length && next) {
      this.#first = next;
      this.#read = 0;
    }
  }
}

/** A `send` that waits for room. */
export interface Parked {
  readonly name: string;
  readonly payload: unknown;
  readonly rank: Rank;
  readonly asker: Asker;
}

export class Mailbox {
  size = 0;
  parked: Set<Parked> | undefined = undefined;
  readonly #normal = new Lane();
  #pressing: readonly [high: Lane, urgent: Lane] | undefined = undefined;

  push(subject: Subject, payload: unknown, origin: Origin, rank: Rank): void {
    (rank === NORMAL ? this.#normal : this.#pressingLane(rank)).push(subject, payload, origin);
    this.size++;
  }

  #pressingLane(rank: Rank): Lane {
    return (this.#pressing ??= [new Lane(), new Lane()])[rank === URGENT ? 1 : 0];
  }

  /** The lane whose first message goes next. The caller reads it, then calls `dropFirst`. */
  front(): Lane {
    if (this.#normal.size === this.size || !this.#pressing) return this.#normal;
    const [high, urgent] = this.#pressing;
    return urgent.size > 0 ? urgent : high;
  }

  dropFirst(lane: Lane): void {
    lane.dropFirst();
    this.size--;
  }
}
