-- The tables that ../0008_grid.sql makes in SQLite, where they are explained, and those that let masters
-- take turns. A test holds the two together.
--
-- Text is BYTEA: like SQLite's, it takes any bytes, and sorts by them. To read it in psql,
-- SET bytea_output = 'escape'. The tables that can hold millions of a job's rows have no foreign key, which
-- would cost more than the row: they are emptied before the job goes.

CREATE FUNCTION unixepoch() RETURNS BIGINT LANGUAGE sql
  RETURN floor(extract(epoch FROM clock_timestamp()));

-- As SQLite's AUTOINCREMENT does, and unlike a sequence, this leaves no gaps in the numbers that users see.
CREATE TABLE sequences (name BYTEA PRIMARY KEY, seq BIGINT NOT NULL);

CREATE FUNCTION next_id(of_table BYTEA) RETURNS BIGINT LANGUAGE sql AS $$
  INSERT INTO sequences VALUES (of_table, 1) ON CONFLICT (name) DO UPDATE SET seq = sequences.seq + 1 RETURNING seq
$$;

CREATE TABLE workers (
  id           BIGINT PRIMARY KEY DEFAULT next_id('workers'),
  planner      BIGINT NOT NULL DEFAULT 0 CHECK (planner IN (0, 1)),
  name         BYTEA,
  session      BYTEA,
  profile      BYTEA,
  mode         BYTEA NOT NULL DEFAULT 'enabled' CHECK (mode IN ('enabled', 'draining', 'disabled')),
  reserved_for BIGINT,
  joined_at    BIGINT NOT NULL DEFAULT unixepoch()
);

CREATE TABLE tokens (
  id         BIGINT PRIMARY KEY DEFAULT next_id('tokens'),
  sha256     BYTEA NOT NULL UNIQUE,
  role       BYTEA NOT NULL CHECK (role IN ('admin', 'user', 'worker')),
  name       BYTEA NOT NULL,
  worker     BIGINT REFERENCES workers CHECK (worker IS NULL OR role = 'worker'),
  created_at BIGINT NOT NULL DEFAULT unixepoch()
);
CREATE INDEX tokens_of_worker ON tokens (worker);

CREATE TABLE apps (name BYTEA PRIMARY KEY, description BYTEA NOT NULL);

CREATE TABLE blobs (sha256 BYTEA PRIMARY KEY, size BIGINT NOT NULL CHECK (size >= 0));

CREATE TABLE blob_owners (
  sha256 BYTEA REFERENCES blobs,
  owner  BYTEA,
  PRIMARY KEY (sha256, owner)
);

CREATE TABLE jobs (
  id              BIGINT PRIMARY KEY DEFAULT next_id('jobs'),
  owner           BYTEA NOT NULL,
  idempotency_key BYTEA,
  name            BYTEA NOT NULL,
  app             BYTEA NOT NULL,
  priority        BIGINT NOT NULL,
  columns         BYTEA NOT NULL,
  state           BYTEA NOT NULL DEFAULT 'waiting'
                  CHECK (state IN ('waiting', 'running', 'paused', 'done', 'failed', 'cancelled')),
  round           BIGINT NOT NULL DEFAULT 1,
  waiting         BIGINT NOT NULL DEFAULT 0 CHECK (waiting >= 0),
  running         BIGINT NOT NULL DEFAULT 0 CHECK (running >= 0),
  done            BIGINT NOT NULL DEFAULT 0,
  failed          BIGINT NOT NULL DEFAULT 0,
  cancelled       BIGINT NOT NULL DEFAULT 0,
  figures         BYTEA NOT NULL DEFAULT '{}',
  warnings        BYTEA NOT NULL DEFAULT '[]',
  error           BYTEA,
  submitted_at    BIGINT NOT NULL DEFAULT unixepoch(),
  ended_at        BIGINT,
  inline_bytes    BIGINT NOT NULL DEFAULT 0,
  CHECK ((ended_at IS NOT NULL) = (state IN ('done', 'failed', 'cancelled'))),
  UNIQUE (owner, idempotency_key)
);
CREATE INDEX jobs_by_owner ON jobs (owner, id);
CREATE INDEX jobs_by_state ON jobs (state, id);

CREATE TABLE briefs (job BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, brief BYTEA NOT NULL);

CREATE TABLE plans (job BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, plan BYTEA NOT NULL);

CREATE TABLE rounds (
  job               BIGINT REFERENCES jobs ON DELETE CASCADE,
  round             BIGINT CHECK (round >= 1),
  indices           BYTEA NOT NULL,
  pack_memory_bytes BIGINT NOT NULL,
  PRIMARY KEY (job, round)
);

