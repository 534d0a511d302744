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

-- The same facts for what the database holds already.
INSERT INTO usage SELECT owner, sum(size) FROM blob_owners JOIN blobs USING (sha256) GROUP BY owner;
INSERT INTO usage SELECT owner, sum(length(CAST(products AS BLOB))) FROM packs JOIN jobs ON id = job WHERE products != '{}'
  GROUP BY owner ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
INSERT INTO promises (sha256, owner, made_at) SELECT sha256, owner, 0 FROM blob_owners;
INSERT OR IGNORE INTO pack_blobs
  SELECT job, round, idx, atom FROM pack_data, json_tree(data) WHERE key = 'sha256';
INSERT OR IGNORE INTO job_blobs
  SELECT job, atom, for_all_packs
  FROM (SELECT job, brief AS text, 1 AS for_all_packs FROM briefs
        UNION ALL SELECT job, data, 0 FROM pack_data
        UNION ALL SELECT job, plan, 0 FROM plans
        UNION ALL SELECT job, products, 0 FROM packs), json_tree(text)
  WHERE key = 'sha256' AND atom IN (SELECT sha256 FROM blobs)
  ORDER BY for_all_packs DESC;
