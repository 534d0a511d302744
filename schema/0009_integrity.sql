-- Tokens get the role 'metrics', and limits. SQLite changes a constraint only by making the table anew.
ALTER TABLE tokens RENAME TO former_tokens;
CREATE TABLE tokens (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  sha256     TEXT NOT NULL UNIQUE,
  role       TEXT NOT NULL CHECK (role IN ('admin', 'user', 'worker', 'metrics')),
  name       TEXT NOT NULL,
  worker     INTEGER REFERENCES workers CHECK (worker IS NULL OR role = 'worker'), -- set for a worker's own
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  expires_at INTEGER,
  uses_left  INTEGER CHECK (uses_left >= 0) -- joins or logins; NULL if they are not counted
) STRICT;
UPDATE sqlite_sequence SET name = 'tokens' WHERE name = 'former_tokens';
INSERT INTO tokens SELECT *, NULL, NULL FROM former_tokens;
DROP TABLE former_tokens;

-- A row for each time that a master has begun to serve this database, or it was restored. The first row's mark
-- is the grid's identity. The others tell a copy that has only grown from one that has gone back in time.
CREATE TABLE starts (
  id       INTEGER PRIMARY KEY,
  mark     TEXT NOT NULL,   -- random
  progress INTEGER NOT NULL -- how much had happened in the grid by then: see master/store/lineage.hpp
);

-- The CRC-32 of each row's JSON: see master/store/checksums.hpp, which also fills them in.
ALTER TABLE briefs ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE table_pages ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pack_data ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE packs ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0; -- of its products
ALTER TABLE votes ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE plans ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE checkpoints ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;

-- A blob is lost from when its file is found damaged or missing until a sound one takes its place.
ALTER TABLE blobs ADD COLUMN lost INTEGER NOT NULL DEFAULT 0;
CREATE INDEX lost_blobs ON blobs (sha256) WHERE lost = 1;

ALTER TABLE worker_uploads ADD COLUMN made_at INTEGER NOT NULL DEFAULT 0; -- uptime
UPDATE worker_uploads SET made_at = (SELECT ms FROM uptime);

-- The workers that were connected when a replicated plan step was first leased. All its replicas plan for these.
CREATE TABLE plan_pools (
  job          INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  round        INTEGER NOT NULL,
  workers      INTEGER NOT NULL,
  cpus         INTEGER NOT NULL,
  gpus         INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL
) STRICT;

-- Jobs that were deleted without having succeeded, so that those which come after them never run.
CREATE TABLE abandoned_jobs (job INTEGER PRIMARY KEY) STRICT;
INSERT INTO abandoned_jobs
  SELECT CAST(substr(error, 20) AS INTEGER) FROM jobs WHERE error LIKE 'it comes after job %, which did not succeed'
  EXCEPT SELECT id FROM jobs WHERE id NOT IN deletions OR state = 'done';

-- Each pack's last few failed attempts. Their blobs are among those in job_blobs.
CREATE TABLE failed_attempts (
  job        INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  round      INTEGER NOT NULL,
  idx        INTEGER NOT NULL,
  attempt    INTEGER NOT NULL,
  number     INTEGER NOT NULL, -- among the pack's attempts, from 1
  worker     INTEGER NOT NULL,
  exit_code  INTEGER,
  error      TEXT NOT NULL,
  runtime_ms INTEGER NOT NULL,
  streams    TEXT NOT NULL, -- JSON
  checksum   INTEGER NOT NULL,
  PRIMARY KEY (job, round, idx, attempt)
) STRICT, WITHOUT ROWID;

-- Empty products, '{}', are not charged for. They are now told by their length, which a flipped bit leaves alone.
DROP TRIGGER refund_products;
CREATE TRIGGER refund_products AFTER DELETE ON packs WHEN length(CAST(old.products AS BLOB)) > 2 BEGIN
  UPDATE usage SET bytes = bytes - length(CAST(old.products AS BLOB)) WHERE owner = (SELECT owner FROM jobs WHERE id = old.job);
END;

