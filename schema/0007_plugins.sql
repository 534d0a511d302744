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
