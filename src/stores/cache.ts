import type { Json } from "../protocol/json.ts";
import type { CacheHit, CacheKey, Store } from "../protocol/store.ts";

/** The result that was kept under this very key, or else the nearest one that is similar enough. */
export function findCached(store: Store, { exact, near }: CacheKey, similarity = 1): CacheHit | undefined {
  const outputAt = (key: string) => {
    const text = store.cached(key);
    return text === undefined ? undefined : (JSON.parse(text) as Json);
  };
  const output = outputAt(exact);
  if (output !== undefined) return { match: "exact", output };
  if (!near) return undefined;
  let best = { key: "", score: -Infinity };
  for (const { key, vector } of store.neighbours(near.scope)) {
    const score = cosine(vector, near.vector);
    if (score > best.score) best = { key, score };
  }
  return best.score >= similarity ? { match: "similar", output: outputAt(best.key) ?? null } : undefined;
}

function cosine(a: readonly number[], b: readonly number[]): number {
  const dot = (x: readonly number[], y: readonly number[]) =>
    x.reduce((sum, value, at) => sum + value * (y[at] ?? 0), 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}
