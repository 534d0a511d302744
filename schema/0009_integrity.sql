-- A row for each time that a master has begun to serve this database, or it was restored. The first row's mark
-- is the grid's identity. The others tell a copy that has only grown from one that has gone back in time.
CREATE TABLE starts (
  id       INTEGER PRIMARY KEY,
  mark     TEXT NOT NULL,   -- random
  progress INTEGER NOT NULL -- how much had happened in the grid by then: see master/store/lineage.hpp
);
