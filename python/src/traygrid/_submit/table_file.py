"""A table in a plain CSV or TSV file: a header, and rows that are as wide. Any other layout is refused."""

from __future__ import annotations

import csv
import io
from contextlib import suppress
from pathlib import Path

from .._errors import BadInput

_DELIMITERS = ",;\t|"


def _rows_by(delimiter: str, text: str) -> list[list[str]]:
    """None of them unless all are equally wide."""
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [cells for row in reader if any(cells := [cell.strip(" \t") for cell in row])]
        if len(set(map(len, rows))) == 1:
            return rows
    return []


def rows_in_file(path: Path, encoding: str | None) -> list[list[str]]:
    """The header is the first."""
    try:
        text = path.expanduser().read_text(encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise BadInput(f"table='{path}': {error.strerror}") from None
    except LookupError:
        raise BadInput(f"Python knows no encoding '{encoding}': give a name such as windows-1250") from None
    except UnicodeError:
        raise BadInput(f"{path} is not text in {encoding or 'UTF-8'}: give its encoding=") from None
    delimiters = [each for each in _DELIMITERS if each in text]
    readings = [rows for each in delimiters if (rows := _rows_by(each, text)) and len(rows[0]) > 1]
    readings = readings if delimiters else [_rows_by(",", text)]
    rows = readings[0] if len(readings) == 1 else []
    if (
        not rows
        or any(row[0].startswith(("#", "sep=")) or row == rows[0] for row in rows[1:])
        or not all(name[:1] not in "#-+.0123456789" and not name.startswith("sep=") for name in rows[0])
    ):
        raise BadInput(
            f"{path} is not just a header of names and rows that are as wide, with one of , ; | or a tab "
            "between the cells: read the file first, with pandas.read_csv, or use 'traygrid submit --table'"
        )
    return rows
