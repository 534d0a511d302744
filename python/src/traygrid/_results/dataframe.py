"""A command's results as a data frame. The master reads the packs' files, and gives each cell as text."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from .._console import printable, say
from .._errors import BadInput
from .._net.session import Session

# With a zero in front, as in 007, it is a label.
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,99})", re.ASCII)
_NUMBER = re.compile(
    r"[-+]?(((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.ASCII | re.IGNORECASE
)
_TRUTH = re.compile("true|false", re.IGNORECASE)
_LARGEST_EXACT_FLOAT = 1 << 53


def dataframe_of(session: Session, job_id: int, file: str | None) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_dataframe() needs pandas: pip install pandas") from error

    cells: defaultdict[str, dict[int, str]] = defaultdict(dict)  # By column, and then by row.
    results: dict[str, None] = {}
    problems: list[str] = []
    count = 0
    for page in session.pages(f"/jobs/{job_id}/table", file=file):
        results |= dict.fromkeys(page["results"])
        problems += page["problems"]
        for row in page["items"]:
            for name, cell in row.items():
                cells[name][count] = cell
            count += 1
    if problems and file and not results:
        raise BadInput(printable(f"no pack's {file} can be read: {problems[0]}"))
    if problems:
        say(f"warning: the table lacks the results of {len(problems)} of the packs, such as {problems[0]}")

    columns = {}
    for name in (*page["parameters"], *results, *page["status"]):
        is_text = name in page["status"] and name.endswith(("worker", "error"))
        values: dict[int, Any] = cells[name] if is_text else _values_of(cells[name])
        # A gap would make floats of whole numbers, and so round a long one, such as a seed.
        is_long = any(isinstance(each, int) and abs(each) > _LARGEST_EXACT_FLOAT for each in values.values())
        kind = object if is_text or (is_long and len(values) < count) else None if values else float
        columns[name] = pd.Series(values, dtype=kind).reindex(range(count))
    return pd.DataFrame(columns)


def _values_of(cells: dict[int, str]) -> dict[int, Any]:
    """A column stays text unless all its cells are of one kind."""
    if all(map(_WHOLE.fullmatch, cells.values())):
        return {row: int(cell) for row, cell in cells.items()}
    if all(map(_NUMBER.fullmatch, cells.values())):
        return {row: float(cell) for row, cell in cells.items()}
    if all(map(_TRUTH.fullmatch, cells.values())):
        return {row: cell.lower() == "true" for row, cell in cells.items()}
    if all(cell.startswith("[") for cell in cells.values()):
        with suppress(ValueError, RecursionError):
            return {row: json.loads(cell) for row, cell in cells.items()}
    return cells
