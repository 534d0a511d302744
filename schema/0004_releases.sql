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
