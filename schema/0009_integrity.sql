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