CREATE TABLE table_pages (job BIGINT, start BIGINT, rows BYTEA NOT NULL, PRIMARY KEY (job, start));

CREATE TABLE pack_data (job BIGINT, round BIGINT, idx BIGINT, data BYTEA NOT NULL, PRIMARY KEY (job, round, idx));

-- Its pages keep room for each row's result, which then needs no new entry in the index.
CREATE TABLE packs (
  job         BIGINT,
  round       BIGINT,
  idx         BIGINT,
  state       BYTEA NOT NULL,
  attempts    BIGINT NOT NULL,
  failures    BIGINT NOT NULL,
  worker      BIGINT,
  failed_on   BYTEA NOT NULL,
  votes       BYTEA NOT NULL,
  backend     BYTEA,
  exit_code   BIGINT,
  error       BYTEA,
  runtime_ms  BIGINT,
  ended_at_ms BIGINT,
  products    BYTEA,
  CHECK (idx >= -1 AND attempts >= 0 AND state IN ('waiting', 'running', 'done', 'failed', 'cancelled')),
  PRIMARY KEY (job, round, idx)
) WITH (fillfactor = 40);

CREATE TABLE votes (
  job     BIGINT REFERENCES jobs ON DELETE CASCADE,
  round   BIGINT,
  idx     BIGINT,
  attempt BIGINT,
  result  BYTEA NOT NULL,
  PRIMARY KEY (job, round, idx, attempt)
);

CREATE TABLE attempts (
  id           BIGINT PRIMARY KEY,
  job          BIGINT NOT NULL,
  round        BIGINT NOT NULL,
  idx          BIGINT NOT NULL,
  worker       BIGINT NOT NULL,
  cpus         BIGINT NOT NULL,
  gpus         BIGINT NOT NULL,
  memory_bytes BIGINT NOT NULL,
  phase        BYTEA NOT NULL,
  directive    BYTEA NOT NULL,
  compares     BIGINT NOT NULL,
  begun        BIGINT NOT NULL
);
CREATE INDEX attempts_of_worker ON attempts (worker);

CREATE TABLE last_attempt (id BIGINT NOT NULL);
INSERT INTO last_attempt VALUES (0);

CREATE TABLE uptime (ms BIGINT NOT NULL);
INSERT INTO uptime VALUES (0);

CREATE TABLE job_blobs (
  job           BIGINT REFERENCES jobs,
  sha256        BYTEA REFERENCES blobs,
  for_all_packs BIGINT NOT NULL CHECK (for_all_packs IN (0, 1)),
  PRIMARY KEY (job, sha256)
);
CREATE INDEX jobs_of_blob ON job_blobs (sha256, job);
CREATE INDEX made_blobs_of_job ON job_blobs (job, sha256) WHERE for_all_packs = 0;

CREATE TABLE pack_blobs (job BIGINT, round BIGINT, idx BIGINT, sha256 BYTEA, PRIMARY KEY (job, round, idx, sha256));

CREATE TABLE promises (
  id      BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
  sha256  BYTEA NOT NULL REFERENCES blobs,
  owner   BYTEA NOT NULL,
  made_at BIGINT NOT NULL
);
CREATE INDEX promises_of_blob ON promises (sha256, owner, id);
CREATE INDEX promises_by_age ON promises (made_at);

CREATE TABLE worker_uploads (
  sha256       BYTEA REFERENCES blobs,
  worker       BIGINT REFERENCES workers,
  last_attempt BIGINT NOT NULL,
  times        BIGINT NOT NULL DEFAULT 1,
  PRIMARY KEY (sha256, worker)
);
CREATE INDEX uploads_of_worker ON worker_uploads (worker, last_attempt);

CREATE TABLE usage (owner BYTEA PRIMARY KEY, bytes BIGINT NOT NULL CHECK (bytes >= 0));

CREATE TABLE fetches (job BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, fetched_at BIGINT NOT NULL);
CREATE INDEX fetches_by_age ON fetches (fetched_at);

CREATE TABLE deletions (job BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE);

CREATE TABLE rulings (
  job          BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  paused_by    BYTEA,
  max_priority BIGINT
);

CREATE TABLE clones (
  original BIGINT REFERENCES workers,
  clone    BIGINT REFERENCES workers,
  PRIMARY KEY (original, clone)
);

CREATE TABLE audit (
  id      BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
  at      BIGINT NOT NULL DEFAULT unixepoch(),
  actor   BYTEA NOT NULL,
  action  BYTEA NOT NULL,
  subject BYTEA NOT NULL,
  detail  BYTEA NOT NULL
);

CREATE TABLE spent_blobs (sha256 BYTEA PRIMARY KEY);

