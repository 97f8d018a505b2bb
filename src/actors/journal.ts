import { fieldOf, TroupeError } from "../protocol/errors.ts";
import type { RunSummary } from "../protocol/result.ts";
import type { Append, CacheHit, CacheKey, Chunk, Store, StoredRun } from "../protocol/store.ts";
import { type Context, defineActor, type Later } from "../runtime/actor.ts";
import { isAlive, summarize } from "../stores/owner.ts";
import { SqliteStore } from "../stores/sqlite.ts";
import { findCached } from "../stores/cache.ts";
import { cancelRequests } from "./wiring.ts";
import type { Json } from "../protocol/json.ts";

/** How soon a follower hears of what another process commits, and a run of its cancel. */
const POLL_MS = 200;
/** Rare, since each try on a locked store blocks for seconds. */
const RELEASE_MS = 15_000;

export interface Page {
  readonly run: RunSummary;
  readonly chunks: readonly Chunk[];
}

export interface Claim {
  readonly run_id: string;
  /** Take the run even from a writer that seems to be alive. */
  readonly force: boolean;
}

export interface JournalHandlers {
  /** Fails if the store cannot be used. */
  open(): Later<void>;
  /** Answers once the events are durable. */
  append(append: Omit<Append, "owner">): Later<void>;
  claim(claim: Claim): Later<{ epoch: number; chunks: readonly Chunk[] } | undefined>;
  /** With `wait`, an empty page of a running run is held back until there is more. */
  read(request: { run_id: string; seq: number; wait: boolean }): Later<Page | undefined>;
  list(request: { prefix: string; limit: number }): Later<RunSummary[]>;
  /** Deletes those of the runs that nobody is running, and the cached results up to a time. */
  remove(request: { run_ids: readonly string[]; cachedBefore?: number }): Later<string[]>;
  requestCancel(runId: string): Later<void>;
  cache(result: { key: CacheKey; output: Json }): void;
  cached(request: { key: CacheKey; similarity?: number }): Later<CacheHit | undefined>;
}

