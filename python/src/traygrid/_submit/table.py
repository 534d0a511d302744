"""Tables of parameters, from the forms that Python has for them. No library is imported for this."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .._errors import BadInput
from .._net.connection import Request
from .._net.session import Session
from .decimal_commas import settled
from .text import is_missing, text_of

_MAX_FILE_BYTES = 256 << 20
_FORMS = "a list of dicts, a dict of lists, a data frame or the path of a file"


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[tuple[str, ...]]


def read_table(
    session: Session, given: object, decimal_comma: str | None, encoding: str | None, used: list[str]
) -> Table:
    """The master reads a file, as it does for the page. `used` are the names that the job has in braces."""
    if not isinstance(given, (str, os.PathLike)):
        if encoding is not None:
            raise BadInput("encoding is for a table that is given as the path of a file")
        return table_of(given, decimal_comma)
    try:
        with Path(given).expanduser().open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"table='{given}': {error.strerror}") from None
    if len(content) > _MAX_FILE_BYTES:
        raise BadInput(f"{given} is past a table's limit of 256 MiB: split it into several jobs")
    how = {
        "name": given,
        "columns": "\n".join(used),
        "encoding": encoding or "",
        "decimal_comma": decimal_comma or "refuse",
    }
    table = session.call(Request("POST", f"/tables?{urlencode(how)}", {"Content-Type": "text/csv"}, content))
    return Table(table["columns"], list(map(tuple, table["rows"])))


def table_of(given: Any, decimal_comma: str | None = None) -> Table:
    columns = _columns_of(given)
    names = _distinct([text_of("a column's name", name) for name in columns])
    lengths = {name: len(values) for name, values in zip(names, columns.values())}
    if not any(lengths.values()):
        raise BadInput("the table is empty: it needs a column and a row")
    if len(set(lengths.values())) > 1:
        raise BadInput(f"the table's columns differ in length: {lengths}")
    cells = (
        settled(name, _cells(name, values), decimal_comma) for name, values in zip(names, columns.values())
    )
    return Table(names, list(zip(*cells)))


def _distinct(names: list[Any]) -> list[Any]:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInput(f"the table has two columns named '{name}': rename one")
    return names


def _cells(name: str, values: Sequence[object]) -> list[str]:
    return [
        "" if is_missing(value) else text_of(f"'{name}' in row {row} of the table", value)
        for row, value in enumerate(values, 1)
    ]


def _columns_of(given: Any) -> dict[Any, list[Any]]:
    if isinstance(given, Mapping):
        return {name: _listed(name, values) for name, values in given.items()}
    if hasattr(given, "columns"):
        return _columns_of_frame(given)
    if names := getattr(getattr(given, "dtype", None), "names", None):  # A structured array of NumPy.
        return {name: list(given[name]) for name in names}
    if isinstance(given, Iterable):
        return _columns_of_rows(list(given))
    raise BadInput(f"a table is {_FORMS}, not of type {type(given).__name__}")


def _listed(name: object, values: Any) -> list[Any]:
    """A pandas series gives its values in their own precision only through `array`."""
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        raise BadInput(f"the table's column '{name}' is not a list; for one row, put the dict in a list")
    return list(getattr(values, "array", values))


def _columns_of_frame(frame: Any) -> dict[Any, list[Any]]:
    """An index that has a name, as after `set_index` or `groupby`, counts as a column."""
    names = _distinct(list(frame.columns))
    levels = getattr(getattr(frame, "index", None), "names", [])
    columns = {name: frame.index.get_level_values(name) for name in levels if name not in (None, *names)}
    columns |= {name: frame[name] for name in names}
    return {name: _whole_again(_listed(name, values)) for name, values in columns.items()}


def _whole_again(values: list[Any]) -> list[Any]:
    """pandas makes floats of a column of whole numbers as soon as one is missing."""
    present = [value for value in values if not is_missing(value)]
    is_whole = (isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 for value in present)
    if len(present) == len(values) or not all(is_whole):
        return values
    return [None if is_missing(value) else int(value) for value in values]


def _columns_of_rows(rows: list[Any]) -> dict[Any, list[Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise BadInput(f"row {number} of the table is of type {type(row).__name__}: give {_FORMS}")
        if odd := row.keys() ^ rows[0].keys():
            raise BadInput(
                f"rows 1 and {number} of the table differ in {', '.join(sorted(map(repr, odd)))}: "
                "give every row every column, with None for an empty cell"
            )
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
