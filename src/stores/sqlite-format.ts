export const FORMAT = 1;
/** "Trpe": tells our files from other programs' databases. */
export const APPLICATION_ID = 0x54727065;

// Users' text is stored as JSON, since the driver would cut it at a NUL.
export const SCHEMA = `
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
  CREATE TABLE cancels (run INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE cache (
    key TEXT PRIMARY KEY,
    stored_at INTEGER NOT NULL,
    scope TEXT,
    vector TEXT,
    output TEXT NOT NULL
  ) STRICT;
  CREATE INDEX cache_by_scope ON cache (scope) WHERE scope IS NOT NULL;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};`;

export const STATEMENTS = {
  create: `INSERT OR IGNORE INTO runs (run_id, status, owner, epoch, next_seq, updated_at, heading) VALUES (?, ?, ?, ?, ?, ?, ?)`,
  advance: `UPDATE runs SET status = ?, next_seq = ?, updated_at = ? WHERE run_id = ? AND epoch = ? AND next_seq = ?`,
  append: `INSERT INTO chunks SELECT id, ?, ?, ?, ? FROM runs WHERE run_id = ?`,
  claim: `UPDATE runs SET status = 'running', owner = ?, epoch = epoch + 1 WHERE id = ?`,
  find: `SELECT * FROM runs WHERE run_id = ?`,
  chunks: `SELECT seq, count, events, texts FROM chunks WHERE run = ? AND seq >= ? ORDER BY seq`,
  list: `SELECT * FROM runs WHERE instr(run_id, ?) = 1 ORDER BY heading ->> 'started_at' DESC, id DESC LIMIT ?`,
  dropRun: `DELETE FROM runs WHERE id = ?`,
  dropChunks: `DELETE FROM chunks WHERE run = ?`,
  requestCancel: `INSERT OR IGNORE INTO cancels SELECT id FROM runs WHERE run_id = ?`,
  cancelRequests: `SELECT run_id FROM cancels CROSS JOIN runs ON id = run WHERE status = 'running'`,
  dropCancel: `DELETE FROM cancels WHERE run = ?`,
  cache: `INSERT OR REPLACE INTO cache VALUES (?, ?, ?, ?, ?)`,
  cached: `SELECT output FROM cache WHERE key = ?`,
  neighbours: `SELECT key, vector FROM cache WHERE scope = ?`,
  dropCached: `DELETE FROM cache WHERE stored_at <= ?`,
};
