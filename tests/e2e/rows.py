"""Looks into the lab's database, whichever it is."""

import sqlite3
from contextlib import closing

from postgres import psql


def count_rows(lab, table):
    question = f"SELECT count(*) FROM {table}"
    if lab.database:
        return int(psql(lab.database, question))
    with closing(sqlite3.connect(f"file:{lab.folder}/master/traygrid.db?mode=ro", uri=True)) as database:
        return database.execute(question).fetchone()[0]
