-- An app's job lets go of its working files round by round.

CREATE INDEX made_blobs_of_job ON job_blobs (job) WHERE for_all_packs = 0;

-- Blobs that a job has let go of. Housekeeping removes those that nothing else keeps.
CREATE TABLE spent_blobs (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
