-- Format 8, the first that was released. Each later file leads to the format of its number.
--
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
  inline_bytes    INTEGER NOT NULL DEFAULT 0,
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

-- What keeps a blob, which jobs may go, and who changed what.

-- How long the master has served. Retention goes by this, for the wall clock may jump.
CREATE TABLE uptime (ms INTEGER NOT NULL) STRICT;
INSERT INTO uptime VALUES (0);

-- A user keeps a blob, in blob_owners, while a job of theirs names it or they have a promise of it.
CREATE TABLE job_blobs (
  job           INTEGER NOT NULL REFERENCES jobs,
  sha256        TEXT NOT NULL REFERENCES blobs,
  for_all_packs INTEGER NOT NULL CHECK (for_all_packs IN (0, 1)), -- an input that every pack reads
  PRIMARY KEY (job, sha256)
) STRICT, WITHOUT ROWID;
CREATE INDEX jobs_of_blob ON job_blobs (sha256);

-- Those of a job's blobs that hold one pack's own files.
CREATE TABLE pack_blobs (
  job    INTEGER NOT NULL REFERENCES jobs,
  round  INTEGER NOT NULL,
  idx    INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (job, round, idx, sha256)
) STRICT, WITHOUT ROWID;

-- Each time that a user is told that the master has a blob. A submission uses one up, or it lapses.
CREATE TABLE promises (
  id      INTEGER PRIMARY KEY,
  sha256  TEXT NOT NULL REFERENCES blobs,
  owner   TEXT NOT NULL,
  made_at INTEGER NOT NULL -- uptime
) STRICT;
CREATE INDEX promises_of_blob ON promises (sha256, owner);
CREATE INDEX promises_by_age ON promises (made_at);

-- A worker keeps what it uploads for as long as an attempt that it had then is open.
CREATE TABLE worker_uploads (
  sha256       TEXT NOT NULL REFERENCES blobs,
  worker       INTEGER NOT NULL REFERENCES workers,
  last_attempt INTEGER NOT NULL,
  -- How often the worker has sent the blob, less the checkpoints that have taken it over. Otherwise a pack that
  -- runs for a day would keep the blobs of all its checkpoints until it ends.
  times        INTEGER NOT NULL DEFAULT 1,
  PRIMARY KEY (sha256, worker)
) STRICT, WITHOUT ROWID;
CREATE INDEX uploads_of_worker ON worker_uploads (worker, last_attempt);

