const WORDS = "the a plan agent writes reviews tests each module token session and then before fails".split(
  " ",
);
const POOL_BYTES = 1 << 16;

const pool = Buffer.alloc(POOL_BYTES);
for (let at = 0, state = 1; at < POOL_BYTES;) {
  state = (state * 48271) % 0x7fffffff;
  at += pool.write(`${WORDS[state % WORDS.length]} `, at, "latin1");
}
const draft = Buffer.alloc(POOL_BYTES);

/** Prose that starts with `heading`. Decoding a buffer gives a flat string, where joining would give a rope. */
export function prose(heading: string, bytes: number, seed: number): string {
  const from = seed % (POOL_BYTES - bytes);
  pool.copy(draft, 0, from, from + bytes);
  draft.write(heading, "latin1");
  return draft.toString("latin1", 0, bytes);
}