CREATE TABLE keyring (id BIGINT PRIMARY KEY CHECK (id = 1), keyring BYTEA NOT NULL);

CREATE TABLE releases (
  id       BIGINT PRIMARY KEY DEFAULT next_id('releases'),
  platform BYTEA NOT NULL,
  version  BYTEA NOT NULL,
  key      BYTEA NOT NULL,
  manifest BYTEA NOT NULL,
  stage    BYTEA NOT NULL CHECK (stage IN ('canary', 'released', 'halted')),
  reason   BYTEA NOT NULL DEFAULT '',
  canaries BIGINT NOT NULL CHECK (canaries >= 0),
  soak_ms  BIGINT NOT NULL CHECK (soak_ms >= 0),
  UNIQUE (platform, version)
);

CREATE TABLE release_blobs (
  sha256  BYTEA REFERENCES blobs,
  release BIGINT REFERENCES releases ON DELETE CASCADE,
  PRIMARY KEY (sha256, release)
);

CREATE TABLE canaries (
  release       BIGINT REFERENCES releases ON DELETE CASCADE,
  worker        BIGINT REFERENCES workers,
  running_since BIGINT,
  passed        BIGINT NOT NULL DEFAULT 0 CHECK (passed IN (0, 1)),
  PRIMARY KEY (release, worker)
);

CREATE TABLE worker_versions (
  worker   BIGINT PRIMARY KEY REFERENCES workers,
  platform BYTEA NOT NULL,
  version  BYTEA NOT NULL,
  obstacle BYTEA NOT NULL,
  refusals BYTEA NOT NULL,
  seen_at  BIGINT NOT NULL
);

CREATE TABLE job_tallies (owner BYTEA, state BYTEA, jobs BIGINT NOT NULL, PRIMARY KEY (owner, state));

CREATE TABLE failed_packs (job BIGINT, round BIGINT, idx BIGINT, PRIMARY KEY (job, round, idx));

CREATE TABLE causes (
  id        BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
  job       BIGINT NOT NULL,
  round     BIGINT NOT NULL,
  error     BYTEA NOT NULL,
  exit_code BIGINT,
  packs     BIGINT NOT NULL,
  indices   BYTEA NOT NULL,
  workers   BYTEA NOT NULL
);
CREATE INDEX causes_by_text ON causes (job, error);
CREATE INDEX causes_by_count ON causes (job, packs DESC, id);

CREATE TABLE history (
  job     BIGINT REFERENCES jobs ON DELETE CASCADE,
  round   BIGINT,
  figures BYTEA NOT NULL,
  PRIMARY KEY (job, round)
);

CREATE TABLE contributions (worker BIGINT PRIMARY KEY, packs BIGINT NOT NULL, computed_ms BIGINT NOT NULL);

CREATE TABLE checkpoints (
  job     BIGINT,
  idx     BIGINT,
  attempt BIGINT NOT NULL,
  work_ms BIGINT NOT NULL,
  files   BYTEA NOT NULL,
  PRIMARY KEY (job, idx)
);

CREATE TABLE resumptions (
  job     BIGINT,
  idx     BIGINT,
  attempt BIGINT,
  work_ms BIGINT NOT NULL,
  PRIMARY KEY (job, idx, attempt),
  FOREIGN KEY (job, idx) REFERENCES checkpoints ON DELETE CASCADE
);

CREATE TABLE checkpoint_blobs (job BIGINT, idx BIGINT, sha256 BYTEA REFERENCES blobs, PRIMARY KEY (job, idx, sha256));
CREATE INDEX checkpoints_of_blob ON checkpoint_blobs (sha256, job);

CREATE TABLE plugins (
  name        BYTEA PRIMARY KEY,
  version     BIGINT NOT NULL CHECK (version >= 1),
  description BYTEA NOT NULL,
  key         BYTEA NOT NULL,
  manifest    BYTEA NOT NULL,
  sha256      BYTEA NOT NULL REFERENCES blobs
);
CREATE INDEX plugins_of_blob ON plugins (sha256);

CREATE TABLE bucket (mark BYTEA PRIMARY KEY, address BYTEA NOT NULL);

-- Triggers

CREATE FUNCTION charge_owner() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO usage SELECT new.owner, size FROM blobs WHERE sha256 = new.sha256
    ON CONFLICT (owner) DO UPDATE SET bytes = usage.bytes + excluded.bytes;
  RETURN NULL;
END $$;
CREATE TRIGGER charge_owner AFTER INSERT ON blob_owners FOR EACH ROW EXECUTE FUNCTION charge_owner();

CREATE FUNCTION refund_owner() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE usage SET bytes = bytes - (SELECT size FROM blobs WHERE sha256 = old.sha256) WHERE owner = old.owner;
  RETURN NULL;
