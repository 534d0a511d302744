"""Python's values as the text that a command gets, and the placeholders that they fill."""

from __future__ import annotations

import datetime
import difflib
import enum
import numbers
import os
import re
import uuid
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from .._errors import BadInput

_BRACES = re.compile(r"\{([^{}]*)\}")
_USERS_FRAME = 4  # Above `warn_of_misspellings`, `draft_command` and `Grid.submit`.


def _is_scalar(value: object) -> bool:
    simple = (numbers.Number, datetime.date, datetime.time, uuid.UUID)
    return isinstance(value, simple) or getattr(value, "shape", None) == ()


def is_missing(value: object) -> bool:
    """None, NaN, and their likes in pandas and NumPy."""
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant"):
        return True
    return _is_scalar(value) and bool(value != value)


def text_of(what: str, value: Any) -> str:
    """Numbers come out as `print` shows them: the shortest text that reads back as the same number."""
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, (str, bytes, os.PathLike)):
        return str(os.fsdecode(value))
    if is_missing(value):
        raise BadInput(f"{what} is {value}: give it a value")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if _is_scalar(value):
        return str(value)
    raise BadInput(f"{what} is of type {type(value).__name__}, which has no one form as text: convert it")


def texts_of(what: str, values: object) -> list[str]:
    """Takes one value for a list of one, and None for none."""
    if values is None:
        return []
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        return [text_of(what, values)]
    return [text_of(f"{what}[{place}]", value) for place, value in enumerate(values)]


def _lower(name: str) -> bytes:
    """As on workers, only the letters A to Z have a case."""
    return name.encode(errors="replace").lower()


def filled(text: str, values: Mapping[str, str], index: int = 1) -> str:
    """Braces that name nothing stay. Case is ignored where that leaves one meaning, but not in ${PATH}."""

    def value_of(braces: re.Match[str]) -> str:
        name = braces[1]
        if name in values or name == "index":
            return values.get(name, str(index))
        if text.endswith("$", 0, braces.start()):
            return braces[0]
        fitting = [value for column, value in values.items() if _lower(column) == _lower(name)]
        return fitting[0] if len(fitting) == 1 else str(index) if _lower(name) == b"index" else braces[0]

    return _BRACES.sub(value_of, text)


def likely_meant(name: str, known: Iterable[str]) -> str | None:
    spellings = {each.lower(): each for each in known}
    similar = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.75)
    return spellings[similar[0]] if similar else None


def warn_of_misspellings(texts: Iterable[str], known: list[str]) -> None:
    for name in sorted({name for text in texts for name in _BRACES.findall(text)}.difference(known)):
        if _lower(name) not in map(_lower, known) and (meant := likely_meant(name, known)):
            message = f"{{{name}}} names no column, so it stays as it is; did you mean {{{meant}}}?"
            warnings.warn(message, stacklevel=_USERS_FRAME)
