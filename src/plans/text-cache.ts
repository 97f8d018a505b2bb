/** Remembers what `compute` gave for the last `size` JSON values, telling them apart by their text. */
export function cachedByText<Key, Value>(size: number, compute: (key: Key) => Value): (key: Key) => Value {
  /** Least recently used first. */
  const cache = new Map<string, Value>();
  return (key) => {
    const text = JSON.stringify(key);
    // Computed from a copy, so that a later change to the caller's object cannot reach the cache.
    const value = cache.get(text) ?? compute(JSON.parse(text) as Key);
    cache.delete(text);
    cache.set(text, value);
    if (cache.size > size) cache.delete(cache.keys().next().value!);
    return value;
  };
}
