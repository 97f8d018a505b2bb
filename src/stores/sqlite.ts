import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type * as Sqlite from "@photostructure/sqlite";
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import type { Append, CacheKey, Chunk, Store, StoredRun } from "../protocol/store.ts";
import { shielded } from "../runtime/threads/shield.ts";
import { APPLICATION_ID, FORMAT, SCHEMA, STATEMENTS } from "./sqlite-format.ts";

const SQLITE_BUSY = 5;
const LOCK_WAIT_MS = 5000;
const RETRY_MS = 5;

type Database = InstanceType<typeof Sqlite.DatabaseSync>;
type Statements = Record<keyof typeof STATEMENTS, ReturnType<Database["prepare"]>>;
type RunRow = Pick<StoredRun, "run_id" | "status" | "owner" | "updated_at"> & {
  id: number;
  epoch: number;
  heading: string;
};
type ChunkRow = Omit<Chunk, "texts"> & { texts: string };

/** A store in one file, which several processes may share. A commit is synced to disk before it returns. */
export class SqliteStore implements Store {
  readonly #path: string;
  readonly #db: Database;
  readonly #sql: Statements;

  constructor(path: string) {
    this.#path = path;
    this.#db = this.#guarded(() => {
      mkdirSync(dirname(path), { recursive: true });
      // Loading the addon is a native call too, so it cannot be an import.
      const { DatabaseSync } = createRequire(import.meta.url)("@photostructure/sqlite") as typeof Sqlite;
      return new DatabaseSync(path, { timeout: LOCK_WAIT_MS });
    });
    try {
      this.#guarded(() => this.#prepareFile());
      const prepared = Object.entries(STATEMENTS).map(([name, sql]) => [
        name,
        this.#guarded(() => this.#db.prepare(sql)),
      ]);
      this.#sql = Object.fromEntries(prepared) as Statements;
    } catch (error) {
      shielded(() => this.#db.close());
      throw error;
    }
  }

  commit(appends: readonly Append[]): boolean[] {
    const { create, advance, append } = this.#sql;
    return this.#transaction("IMMEDIATE", () =>
      appends.map(
        ({ run_id, epoch, owner, chunk: { seq, count, events, texts }, status, timestamp, heading }) => {
          const { changes } = heading
            ? create.run(run_id, status, owner, epoch, seq + count, timestamp, JSON.stringify(heading))
            : advance.run(status, seq + count, timestamp, run_id, epoch, seq);
          if (changes > 0 && count > 0) append.run(seq, count, events, JSON.stringify(texts), run_id);
          return changes > 0;
        },
      ),
    );
  }

  claim(runId: string, owner: string, check: (run: StoredRun) => void): number | undefined {
    return this.#transaction("IMMEDIATE", () => {
      const row = this.#sql.find.get(runId) as RunRow | undefined;
      if (!row) return undefined;
      check(toRun(row));
      this.#sql.claim.run(owner, row.id);
      if (row.status === "failed") this.#sql.dropCancel.run(row.id);
      return row.epoch + 1;
    });
  }

  read(runId: string, seq: number): ReturnType<Store["read"]> {
    return this.#transaction("DEFERRED", () => {
      const row = this.#sql.find.get(runId) as RunRow | undefined;
      if (!row) return undefined;
      const chunks = this.#sql.chunks.all(row.id, seq) as ChunkRow[];
      return {
        run: toRun(row),
        chunks: chunks.map((chunk) => ({ ...chunk, texts: JSON.parse(chunk.texts) as string[] })),
      };
    });
  }

  list(prefix: string, limit: number): StoredRun[] {
    return this.#guarded(() =>
      (this.#sql.list.all(prefix, Math.min(limit, 2 ** 31 - 1)) as RunRow[]).map(toRun),
    );
  }

  remove(runIds: readonly string[], allow: (run: StoredRun) => boolean): string[] {
    const { find, dropRun, dropChunks, dropCancel } = this.#sql;
    return this.#transaction("IMMEDIATE", () =>
      runIds.filter((runId) => {
        const row = find.get(runId) as RunRow | undefined;
        if (!row || !allow(toRun(row))) return false;
        for (const drop of [dropRun, dropChunks, dropCancel]) drop.run(row.id);
        return true;
      }),
    );
  }

  requestCancel(runId: string): void {
    this.#guarded(() => this.#sql.requestCancel.run(runId));
  }

  cancelRequests(): string[] {
    return this.#guarded(() => (this.#sql.cancelRequests.all() as RunRow[]).map(({ run_id }) => run_id));
  }

  cache({ exact, near }: CacheKey, output: string, timestamp: number): void {
    this.#guarded(() =>
      this.#sql.cache.run(
        exact,
        timestamp,
        near?.scope ?? null,
        near ? JSON.stringify(near.vector) : null,
        output,
      ),
    );
  }

  cached(exactKey: string): string | undefined {
    return this.#guarded(() => (this.#sql.cached.get(exactKey) as { output: string } | undefined)?.output);
  }

  neighbours(scope: string): ReturnType<Store["neighbours"]> {
    const rows = this.#guarded(() => this.#sql.neighbours.all(scope) as { key: string; vector: string }[]);
    return rows.map(({ key, vector }) => ({ key, vector: JSON.parse(vector) as number[] }));
  }

  dropCached(before: number): void {
    this.#guarded(() => this.#sql.dropCached.run(before));
  }

  /** The driver keeps the file open until its statements are collected, so SQLite's own last checkpoint never comes. */
  close(): void {
    try {
      shielded(() => this.#db.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE);"));
    } catch {
      // Nothing is lost: the log stays beside the file.
    }
    shielded(() => this.#db.close());
  }

  #prepareFile(): void {
    // Looked at before anything is written, so that a wrong path harms nothing.
    const isNew = this.#transaction("DEFERRED", () => this.#isNew());
    this.#enterWalMode();
    if (isNew) this.#transaction("IMMEDIATE", () => this.#isNew() && this.#db.exec(SCHEMA));
  }

  /** SQLite does not wait for this lock, so of two processes that open a new file together one must try again. */
  #enterWalMode(): void {
    for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
      try {
        return this.#db.exec(
          "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;",
        );
      } catch (error) {
        if (fieldOf(error, "errcode") !== SQLITE_BUSY || waitedMs >= LOCK_WAIT_MS) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
      }
    }
  }

  /** Throws for a file that this release must not touch. */
  #isNew(): boolean {
    const { application, format, tables } = this.#db
      .prepare(
        `SELECT application_id AS application, user_version AS format, (SELECT count(*) FROM sqlite_schema) AS tables
         FROM pragma_application_id, pragma_user_version`,
      )
      .get() as { application: number; format: number; tables: number };
    if (application === 0 && tables === 0) return true;
    if (application !== APPLICATION_ID)
      throw this.#refusal("it is another program's database. Choose another path.");
    if (format > FORMAT)
      throw this.#refusal(`it has format ${format}, and this release reads up to ${FORMAT}. Upgrade Troupe.`);
    return false;
  }

  #transaction<Result>(mode: "DEFERRED" | "IMMEDIATE", work: () => Result): Result {
    return this.#guarded(() => {
      this.#db.exec(`BEGIN ${mode}`);
      try {
        const result = work();
        this.#db.exec("COMMIT");
        return result;
      } finally {
        if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      }
    });
  }

  #guarded<Result>(work: () => Result): Result {
    try {
      return shielded(work);
    } catch (error) {
      throw fieldOf(error, "name") === "TroupeError" ? error : this.#refusal(messageOf(error), error);
    }
  }

  #refusal(why: string, cause?: unknown): TroupeError {
    return new TroupeError("store_failed", `Cannot use the store ${this.#path}: ${why}`, { cause });
  }
}

function toRun({ run_id, status, owner, updated_at, heading }: RunRow): StoredRun {
  return { run_id, ...(JSON.parse(heading) as NonNullable<Append["heading"]>), status, updated_at, owner };
}
