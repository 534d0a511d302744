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
INSERT INTO job_tallies SELECT owner, state, count(*) FROM jobs WHERE id NOT IN deletions GROUP BY owner, state;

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
ALTER TABLE jobs ADD COLUMN inline_bytes INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER refund_inline_bytes AFTER DELETE ON jobs BEGIN
  UPDATE usage SET bytes = bytes - old.inline_bytes WHERE owner = old.owner;
END;
