-- What ../0009_integrity.sql adds in SQLite, where it is explained.

CREATE TABLE starts (id BIGINT PRIMARY KEY, mark BYTEA NOT NULL, progress BIGINT NOT NULL);
