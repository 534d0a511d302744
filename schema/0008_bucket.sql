-- The bucket that holds the blobs, if the master's disk does not. There is one row at most.
CREATE TABLE bucket (
  mark    TEXT PRIMARY KEY, -- random; it lies in the bucket too, so that no other grid takes that for its own
  address TEXT NOT NULL     -- s3://BUCKET/PREFIX, or empty until the mark is known to lie there
);
