-- What ../0009_integrity.sql adds in SQLite, where it is explained.

ALTER TABLE tokens
  DROP CONSTRAINT tokens_role_check,
  ADD CHECK (role IN ('admin', 'user', 'worker', 'metrics')),
  ADD COLUMN expires_at BIGINT,
  ADD COLUMN uses_left BIGINT CHECK (uses_left >= 0);

CREATE TABLE starts (id BIGINT PRIMARY KEY, mark BYTEA NOT NULL, progress BIGINT NOT NULL);

ALTER TABLE briefs ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE table_pages ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE pack_data ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE packs ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE votes ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE plans ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE checkpoints ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;

ALTER TABLE blobs ADD COLUMN lost BIGINT NOT NULL DEFAULT 0;
CREATE INDEX lost_blobs ON blobs (sha256) WHERE lost = 1;

ALTER TABLE worker_uploads ADD COLUMN made_at BIGINT NOT NULL DEFAULT 0;
UPDATE worker_uploads SET made_at = (SELECT ms FROM uptime);

CREATE TABLE plan_pools (
  job          BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  round        BIGINT NOT NULL,
  workers      BIGINT NOT NULL,
  cpus         BIGINT NOT NULL,
  gpus         BIGINT NOT NULL,
  memory_bytes BIGINT NOT NULL
);

CREATE TABLE abandoned_jobs (job BIGINT PRIMARY KEY);
INSERT INTO abandoned_jobs
  SELECT CAST(substring(encode(error, 'escape') FROM '[0-9]{1,18}') AS BIGINT) FROM jobs
    WHERE encode(error, 'escape') ~ '^it comes after job [0-9]+, which did not succeed$'
  EXCEPT SELECT id FROM jobs WHERE id NOT IN (SELECT job FROM deletions) OR state = 'done';

CREATE TABLE failed_attempts (
  job        BIGINT REFERENCES jobs ON DELETE CASCADE,
  round      BIGINT,
  idx        BIGINT,
  attempt    BIGINT,
  number     BIGINT NOT NULL,
  worker     BIGINT NOT NULL,
  exit_code  BIGINT,
  error      BYTEA NOT NULL,
  runtime_ms BIGINT NOT NULL,
  streams    BYTEA NOT NULL,
  checksum   BIGINT NOT NULL,
  PRIMARY KEY (job, round, idx, attempt)
);

CREATE OR REPLACE FUNCTION refund_products() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE usage SET bytes = usage.bytes - freed.bytes
    FROM (SELECT owner, sum(length(products)) AS bytes FROM gone JOIN jobs ON id = job
          WHERE length(products) > 2 GROUP BY owner) AS freed
    WHERE usage.owner = freed.owner;
  RETURN NULL;
END $$;

CREATE TABLE page_sessions (sha256 BYTEA PRIMARY KEY, token_sha256 BYTEA NOT NULL, ends_at BIGINT NOT NULL);

CREATE INDEX audit_of_subject ON audit (subject);
UPDATE audit SET detail = '' WHERE action IN ('submit', 'delete')
  AND subject IN (SELECT subject FROM audit WHERE action = 'delete');

CREATE TABLE job_inputs (
  job    BIGINT REFERENCES jobs ON DELETE CASCADE,
  source BIGINT,
  path   BYTEA,
  intake BYTEA NOT NULL CHECK (intake IN ('shared', 'per-pack', 'pack-by-pack')),
  PRIMARY KEY (job, source, path)
);
CREATE INDEX job_inputs_of_source ON job_inputs (source);

ALTER TABLE packs ADD COLUMN peak_memory_bytes BIGINT, ADD COLUMN cpu_ms BIGINT;

ALTER TABLE causes ADD COLUMN last_line BYTEA NOT NULL DEFAULT '', ADD COLUMN pattern BYTEA NOT NULL DEFAULT '';
DROP INDEX causes_by_text;
CREATE INDEX causes_by_text ON causes (job, pattern, error);

CREATE TABLE origins (job BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, origin BYTEA NOT NULL, checksum BIGINT NOT NULL);

ALTER TABLE tokens ADD COLUMN last_used_at BIGINT, ADD COLUMN sign_on BYTEA;
CREATE TABLE barred_sign_ons (sign_on BYTEA PRIMARY KEY);

CREATE TABLE allotments (
  name       BYTEA PRIMARY KEY,
  group_name BYTEA NOT NULL,
  weight     BYTEA NOT NULL,
  max_cores  BIGINT CHECK (max_cores >= 0),
  max_gpus   BIGINT CHECK (max_gpus >= 0)
);

CREATE TABLE checks (
  id                BIGINT PRIMARY KEY,
  job               BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
  progress          BYTEA NOT NULL,
  progress_checksum BIGINT NOT NULL,
  data              BYTEA NOT NULL,
  data_checksum     BIGINT NOT NULL
);
CREATE INDEX checks_of_job ON checks (job);

