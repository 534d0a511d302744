"""Sizes and times, read and written as the command line does."""

from __future__ import annotations

import math
import numbers
import re
from datetime import timedelta
from typing import Union

from ._errors import BadInput

Size = Union[int, float, str]
Time = Union[float, str, timedelta]

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_SECONDS = {"ms": 1e-3, "sec": 1, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400}
_SPAN = rf"{_NUMBER} *({'|'.join(_SECONDS)}) *"


def _is_amount(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def bytes_of(what: str, size: Size) -> int:
    if _is_amount(size):
        return int(size)
    if match := re.fullmatch(rf"{_NUMBER} *(?:([kmgt])(?:i?b)?|b)?", str(size).strip().lower()):
        return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
    raise BadInput(f"{what}={size!r} is not a size: give bytes, or write it like '512M' or '4G'")


def seconds_of(what: str, time: Time) -> float:
    amount = time.total_seconds() if isinstance(time, timedelta) else time
    if _is_amount(amount):
        return float(amount)
    text = str(amount).strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+)", text):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
    if re.fullmatch(f"(?:{_SPAN})+", text):
        return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_SPAN, text))
    raise BadInput(f"{what}={time!r} is not a time: give seconds, or write it like '30s' or '1h30m'")


def format_size(size: float) -> str:
    units = ["B", "KiB", "MiB", "GiB", "TiB"]
    unit = 0
    while size >= 1024 and unit + 1 < len(units):
        size, unit = size / 1024, unit + 1
    return f"{size:.{1 if unit > 0 and size < 100 else 0}f} {units[unit]}"


def format_time(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"
