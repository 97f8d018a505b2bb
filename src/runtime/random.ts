export type Random = () => number;

/** Spreads every bit of a 32-bit word over all the others. */
export function scramble(word: number): number {
  let bits = Math.imul(word ^ (word >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/** A repeatable stream from 0 up to 1. One seed gives unrelated streams, so that a draw from one never shifts another. */
export function seededRandom(seed: number, stream: number): Random {
  let state = scramble(scramble(seed) ^ scramble(Math.floor(seed / 2 ** 32) + stream * 0x51ed));
  return () => scramble((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
}

export function pickFrom<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** As likely to be in one order of magnitude as in another. */
export function logUniform(random: Random, least: number, most: number): number {
  return least * (most / least) ** random();
}
