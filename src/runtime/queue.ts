import { slotsOf } from "./slots.ts";

const SMALL = 4;
/** A ring that a burst grew past this is dropped once it empties. */
const LARGE = 4096;

/** First in, first out, on a ring that doubles. */
export class Queue<Item> {
  size = 0;
  #ring: (Item | undefined)[] = slotsOf(SMALL);
  #head = 0;

  push(item: Item): void {
    if (this.size === this.#ring.length) this.#grow();
    const ring = this.#ring;
    ring[(this.#head + this.size++) & (ring.length - 1)] = item;
  }

  shift(): Item | undefined {
    if (this.size === 0) return undefined;
    const ring = this.#ring;
    const head = this.#head;
    const item = ring[head];
    ring[head] = undefined;
    this.#head = (head + 1) & (ring.length - 1);
    if (--this.size === 0 && ring.length > LARGE) {
      this.#ring = slotsOf(SMALL);
      this.#head = 0;
    }
    return item;
  }

  peek(): Item | undefined {
    return this.#ring[this.#head];
  }

  #grow(): void {
    const old = this.#ring;
    const ring = slotsOf<Item>(old.length * 2);
    for (let index = 0; index < old.length; index++)
      ring[index] = old[(this.#head + index) & (old.length - 1)];
    this.#ring = ring;
    this.#head = 0;
  }
}