interface Waiting {
  readonly append: Append;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** The journal over a SQLite file. It has a thread to itself, since a commit blocks on the disk. */
export const SqliteJournal = defineActor({
  name: "journal",
  module: import.meta.url,
  setup: (ctx, { path, owner }: { path: string; owner: string }) =>
    serveJournal(ctx, owner, () => new SqliteStore(path), { shared: true }),
});

/** Everything that arrives while one commit is under way shares the next. A store's faults go to the askers. */
export function serveJournal(
  ctx: Context,
  owner: string,
  open: () => Store,
  { shared = false } = {},
): JournalHandlers {
  let opened: Store | undefined;
  const store = () => (opened ??= open());
  let group: Waiting[] = [];
  const followers = new Followers(ctx);
  const stranded = new Stranded();
  const settled = () => stranded.release(store());
  ctx.onStop(() => opened && stranded.release(opened).close());
  if (shared) keepInTouch(ctx, () => opened, stranded);

  function commit(): void {
    const members = group;
    if (members.length === 0) return;
    group = [];
    try {
      const accepted = store().commit(members.map(({ append }) => append));
      members.forEach(({ append: { run_id }, resolve, reject }, at) => {
        if (accepted[at]) resolve();
        else reject(new TroupeError("run_taken", `Run ${run_id} has been taken over by another process.`));
        followers.wake(run_id);
      });
    } catch (error) {
      for (const { append, reject } of members) {
        stranded.add(append);
        reject(error);
      }
    }
  }

  const page = (runId: string, seq: number): Page | undefined => {
    const found = settled().read(runId, seq);
    return found && { run: summarize(found.run, owner), chunks: found.chunks };
  };

  return {
    open: () => ctx.later(async () => void store()),
    append(append) {
      if (group.length === 0) ctx.after(opened?.lagMs?.() ?? 0, commit);
      const durable = new Promise<void>((resolve, reject) =>
        group.push({ append: { owner, ...append }, resolve, reject }),
      );
      // Its asker may be gone by now, and then nobody awaits it.
      durable.catch(() => {});
      return ctx.later(() => durable);
    },
    claim: ({ run_id, force }) =>
      ctx.later(async () => {
        // What the last writer sent before it died still counts.
        commit();
        const epoch = store().claim(run_id, owner, (run) => force || refuseIfBusy(run, owner));
        return epoch === undefined ? undefined : { epoch, chunks: page(run_id, 1)?.chunks ?? [] };
      }),
    read: ({ run_id, seq, wait }) =>
      ctx.later(async () => {
        const now = page(run_id, seq);
        if (!wait || now?.chunks.length !== 0 || now.run.status !== "running") return now;
        await followers.next(run_id);
        return page(run_id, seq);
      }),
    ...housekeeping(ctx, settled, owner),
  };
}

/** Hears of other processes' cancels, and lets them know of runs that have stopped here. */
function keepInTouch(ctx: Context, opened: () => Store | undefined, stranded: Stranded): void {
  const every = (ms: number, work: (store: Store) => void) =>
    ctx.every(ms, () => {
      const store = opened();
      if (store) quietly(() => work(store));
    });
  every(POLL_MS, (store) => store.cancelRequests().forEach((runId) => ctx.publish(cancelRequests, runId)));
  every(RELEASE_MS, (store) => stranded.release(store));
}

/** What needs no part in the group commit. */
function housekeeping(
  ctx: Context,
  store: () => Store,
  owner: string,
): Omit<JournalHandlers, "open" | "append" | "claim" | "read"> {
  return {
    list: ({ prefix, limit }) =>
      ctx.later(async () =>
        store()
          .list(prefix, limit)
          .map((run) => summarize(run, owner)),
      ),
    remove: ({ run_ids, cachedBefore }) =>
      ctx.later(async () => {
        if (cachedBefore !== undefined) store().dropCached(cachedBefore);
        return store().remove(run_ids, (run) => summarize(run, owner).status !== "running");
      }),
    requestCancel: (runId) => ctx.later(async () => store().requestCancel(runId)),
    cache: ({ key, output }) => quietly(() => store().cache(key, JSON.stringify(output), ctx.now())),
    cached: ({ key, similarity }) => ctx.later(async () => findCached(store(), key, similarity)),
  };
}

/** For work that nobody waits for. If the store is at fault, the next commit will say so. */
function quietly(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (fieldOf(error, "code") !== "store_failed") throw error;
  }
}

function refuseIfBusy(run: StoredRun, owner: string): void {
  if (run.status !== "running" || run.owner === owner || !isAlive(run.owner, owner)) return;
  throw new TroupeError(
    "run_busy",
    `Run ${run.run_id} is being run by process ${run.owner.split(" ")[0]}. Stop that first, or force the resume.`,
  );
}

/** Runs that stopped because a commit failed. The store still has them as running, under a live process. */
class Stranded {
  readonly #pauses = new Map<string, Append>();

  add({ heading, chunk, ...append }: Append): void {
    const key = `${append.run_id} ${append.epoch}`;
    if (heading || this.#pauses.has(key)) return;
    const nothing = { seq: chunk.seq, count: 0, events: "[]", texts: [] };
    this.#pauses.set(key, { ...append, chunk: nothing, status: "paused" });
  }

  /** Marks them as paused if the store works again. Their epochs protect any that have been resumed since. */
  release(store: Store): Store {
    if (this.#pauses.size > 0)
      quietly(() => {
        store.commit([...this.#pauses.values()]);
        this.#pauses.clear();
      });
    return store;
  }
}

/** Readers that wait for a run's next commit. */
class Followers {
  readonly #ctx: Context;
  readonly #waiting = new Map<string, Set<() => void>>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  next(runId: string): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        cancelPoll();
        if (waiting.delete(wake) && waiting.size === 0) this.#waiting.delete(runId);
        resolve();
      };
      const cancelPoll = this.#ctx.after(POLL_MS, wake);
      const waiting = this.#waiting.get(runId) ?? new Set();
      this.#waiting.set(runId, waiting.add(wake));
    });
  }

  wake(runId: string): void {
    this.#waiting.get(runId)?.forEach((wake) => wake());
  }
}
