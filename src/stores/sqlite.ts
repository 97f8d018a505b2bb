import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type * as Sqlite from "@photostructure/sqlite";
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import type { Append, Chunk, Store, StoredRun } from "../protocol/store.ts";
import { shielded } from "../runtime/threads/shield.ts";

const FORMAT = 1;
/** "Trpe": tells our files from other programs' databases. */
const APPLICATION_ID = 0x54727065;
const SQLITE_BUSY = 5;
const LOCK_WAIT_MS = 5000;
const RETRY_MS = 5;

// Users' text is stored as JSON, since the driver would cut it at a NUL.
const SCHEMA = `
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    owner TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    next_seq INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    heading TEXT NOT NULL
  ) STRICT;
  CREATE TABLE chunks (
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    count INTEGER NOT NULL,
    events TEXT NOT NULL,
    texts TEXT NOT NULL,
    PRIMARY KEY (run, seq)
  ) STRICT;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};`;

const STATEMENTS = {
  create: `INSERT OR IGNORE INTO runs (run_id, status, owner, epoch, next_seq, updated_at, heading) VALUES (?, ?, ?, ?, ?, ?, ?)`,
  advance: `UPDATE runs SET status = ?, next_seq = ?, updated_at = ? WHERE run_id = ? AND epoch = ? AND next_seq = ?`,
  append: `INSERT INTO chunks SELECT id, ?, ?, ?, ? FROM runs WHERE run_id = ?`,
  claim: `UPDATE runs SET status = 'running', owner = ?, epoch = epoch + 1 WHERE id = ?`,
  find: `SELECT * FROM runs WHERE run_id = ?`,
  chunks: `SELECT seq, count, events, texts FROM chunks WHERE run = ? AND seq >= ? ORDER BY seq`,
  list: `SELECT * FROM runs WHERE instr(run_id, ?) = 1 ORDER BY id DESC LIMIT ?`,
};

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
      this.close();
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

  close(): void {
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
        return this.#db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;");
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
