"""Finds the columns of a table whose numbers have decimal commas. docs/tables.md gives the rules."""

from __future__ import annotations

import re

from .._errors import BadInput

_NUMBER = re.compile(
    r"[ \t]*([-+]?)(\d*|[1-9]\d{0,2}([. '\u00a0\u202f])\d{3}(?:\3\d{3})*),(\d+(?:[eE][-+]?\d+)?)[ \t]*",
    re.ASCII,
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+", re.ASCII)
_LIST = re.compile(r"[^ ,]*(,[^ ,]*,|[A-Za-z],)[^ ]*")


def _with_point(cell: str) -> str | None:
    found = _NUMBER.fullmatch(cell) if "," in cell else None
    return found and f"{found[1]}{re.sub('[^0-9]', '', found[2])}.{found[4]}"


def settled(name: str, cells: list[str], choice: str | None) -> list[str]:
    """The cells of one column as the command is to get them."""
    if choice not in (None, "convert", "keep"):
        raise BadInput(f"decimal_comma must be 'convert' or 'keep', not {choice!r}")
    first = next((row for row, cell in enumerate(cells) if _with_point(cell)), None)
    if choice == "keep" or first is None or any(map(_LIST.fullmatch, cells)):
        return cells
    if choice is None:
        raise BadInput(
            f"row {first + 1} of the table: '{cells[first]}' in column '{name}' may have a decimal comma, "
            "which most programs misread: give decimal_comma='convert' to pass it as "
            f"{_with_point(cells[first])}, or decimal_comma='keep' to pass it as it is"
        )
    for row, cell in enumerate(cells, 1):
        if _THOUSANDS.fullmatch(cell):
            raise BadInput(
                f"row {row} of the table: among the decimal commas of column '{name}', the point in '{cell}' "
                "could mark thousands or decimals: write it with a comma, or without the point"
            )
    return [_with_point(cell) or cell for cell in cells]
