"""What a master keeps, where it lies: on its disk, in its bucket, or in PostgreSQL."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

from postgres import psql


@dataclass
class StoredObject:
    """As much of a Path as the tests need."""

    store: object
    key: str

    @property
    def name(self):
        return self.key.rpartition("/")[2]

    def read_bytes(self):
        status, content = self.store.ask("GET", self.key)
        if status != 200:
            raise FileNotFoundError(self.key)
        return content

    def write_bytes(self, content):
        assert self.store.ask("PUT", self.key, content)[0] == 201

    def unlink(self):
        assert self.store.ask("DELETE", self.key)[0] == 204


def stored_blobs(lab):
    """By name."""
    blobs = list(lab.folder.glob("master/blobs/??/*"))
    if lab.bucket:
        blobs += [StoredObject(lab.bucket.store, key) for key in lab.bucket.keys_under("blobs")]
    return {blob.name: blob for blob in blobs}


def count_rows(lab, table):
    question = f"SELECT count(*) FROM {table}"
    if lab.database:
        return int(psql(lab.database, question))
    with closing(sqlite3.connect(f"file:{lab.folder}/master/traygrid.db?mode=ro", uri=True)) as database:
        return database.execute(question).fetchone()[0]


def flip_in_blob(blob):
    content = bytearray(blob.read_bytes())
    content[len(content) // 2] ^= 1
    blob.write_bytes(bytes(content))


def flip_in_record(lab, table, column, text, condition="TRUE"):
    """Flips the lowest bit of `text`'s third letter, wherever it stands in the column."""
    flipped = text[:2] + chr(ord(text[2]) ^ 1) + text[3:]
    if lab.database:
        replaced = f"replace(convert_from({column}, 'UTF8'), '{text}', '{flipped}')"
        psql(lab.database, f"UPDATE {table} SET {column} = convert_to({replaced}, 'UTF8') WHERE {condition}")
        return
    with closing(sqlite3.connect(lab.folder / "master/traygrid.db", timeout=10)) as database, database:
        database.execute(
            f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE {condition}", (text, flipped)
        )
