import type { Append, CacheKey, Chunk, Store, StoredRun } from "../protocol/store.ts";

interface Kept {
  run: StoredRun;
  epoch: number;
  nextSeq: number;
  readonly chunks: Chunk[];
}

/** Keeps every run until the engine closes. */
export class MemoryStore implements Store {
  readonly #runs = new Map<string, Kept>();
  readonly #cancels = new Set<string>();
  readonly #cache = new Map<string, { key: CacheKey; output: string; timestamp: number }>();

  commit(appends: readonly Append[]): boolean[] {
    return appends.map(({ run_id, epoch, owner, chunk, status, timestamp, heading }) => {
      if (heading && !this.#runs.has(run_id)) {
        const run = { run_id, ...heading, status, updated_at: timestamp, owner };
        this.#runs.set(run_id, { run, epoch, nextSeq: 1, chunks: [] });
      }
      const kept = this.#runs.get(run_id);
      if (kept?.epoch !== epoch || kept.nextSeq !== chunk.seq) return false;
      kept.run = { ...kept.run, status, updated_at: timestamp };
      kept.nextSeq += chunk.count;
      if (chunk.count > 0) kept.chunks.push(chunk);
      return true;
    });
  }

  claim(runId: string, owner: string, check: (run: StoredRun) => void): number | undefined {
    const kept = this.#runs.get(runId);
    if (!kept) return undefined;
    check(kept.run);
    if (kept.run.status === "failed") this.#cancels.delete(runId);
    kept.run = { ...kept.run, owner, status: "running" };
    return ++kept.epoch;
  }

  read(runId: string, seq: number): ReturnType<Store["read"]> {
    const kept = this.#runs.get(runId);
    return (
      kept && {
        run: kept.run,
        chunks: kept.chunks.slice(kept.chunks.findLastIndex((chunk) => chunk.seq < seq) + 1),
      }
    );
  }

  list(prefix: string, limit: number): StoredRun[] {
    const all = [...this.#runs.values()].map(({ run }) => run);
    return all
      .filter(({ run_id }) => run_id.startsWith(prefix))
      .reverse()
      .sort((a, b) => b.started_at - a.started_at)
      .slice(0, limit);
  }

  remove(runIds: readonly string[], allow: (run: StoredRun) => boolean): string[] {
    return runIds.filter((runId) => {
      const kept = this.#runs.get(runId);
      if (!kept || !allow(kept.run)) return false;
      this.#cancels.delete(runId);
      return this.#runs.delete(runId);
    });
  }

  requestCancel(runId: string): void {
    this.#cancels.add(runId);
  }

  cancelRequests(): string[] {
    return [...this.#cancels].filter((runId) => this.#runs.get(runId)?.run.status === "running");
  }

  cache(key: CacheKey, output: string, timestamp: number): void {
    this.#cache.set(key.exact, { key, output, timestamp });
  }

  cached(exactKey: string): string | undefined {
    return this.#cache.get(exactKey)?.output;
  }

  neighbours(scope: string): ReturnType<Store["neighbours"]> {
    return [...this.#cache.values()].flatMap(({ key: { exact, near } }) =>
      near?.scope === scope ? { key: exact, vector: near.vector } : [],
    );
  }

  dropCached(before: number): void {
    for (const [key, { timestamp }] of this.#cache) if (timestamp <= before) this.#cache.delete(key);
  }

  close(): void {}
}
