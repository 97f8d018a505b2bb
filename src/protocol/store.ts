import type { RunStatus, RunSummary } from "./result.ts";
import type { Json } from "./json.ts";

/** Some consecutive events of one run, encoded. */
export interface Chunk {
  /** Of its first event. */
  readonly seq: number;
  readonly count: number;
  readonly events: string;
  /** The long values that these events are the first to use. */
  readonly texts: readonly string[];
}

export interface Append {
  readonly run_id: string;
  /** The writer's claim. An older one than the store's is refused. */
  readonly epoch: number;
  readonly owner: string;
  readonly chunk: Chunk;
  /** The run's status after these events, kept beside them for listing. */
  readonly status: RunStatus;
  readonly timestamp: number;
  /** Present in a run's first append. */
  readonly heading?: Pick<RunSummary, "task_id" | "root_task" | "started_at">;
}

export interface StoredRun extends RunSummary {
  readonly owner: string;
}

/** Where a node's result stands in the cache. Results in one `scope` differ only in the wording of their tasks. */
export interface CacheKey {
  readonly exact: string;
  readonly near?: { readonly scope: string; readonly vector: readonly number[] };
}

export interface CacheHit {
  readonly match: "exact" | "similar";
  readonly output: Json;
}

export interface Store {
  /** Makes the appends durable together. False marks one whose writer has been replaced. */
  commit(appends: readonly Append[]): boolean[];
  /** Makes `owner` the only writer and gives its epoch, unless `check` throws. Undefined if there is no such run. */
  claim(runId: string, owner: string, check: (run: StoredRun) => void): number | undefined;
  /** The run's chunks that start at `seq` or later, and the run as it stood then. */
  read(
    runId: string,
    seq: number,
  ): { readonly run: StoredRun; readonly chunks: readonly Chunk[] } | undefined;
  /** Runs whose ids start with `prefix`, newest first. */
  list(prefix: string, limit: number): StoredRun[];
  /** Deletes those of the runs that `allow` lets go, and gives their ids. */
  remove(runIds: readonly string[], allow: (run: StoredRun) => boolean): string[];
  /** Leaves word for a run's writer, and for its later writers unless the run has failed first. */
  requestCancel(runId: string): void;
  /** The running runs that have such word. */
  cancelRequests(): string[];
  /** The result cache. Outputs are JSON text. */
  cache(key: CacheKey, output: string, timestamp: number): void;
  cached(exactKey: string): string | undefined;
  neighbours(scope: string): { readonly key: string; readonly vector: readonly number[] }[];
  dropCached(before: number): void;
  /** How long the next commit is to wait. Only a simulated store has a use for it. */
  lagMs?(): number;
  close(): void;
}
