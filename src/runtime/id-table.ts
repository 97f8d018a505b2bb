import { slotsOf } from "./slots.ts";

const SMALLEST = 64;
/** Ids step by the number of threads, so a table is made roomy before it counts as crowded. */
const SPARSENESS = 8;

/**
 * Things by their ids, which mostly come in sequence and soon go. Each sits in the slot that its id's low bits
 * name, and one that outstays a whole lap moves to a `Map`. That spares the rest a map's hashing and garbage.
 */
export class IdTable<Item extends { readonly id: number }> {
  size = 0;
  #slots = slotsOf<Item>(SMALLEST);
  #displaced = new Map<number, Item>();

  get(id: number): Item | undefined {
    const slots = this.#slots;
    const item = slots[id & (slots.length - 1)];
    return item?.id === id ? item : this.#displaced.get(id);
  }

  add(item: Item): void {
    const { length } = this.#slots;
    if (this.#slots[item.id & (length - 1)]) {
      if (this.size * SPARSENESS > length) this.#resize(length * 2);
    } else if (length > 2 ** 16 && this.size * SPARSENESS ** 3 < length) this.#resize(length / SPARSENESS);
    this.#seat(item);
    this.size++;
  }

  delete(id: number): boolean {
    const slots = this.#slots;
    const at = id & (slots.length - 1);
    if (slots[at]?.id === id) slots[at] = undefined;
    else if (!this.#displaced.delete(id)) return false;
    this.size--;
    return true;
  }

  /** In the order of their ids. */
  values(): Item[] {
    return this.#all().sort((a, b) => a.id - b.id);
  }

  #all(): Item[] {
    return [...this.#displaced.values()].concat(this.#slots.filter((item) => item !== undefined));
  }

  #seat(item: Item): void {
    const at = item.id & (this.#slots.length - 1);
    const occupant = this.#slots[at];
    if (occupant) this.#displaced.set(occupant.id, occupant);
    this.#slots[at] = item;
  }

  #resize(length: number): void {
    const items = this.#all();
    this.#slots = slotsOf(length);
    this.#displaced = new Map();
    for (const item of items) this.#seat(item);
  }
}