END $$;
CREATE TRIGGER refund_owner AFTER DELETE ON blob_owners FOR EACH ROW EXECUTE FUNCTION refund_owner();

CREATE FUNCTION refund_products() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE usage SET bytes = usage.bytes - freed.bytes
    FROM (SELECT owner, sum(length(products)) AS bytes FROM gone JOIN jobs ON id = job
          WHERE products != '{}' GROUP BY owner) AS freed
    WHERE usage.owner = freed.owner;
  RETURN NULL;
END $$;
CREATE TRIGGER refund_products AFTER DELETE ON packs REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION refund_products();

CREATE FUNCTION refund_inline_bytes() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE usage SET bytes = bytes - old.inline_bytes WHERE owner = old.owner;
  RETURN NULL;
END $$;
CREATE TRIGGER refund_inline_bytes AFTER DELETE ON jobs FOR EACH ROW EXECUTE FUNCTION refund_inline_bytes();

CREATE FUNCTION forget_fetch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM fetches WHERE job = new.id;
  RETURN NULL;
END $$;
CREATE TRIGGER forget_fetch AFTER UPDATE OF ended_at ON jobs FOR EACH ROW
  WHEN (old.ended_at IS NOT NULL AND new.ended_at IS NULL) EXECUTE FUNCTION forget_fetch();

CREATE FUNCTION tally_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE job_tallies SET jobs = jobs - 1 WHERE owner = old.owner AND state = old.state;
  INSERT INTO job_tallies VALUES (new.owner, new.state, 1)
    ON CONFLICT (owner, state) DO UPDATE SET jobs = job_tallies.jobs + 1;
  RETURN NULL;
END $$;
CREATE TRIGGER tally_new_job AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION tally_job();
CREATE TRIGGER tally_new_state AFTER UPDATE OF state ON jobs FOR EACH ROW
  WHEN (old.state != new.state) EXECUTE FUNCTION tally_job();

CREATE FUNCTION tally_deletion() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE job_tallies SET jobs = jobs - 1 WHERE (owner, state) = (SELECT owner, state FROM jobs WHERE id = new.job);
  RETURN NULL;
END $$;
CREATE TRIGGER tally_deletion AFTER INSERT ON deletions FOR EACH ROW EXECUTE FUNCTION tally_deletion();

-- What masters share instead of a data folder. Each of these tables has one row.

CREATE TABLE grid_format (version BIGINT NOT NULL);
INSERT INTO grid_format VALUES (0);

-- The certificate authority, with its key.
CREATE TABLE authority (pem BYTEA);
INSERT INTO authority VALUES (NULL);

CREATE TABLE active_master (
  access    BYTEA, -- JSON: the URLs and the pin that its invites have
  blob_mark BYTEA  -- the file that it has last put among the blobs
);
INSERT INTO active_master VALUES (NULL, NULL);

-- Whose term it is. A master's connections bear the name of its term, as their application_name.
CREATE TABLE mastership (
  term   TEXT NOT NULL,
  beats  BIGINT NOT NULL, -- the master adds one each second
  writer INTEGER          -- the server's process for the one connection that may write
);
INSERT INTO mastership VALUES ('(none)', 0, NULL);

-- Each transaction that may write holds this lock, and so does each change of the term or the writer.
CREATE FUNCTION lock_for_writing() RETURNS void LANGUAGE sql
  RETURN pg_advisory_xact_lock('mastership'::regclass::bigint);

CREATE FUNCTION fence() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM lock_for_writing();
  PERFORM FROM mastership WHERE term = current_setting('application_name') AND writer = pg_backend_pid();
  IF NOT FOUND THEN RAISE 'another master has taken over'; END IF;
END $$;

CREATE FUNCTION become_writer() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity, mastership
    WHERE pid = writer AND application_name = current_setting('application_name');
  PERFORM lock_for_writing();
  UPDATE mastership SET writer = pg_backend_pid() WHERE term = current_setting('application_name');
  IF NOT FOUND THEN RAISE 'another master has taken over'; END IF;
END $$;

-- Unless the master has beaten since the caller looked. One that is frozen may hold locks, so it is cut off.
CREATE FUNCTION take_over(seen_beats BIGINT) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  former TEXT;
BEGIN
  SELECT term INTO former FROM mastership WHERE beats = seen_beats;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = former AND pid != pg_backend_pid();
  PERFORM lock_for_writing();
  UPDATE mastership SET term = current_setting('application_name'), beats = beats + 1, writer = NULL
    WHERE beats = seen_beats;
  RETURN FOUND;
END $$;