-- The size of each user's blobs, and of the results that lie in their packs' rows.
CREATE TABLE usage (
  owner TEXT PRIMARY KEY,
  bytes INTEGER NOT NULL CHECK (bytes >= 0)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER charge_owner AFTER INSERT ON blob_owners BEGIN
  INSERT INTO usage SELECT new.owner, size FROM blobs WHERE sha256 = new.sha256
    ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
END;

CREATE TRIGGER refund_owner AFTER DELETE ON blob_owners BEGIN
  UPDATE usage SET bytes = bytes - (SELECT size FROM blobs WHERE sha256 = old.sha256) WHERE owner = old.owner;
END;

CREATE TRIGGER refund_products AFTER DELETE ON packs WHEN old.products != '{}' BEGIN
  UPDATE usage SET bytes = bytes - length(CAST(old.products AS BLOB)) WHERE owner = (SELECT owner FROM jobs WHERE id = old.job);
END;

-- Ended jobs whose owners have all their results.
CREATE TABLE fetches (
  job        INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  fetched_at INTEGER NOT NULL -- uptime
) STRICT;
CREATE INDEX fetches_by_age ON fetches (fetched_at);

CREATE TRIGGER forget_fetch AFTER UPDATE OF ended_at ON jobs
WHEN old.ended_at IS NOT NULL AND new.ended_at IS NULL BEGIN
  DELETE FROM fetches WHERE job = new.id;
END;

-- Jobs that nobody sees any more, and whose rows are being removed.
CREATE TABLE deletions (
  job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE
) STRICT;

-- What an admin has decided about a job, which its owner cannot undo.
CREATE TABLE rulings (
  job          INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  paused_by    TEXT,
  max_priority INTEGER
) STRICT;

-- Workers that joined with another's credential, as a copy of its data folder does.
CREATE TABLE clones (
  original INTEGER NOT NULL REFERENCES workers,
  clone    INTEGER NOT NULL REFERENCES workers,
  PRIMARY KEY (original, clone)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
  id      INTEGER PRIMARY KEY,
  at      INTEGER NOT NULL DEFAULT (unixepoch()),
  actor   TEXT NOT NULL,
  action  TEXT NOT NULL,
  subject TEXT NOT NULL,
  detail  TEXT NOT NULL
) STRICT;

-- An app's job lets go of its working files round by round.

CREATE INDEX made_blobs_of_job ON job_blobs (job) WHERE for_all_packs = 0;

-- Blobs that a job has let go of. Housekeeping removes those that nothing else keeps.
CREATE TABLE spent_blobs (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Releases of the worker, and how far each has come.

CREATE TABLE keyring (
  id      INTEGER PRIMARY KEY CHECK (id = 1),
  keyring TEXT NOT NULL -- JSON
) STRICT;

-- On one platform, a later id has a newer version.
CREATE TABLE releases (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  platform TEXT NOT NULL,
  version  TEXT NOT NULL,
  key      TEXT NOT NULL, -- that signed it
  manifest TEXT NOT NULL, -- JSON, with its signature
  stage    TEXT NOT NULL CHECK (stage IN ('canary', 'released', 'halted')),
  reason   TEXT NOT NULL DEFAULT '',
  canaries INTEGER NOT NULL CHECK (canaries >= 0),
  soak_ms  INTEGER NOT NULL CHECK (soak_ms >= 0),
  UNIQUE (platform, version)
) STRICT;

CREATE TABLE release_blobs (
  sha256  TEXT NOT NULL REFERENCES blobs,
  release INTEGER NOT NULL REFERENCES releases ON DELETE CASCADE,
  PRIMARY KEY (sha256, release)
) STRICT, WITHOUT ROWID;

CREATE TABLE canaries (
  release       INTEGER NOT NULL REFERENCES releases ON DELETE CASCADE,
  worker        INTEGER NOT NULL REFERENCES workers,
  running_since INTEGER, -- uptime
  passed        INTEGER NOT NULL DEFAULT 0 CHECK (passed IN (0, 1)),
  PRIMARY KEY (release, worker)
) STRICT, WITHOUT ROWID;

-- What each worker last said on the update route.
CREATE TABLE worker_versions (
  worker   INTEGER PRIMARY KEY REFERENCES workers,
  platform TEXT NOT NULL,
  version  TEXT NOT NULL,
  obstacle TEXT NOT NULL,
  refusals TEXT NOT NULL, -- JSON
  seen_at  INTEGER NOT NULL -- uptime
) STRICT;

-- What lets the master report on jobs and workers without reading all their packs.

CREATE INDEX jobs_by_owner ON jobs (owner);
CREATE INDEX jobs_by_state ON jobs (state);

-- How many jobs each user has in each state, without those that are being deleted.
CREATE TABLE job_tallies (
  owner TEXT NOT NULL,
  state TEXT NOT NULL,
  jobs  INTEGER NOT NULL,
  PRIMARY KEY (owner, state)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER tally_new_job AFTER INSERT ON jobs BEGIN
  INSERT INTO job_tallies VALUES (new.owner, new.state, 1) ON CONFLICT DO UPDATE SET jobs = jobs + 1;
END;

CREATE TRIGGER tally_new_state AFTER UPDATE OF state ON jobs WHEN old.state != new.state BEGIN
  UPDATE job_tallies SET jobs = jobs - 1 WHERE owner = old.owner AND state = old.state;
  INSERT INTO job_tallies VALUES (new.owner, new.state, 1) ON CONFLICT DO UPDATE SET jobs = jobs + 1;
END;

CREATE TRIGGER tally_deletion AFTER INSERT ON deletions BEGIN
  UPDATE job_tallies SET jobs = jobs - 1 WHERE (owner, state) = (SELECT owner, state FROM jobs WHERE id = new.job);
END;

-- The packs that have failed for good. An index on `packs` would tax those that succeed.
CREATE TABLE failed_packs (
  job   INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round INTEGER NOT NULL,
  idx   INTEGER NOT NULL,
  PRIMARY KEY (job, round, idx)
) STRICT, WITHOUT ROWID;

-- The same packs, counted by cause. A failure ends an app's job, so they are all of one round.
CREATE TABLE causes (
  id        INTEGER PRIMARY KEY,
  job       INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round     INTEGER NOT NULL,
  error     TEXT NOT NULL,
  exit_code INTEGER,
  packs     INTEGER NOT NULL,
  indices   TEXT NOT NULL, -- JSON: the first few
  workers   TEXT NOT NULL -- JSON: likewise
) STRICT;
CREATE UNIQUE INDEX causes_by_text ON causes (job, error, ifnull(exit_code, ''));
CREATE INDEX causes_by_count ON causes (job, packs DESC);

-- What each plan step reported.
CREATE TABLE history (
  job     INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round   INTEGER NOT NULL,
  figures TEXT NOT NULL, -- JSON
  PRIMARY KEY (job, round)
) STRICT, WITHOUT ROWID;

-- Apart from workers, whose rows are long, because each request with results adds to it.
CREATE TABLE contributions (
  worker      INTEGER PRIMARY KEY,
  packs       INTEGER NOT NULL,
  computed_ms INTEGER NOT NULL
) STRICT;

-- A job's table and inline inputs count toward its owner's quota.
CREATE TRIGGER refund_inline_bytes AFTER DELETE ON jobs BEGIN
  UPDATE usage SET bytes = bytes - old.inline_bytes WHERE owner = old.owner;
END;

-- The state that a command's pack has saved, for its next attempt.
CREATE TABLE checkpoints (
  job     INTEGER NOT NULL,
  idx     INTEGER NOT NULL,
  attempt INTEGER NOT NULL, -- the one that saved it
  work_ms INTEGER NOT NULL, -- the running time that has gone into it, over all attempts
  files   TEXT NOT NULL, -- JSON
  PRIMARY KEY (job, idx)
) STRICT, WITHOUT ROWID;

-- How much of that each attempt began with.
CREATE TABLE resumptions (
  job     INTEGER NOT NULL,
  idx     INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  work_ms INTEGER NOT NULL,
  PRIMARY KEY (job, idx, attempt),
  FOREIGN KEY (job, idx) REFERENCES checkpoints ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- Apart from job_blobs, which cannot tell whether a result has the same blob as a checkpoint that is replaced.
CREATE TABLE checkpoint_blobs (
  job    INTEGER NOT NULL,
  idx    INTEGER NOT NULL,
  sha256 TEXT NOT NULL REFERENCES blobs,
  PRIMARY KEY (job, idx, sha256)
) STRICT, WITHOUT ROWID;
CREATE INDEX checkpoints_of_blob ON checkpoint_blobs (sha256);

-- The published version of each plug-in. A job keeps its own, among its blobs and in its brief.

CREATE TABLE plugins (
  name        TEXT PRIMARY KEY,
  version     INTEGER NOT NULL CHECK (version >= 1),
  description TEXT NOT NULL, -- JSON
  key         TEXT NOT NULL, -- that signed it
  manifest    TEXT NOT NULL, -- JSON, with its signature
  sha256      TEXT NOT NULL REFERENCES blobs -- its library
) STRICT;
CREATE INDEX plugins_of_blob ON plugins (sha256);

-- The bucket that holds the blobs, if the master's disk does not. There is one row at most.
CREATE TABLE bucket (
  mark    TEXT PRIMARY KEY, -- random; it lies in the bucket too, so that no other grid takes that for its own
  address TEXT NOT NULL     -- s3://BUCKET/PREFIX, or empty until the mark is known to lie there
);
