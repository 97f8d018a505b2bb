import fc from "fast-check";

const { CHAOS_RUNS, CHAOS_SEED = "1" } = process.env;

export const PATIENT = { timeout: 0 };

/**
 * Checks a property until it has made its `share` of CHAOS_RUNS engine runs, or `usual` runs when that is not set.
 * `holds` gives the number of seeded runs that it made.
 */
export async function search(name, { usual, share }, inputs, holds) {
  const wanted = CHAOS_RUNS ? Number(CHAOS_RUNS) * share : usual;
  let passed = 0;
  // In batches, since one input may make any number of runs.
  for (let batch = 0; passed < wanted; batch++) {
    const property = fc.asyncProperty(...inputs, async (...values) => {
      passed += await holds(...values);
    });
    await fc.assert(property, { seed: Number(CHAOS_SEED) * 1_000_000 + batch, numRuns: 5, unbiased: true });
    if (CHAOS_RUNS && (passed >= wanted || batch % 25 === 24))
      process.stdout.write(`${name}: ${passed} seeded engine runs passed (CHAOS_SEED=${CHAOS_SEED}).\n`);
  }
}