CREATE TABLE check_results (
  check_id BIGINT REFERENCES checks ON DELETE CASCADE,
  attempt  BIGINT,
  products BYTEA NOT NULL,
  checksum BIGINT NOT NULL,
  PRIMARY KEY (check_id, attempt)
);

CREATE TABLE check_blobs (
  sha256   BYTEA REFERENCES blobs,
  check_id BIGINT REFERENCES checks ON DELETE CASCADE,
  size     BIGINT NOT NULL,
  PRIMARY KEY (sha256, check_id)
);
CREATE INDEX blobs_of_check ON check_blobs (check_id);

ALTER TABLE workers ADD COLUMN passed_checks BIGINT NOT NULL DEFAULT 0, ADD COLUMN fault BYTEA;
ALTER TABLE jobs ADD COLUMN doubts BYTEA NOT NULL DEFAULT '{}';
ALTER TABLE jobs ADD COLUMN parent BIGINT, ADD COLUMN children BYTEA NOT NULL DEFAULT '[]',
  ADD COLUMN awaited_child BIGINT;

CREATE TABLE notices (
  job           BIGINT REFERENCES jobs ON DELETE CASCADE,
  place         BIGINT,
  target        BYTEA NOT NULL,
  quiet_seconds BIGINT NOT NULL,
  delivery      BYTEA NOT NULL DEFAULT 'waiting' CHECK (delivery IN ('waiting', 'pending', 'delivered', 'failed')),
  endings       BIGINT NOT NULL DEFAULT 0,
  outcome       BYTEA CHECK (outcome IN ('done', 'failed', 'cancelled')),
  packs         BYTEA,
  error         BYTEA,
  last_line     BYTEA,
  ended_at      BIGINT,
  due_at        BIGINT,
  failing_since BIGINT,
  problem       BYTEA,
  PRIMARY KEY (job, place)
);
CREATE INDEX pending_notices ON notices (due_at) WHERE delivery = 'pending';

CREATE TABLE compute_time (
  period_ms    BIGINT,
  kind         BYTEA CHECK (kind IN ('user', 'worker')),
  ends_at_ms   BIGINT,
  name         BYTEA,
  group_name   BYTEA,
  core_ms      BIGINT NOT NULL,
  gpu_ms       BIGINT NOT NULL,
  packs        BIGINT NOT NULL,
  lost_core_ms BIGINT NOT NULL,
  lost_gpu_ms  BIGINT NOT NULL,
  PRIMARY KEY (period_ms, kind, ends_at_ms, name, group_name)
);

CREATE TABLE metered_attempts (
  attempt      BIGINT PRIMARY KEY,
  counted_ms   BIGINT NOT NULL,
  saved_ms     BIGINT NOT NULL,
  ran_until_ms BIGINT NOT NULL
);

ALTER TABLE workers ADD COLUMN presence BYTEA;
CREATE TABLE worker_logs (worker BIGINT PRIMARY KEY REFERENCES workers, lines BYTEA NOT NULL);

CREATE TABLE job_links (
  job    BIGINT REFERENCES jobs ON DELETE CASCADE,
  source BIGINT,
  kind   BYTEA NOT NULL CHECK (kind IN ('input', 'after', 'parent')),
  PRIMARY KEY (job, source)
);
CREATE INDEX job_links_of_source ON job_links (source, job);

CREATE TABLE watched_jobs (
  job         BIGINT PRIMARY KEY,
  owner       BYTEA NOT NULL,
  watch       BYTEA NOT NULL,
  name_sha256 BYTEA NOT NULL,
  version     BIGINT NOT NULL,
  step        BIGINT NOT NULL,
  stamp       BYTEA NOT NULL,
  identity    BYTEA NOT NULL,
  contents    BYTEA NOT NULL,
  folder      BYTEA,
  name        BYTEA,
  UNIQUE (owner, watch, name_sha256, version, step)
);
CREATE INDEX jobs_of_watch ON watched_jobs (owner, watch, job);

CREATE TABLE existing_files (owner BYTEA, watch BYTEA, files BYTEA NOT NULL, PRIMARY KEY (owner, watch));

ALTER TABLE jobs ADD COLUMN waits_for_input BIGINT NOT NULL DEFAULT 0;
CREATE TABLE feeds (
  job        BIGINT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
  timeout_ms BIGINT NOT NULL,
  pieces     BIGINT NOT NULL,
  bytes      BIGINT NOT NULL,
  closed     BIGINT NOT NULL,
  failure    BYTEA,
  list_bytes BIGINT NOT NULL
);

CREATE TABLE feed_pieces (
  job      BIGINT REFERENCES jobs ON DELETE CASCADE,
  piece    BIGINT,
  data     BYTEA NOT NULL,
  checksum BIGINT NOT NULL,
  PRIMARY KEY (job, piece)
);
