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

-- How often the worker has sent the blob, less the checkpoints that have taken it over. Otherwise a pack that runs
-- for a day would keep the blobs of all its checkpoints until it ends.
ALTER TABLE worker_uploads ADD COLUMN times INTEGER NOT NULL DEFAULT 1;
