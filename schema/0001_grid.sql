-- Columns marked JSON hold the structs of common/protocol. Times are seconds since 1970, and only ever shown.

CREATE TABLE workers (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  planner   INTEGER NOT NULL DEFAULT 0 CHECK (planner IN (0, 1)),
  name      TEXT,
  session   TEXT,
  profile   TEXT, -- JSON; NULL until its first hello, and once it is removed
  mode      TEXT NOT NULL DEFAULT 'enabled' CHECK (mode IN ('enabled', 'draining', 'disabled')),
  reserved_for INTEGER, -- a job; it counts only until that ends
  joined_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

CREATE TABLE tokens (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  sha256     TEXT NOT NULL UNIQUE,
  role       TEXT NOT NULL CHECK (role IN ('admin', 'user', 'worker')),
  name       TEXT NOT NULL,
  worker     INTEGER REFERENCES workers CHECK (worker IS NULL OR role = 'worker'), -- set for a worker's own
  created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

CREATE TABLE apps (
  name        TEXT PRIMARY KEY,
  description TEXT NOT NULL -- JSON
) STRICT;

-- A row is added only once the blob is durable.
CREATE TABLE blobs (
  sha256 TEXT PRIMARY KEY,
  size   INTEGER NOT NULL CHECK (size >= 0)
) STRICT, WITHOUT ROWID;

-- Who may name and read a blob: those who uploaded it, or whose jobs made it.
CREATE TABLE blob_owners (
  sha256 TEXT NOT NULL REFERENCES blobs,
  owner  TEXT NOT NULL,
  PRIMARY KEY (sha256, owner)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
  id              INTEGER PRIMARY KEY AUTOINCREMENT,
  owner           TEXT NOT NULL,
  idempotency_key TEXT,
  name            TEXT NOT NULL,
  app             TEXT NOT NULL,
  priority        INTEGER NOT NULL,
  columns         TEXT NOT NULL, -- JSON
  state           TEXT NOT NULL DEFAULT 'waiting'
                  CHECK (state IN ('waiting', 'running', 'paused', 'done', 'failed', 'cancelled')),
  round           INTEGER NOT NULL DEFAULT 1,
  waiting         INTEGER NOT NULL DEFAULT 0 CHECK (waiting >= 0),
  running         INTEGER NOT NULL DEFAULT 0 CHECK (running >= 0),
  done            INTEGER NOT NULL DEFAULT 0,
  failed          INTEGER NOT NULL DEFAULT 0,
  cancelled       INTEGER NOT NULL DEFAULT 0,
  figures         TEXT NOT NULL DEFAULT '{}', -- JSON
  warnings        TEXT NOT NULL DEFAULT '[]', -- JSON
  error           TEXT,
  submitted_at    INTEGER NOT NULL DEFAULT (unixepoch()),
  ended_at        INTEGER,
  CHECK ((ended_at IS NOT NULL) = (state IN ('done', 'failed', 'cancelled'))),
  UNIQUE (owner, idempotency_key)
) STRICT;

-- Apart from jobs, whose rows are rewritten all the time, because a brief can list thousands of files.
CREATE TABLE briefs (
  job   INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  brief TEXT NOT NULL -- JSON
) STRICT;

-- A job's latest plan, without its packs. The last one lists the job's outputs.
CREATE TABLE plans (
  job  INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  plan TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE rounds (
  job               INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round             INTEGER NOT NULL CHECK (round >= 1),
  indices           TEXT NOT NULL, -- such as 1-100
  pack_memory_bytes INTEGER NOT NULL,
  PRIMARY KEY (job, round)
) STRICT, WITHOUT ROWID;

-- A job's table, in runs of rows: a million then take a moment to store.
CREATE TABLE table_pages (
  job   INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  start INTEGER NOT NULL, -- the index of its first row
  rows  TEXT NOT NULL, -- JSON
  PRIMARY KEY (job, start)
) STRICT, WITHOUT ROWID;

-- A pack's instructions and files, where it has any.
CREATE TABLE pack_data (
  job   INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round INTEGER NOT NULL,
  idx   INTEGER NOT NULL,
  data  TEXT NOT NULL, -- JSON
  PRIMARY KEY (job, round, idx)
) STRICT, WITHOUT ROWID;

-- A pack has no row until it is first leased. Index -1 is the plan step before the round.
--
-- This table and `attempts` take most writes. A trigger on them, or a foreign key among the columns that change,
-- makes SQLite copy each page before each statement. So does an IN list in a CHECK build a table each time.
CREATE TABLE packs (
  job        INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round      INTEGER NOT NULL,
  idx        INTEGER NOT NULL CHECK (idx >= -1),
  state      TEXT NOT NULL CHECK (state = 'waiting' OR state = 'running' OR state = 'done' OR state = 'failed'
                                  OR state = 'cancelled'),
  attempts   INTEGER NOT NULL CHECK (attempts >= 0),
  failures   INTEGER NOT NULL,
  worker     INTEGER,
  failed_on  TEXT NOT NULL, -- JSON
  votes      TEXT NOT NULL, -- JSON
  backend    TEXT,
  exit_code  INTEGER,
  error      TEXT,
  runtime_ms INTEGER,
  ended_at_ms INTEGER,
  products   TEXT, -- JSON
  PRIMARY KEY (job, round, idx)
) STRICT, WITHOUT ROWID;

-- The results of a pack's replicas, until one is accepted.
CREATE TABLE votes (
  job     INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round   INTEGER NOT NULL,
  idx     INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  result  TEXT NOT NULL, -- JSON
  PRIMARY KEY (job, round, idx, attempt)
) STRICT, WITHOUT ROWID;

-- Only those that are open: the table stays small, and so stays in memory.
CREATE TABLE attempts (
  id           INTEGER PRIMARY KEY,
  job          INTEGER NOT NULL,
  round        INTEGER NOT NULL,
  idx          INTEGER NOT NULL,
  worker       INTEGER NOT NULL,
  cpus         INTEGER NOT NULL,
  gpus         INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  phase        TEXT NOT NULL,
  directive    TEXT NOT NULL,
  compares     INTEGER NOT NULL,
  begun        INTEGER NOT NULL
) STRICT;
CREATE INDEX attempts_of_worker ON attempts (worker);

-- No number is used twice, though the rows go.
CREATE TABLE last_attempt (id INTEGER NOT NULL) STRICT;
INSERT INTO last_attempt VALUES (0);
