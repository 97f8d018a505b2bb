const MOST_ENTRIES = 128;
/** Work on a longer text dwarfs what remembering it would save, and its memory should go with it. */
const LONGEST_KEY = 256 * 1024;

/** Remembers what was made from the latest few texts. */
export class Memo<Value> {
  readonly #values = new Map<string, Value>();

  get(text: string, make: () => Value): Value {
    const known = this.#values.get(text);
    if (known !== undefined) return known;
    const value = make();
    if (text.length <= LONGEST_KEY) this.#values.set(text, value);
    if (this.#values.size > MOST_ENTRIES) this.#values.delete(this.#values.keys().next().value as string);
    return value;
  }
}

/** Remembers what `compute` gave for the latest few JSON values, telling them apart by their text. */
export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const memo = new Memo<Value>();
  return (key) => {
    const text = JSON.stringify(key);
    // Computed from a copy, so that a later change to the caller's object cannot reach what is kept.
    return memo.get(text, () => compute(JSON.parse(text) as Key));
  };
}