-- Logins of the web page: see master/http/sessions.hpp.
CREATE TABLE page_sessions (
  sha256       TEXT PRIMARY KEY,
  token_sha256 TEXT NOT NULL,
  ends_at      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The audit trail forgets the name of a deleted job, which is by default its command line.
CREATE INDEX audit_of_subject ON audit (subject);
UPDATE audit SET detail = '' WHERE action IN ('submit', 'delete')
  AND subject IN (SELECT subject FROM audit WHERE action = 'delete');

-- The results of other jobs that a job has yet to take: see master/store/job_inputs.hpp.
CREATE TABLE job_inputs (
  job    INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  source INTEGER NOT NULL,
  path   TEXT NOT NULL,
  intake TEXT NOT NULL CHECK (intake IN ('shared', 'per-pack', 'pack-by-pack')),
  PRIMARY KEY (job, source, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX job_inputs_of_source ON job_inputs (source);

ALTER TABLE packs ADD COLUMN peak_memory_bytes INTEGER;
ALTER TABLE packs ADD COLUMN cpu_ms INTEGER;

-- Failures are also told apart by what they printed last: see master/store/failures.cpp.
ALTER TABLE causes ADD COLUMN last_line TEXT NOT NULL DEFAULT ''; -- the first one's
ALTER TABLE causes ADD COLUMN pattern TEXT NOT NULL DEFAULT '';
DROP INDEX causes_by_text;
CREATE INDEX causes_by_text ON causes (job, pattern, error);

-- What a rerun needs of a submission, beyond its brief: see master/store/submissions.hpp.
CREATE TABLE origins (
  job      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  origin   TEXT NOT NULL, -- JSON
  checksum INTEGER NOT NULL
) STRICT;

ALTER TABLE tokens ADD COLUMN last_used_at INTEGER;

-- Single sign-on: see master/store/sign_ons.hpp.
ALTER TABLE tokens ADD COLUMN sign_on TEXT; -- what the proxy calls the person
CREATE TABLE barred_sign_ons (sign_on TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- What an admin has allotted to a user. Those without a row have the default.
CREATE TABLE allotments (
  name       TEXT PRIMARY KEY,
  group_name TEXT NOT NULL, -- empty for none
  weight     TEXT NOT NULL, -- JSON
  max_cores  INTEGER CHECK (max_cores >= 0),
  max_gpus   INTEGER CHECK (max_gpus >= 0)
) STRICT, WITHOUT ROWID;

-- Finished packs that another machine is to run again: see master/store/checks.hpp. The lease of a check has a row
-- in `attempts`, whose job is 0 and whose idx is the check.
CREATE TABLE checks (
  id                INTEGER PRIMARY KEY, -- the attempt whose result is checked
  job               INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  progress          TEXT NOT NULL, -- JSON
  progress_checksum INTEGER NOT NULL,
  data              TEXT NOT NULL, -- JSON, as in pack_data
  data_checksum     INTEGER NOT NULL
) STRICT;
CREATE INDEX checks_of_job ON checks (job);

CREATE TABLE check_results (
  check_id INTEGER NOT NULL REFERENCES checks ON DELETE CASCADE,
  attempt  INTEGER NOT NULL,
  products TEXT NOT NULL, -- JSON
  checksum INTEGER NOT NULL,
  PRIMARY KEY (check_id, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE check_blobs (
  sha256   TEXT NOT NULL REFERENCES blobs,
  check_id INTEGER NOT NULL REFERENCES checks ON DELETE CASCADE,
  size     INTEGER NOT NULL,
  PRIMARY KEY (sha256, check_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX blobs_of_check ON check_blobs (check_id);

ALTER TABLE workers ADD COLUMN passed_checks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN fault TEXT; -- why a check has benched it
ALTER TABLE jobs ADD COLUMN doubts TEXT NOT NULL DEFAULT '{}'; -- JSON: the warnings that checks have led to

-- Jobs that a job has started: see master/store/children.hpp.
ALTER TABLE jobs ADD COLUMN parent INTEGER;
ALTER TABLE jobs ADD COLUMN children TEXT NOT NULL DEFAULT '[]'; -- JSON
ALTER TABLE jobs ADD COLUMN awaited_child INTEGER;

-- Who is told of a job's end, and how far that has come: see master/store/notices.hpp.
CREATE TABLE notices (
  job           INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  place         INTEGER NOT NULL, -- among the job's targets
  target        TEXT NOT NULL,
  quiet_seconds INTEGER NOT NULL, -- how long the job must stay ended before that is told
  delivery      TEXT NOT NULL DEFAULT 'waiting' CHECK (delivery IN ('waiting', 'pending', 'delivered', 'failed')),
  endings       INTEGER NOT NULL DEFAULT 0, -- how often the job has ended; the next five describe the last time
  outcome       TEXT CHECK (outcome IN ('done', 'failed', 'cancelled')),
  packs         TEXT, -- JSON
  error         TEXT,
  last_line     TEXT,
  ended_at      INTEGER,
  due_at        INTEGER,
  failing_since INTEGER,
  problem       TEXT,
  PRIMARY KEY (job, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX pending_notices ON notices (due_at) WHERE delivery = 'pending';

-- The time that packs have computed, once by user and once by worker: see master/store/accounting.hpp.
CREATE TABLE compute_time (
  period_ms    INTEGER NOT NULL,
  kind         TEXT NOT NULL CHECK (kind IN ('user', 'worker')),
  ends_at_ms   INTEGER NOT NULL,
  name         TEXT NOT NULL,
  group_name   TEXT NOT NULL, -- a user's at the time; empty for none
  core_ms      INTEGER NOT NULL,
  gpu_ms       INTEGER NOT NULL,
  packs        INTEGER NOT NULL,
  lost_core_ms INTEGER NOT NULL,
  lost_gpu_ms  INTEGER NOT NULL,
  PRIMARY KEY (period_ms, kind, ends_at_ms, name, group_name)
) STRICT, WITHOUT ROWID;

-- How much of a long attempt is in compute_time already, and how much of that a checkpoint has saved.
CREATE TABLE metered_attempts (
  attempt      INTEGER PRIMARY KEY,
  counted_ms   INTEGER NOT NULL,
  saved_ms     INTEGER NOT NULL,
  ran_until_ms INTEGER NOT NULL
) STRICT;

-- When and where each worker was last seen, and the end of its log: see master/store/presences.hpp.
ALTER TABLE workers ADD COLUMN presence TEXT; -- JSON
CREATE TABLE worker_logs (
  worker INTEGER PRIMARY KEY REFERENCES workers,
  lines  TEXT NOT NULL -- JSON
) STRICT;

-- Which job feeds, precedes or has started which: see master/store/job_graph.hpp.
CREATE TABLE job_links (
  job    INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  source INTEGER NOT NULL,
  kind   TEXT NOT NULL CHECK (kind IN ('input', 'after', 'parent')),
  PRIMARY KEY (job, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX job_links_of_source ON job_links (source, job);

-- The jobs that watchers have made. A row outlasts its job: see master/store/watches.hpp.
CREATE TABLE watched_jobs (
  job         INTEGER PRIMARY KEY,
  owner       TEXT NOT NULL,
  watch       TEXT NOT NULL,
  name_sha256 TEXT NOT NULL,
  version     INTEGER NOT NULL,
  step        INTEGER NOT NULL,
  stamp       TEXT NOT NULL,
  identity    TEXT NOT NULL,
  contents    TEXT NOT NULL,
  folder      TEXT, -- NULL once the job is deleted
  name        TEXT, -- likewise
  UNIQUE (owner, watch, name_sha256, version, step)
) STRICT;
CREATE INDEX jobs_of_watch ON watched_jobs (owner, watch, job);

CREATE TABLE existing_files (
  owner TEXT NOT NULL,
  watch TEXT NOT NULL,
  files TEXT NOT NULL, -- JSON
  PRIMARY KEY (owner, watch)
) STRICT;

-- Inputs that grow: see master/store/feeds.hpp. The blobs of their pieces are in job_blobs, for all packs.
ALTER TABLE jobs ADD COLUMN waits_for_input INTEGER NOT NULL DEFAULT 0;
CREATE TABLE feeds (
  job        INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  timeout_ms INTEGER NOT NULL,
  pieces     INTEGER NOT NULL,
  bytes      INTEGER NOT NULL,
  closed     INTEGER NOT NULL,
  failure    TEXT,
  list_bytes INTEGER NOT NULL -- what its pieces' records take
) STRICT;

CREATE TABLE feed_pieces (
  job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  piece    INTEGER NOT NULL,
  data     TEXT NOT NULL, -- JSON
  checksum INTEGER NOT NULL,
  PRIMARY KEY (job, piece)
) STRICT, WITHOUT ROWID;
