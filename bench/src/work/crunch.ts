/** A millisecond or two of arithmetic that allocates nothing and cannot be skipped. */
export function crunch(seed: number): number {
  let state = seed + 1;
  for (let step = 0; step < 1_000_000; step++) state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
  return state;
}
