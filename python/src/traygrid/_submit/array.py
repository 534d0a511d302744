"""The indices of an array, as the runs that the master takes."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable

from .._errors import BadInput

_RUN = re.compile(r" *(\d+) *(?:- *(\d+) *(?:: *0*([1-9]\d*) *)?)?", re.ASCII)
_ADVICE = "give whole numbers from 0 up, like range(1, 101), [1, 5, 9] or '0-90:10'"


def runs_of(array: str | Iterable[int]) -> list[range]:
    if isinstance(array, str):
        runs = [_parse_run(text) for text in array.split(",")]
    elif isinstance(array, range):
        runs = [array if array.step > 0 else array[::-1]]
    else:
        runs = _gathered(array)
    if not runs or not all(runs):
        raise BadInput(f"the array is empty, or runs backwards: {_ADVICE}")
    if any(run[0] < 0 for run in runs):
        raise BadInput(f"the array has a negative number: {_ADVICE}")
    return runs


def spelt(runs: list[range]) -> str:
    return ",".join(f"{run[0]}-{run[-1]}:{run.step}" if run[1:] else str(run[0]) for run in runs)


def _parse_run(text: str) -> range:
    if not (match := _RUN.fullmatch(text)):
        raise BadInput(f"array '{text}': {_ADVICE}")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))


def _gathered(array: Iterable[int]) -> list[range]:
    try:
        indices = sorted(map(operator.index, array))
    except TypeError as error:
        raise BadInput(f"array: {error}; {_ADVICE}. Other values go in a table") from None
    runs: list[range] = []
    for index in indices:
        if runs and index < runs[-1].stop:
            raise BadInput(f"the array has {index} twice: each index is one pack")
        start = runs.pop().start if runs and index == runs[-1].stop else index
        runs.append(range(start, index + 1))
    return runs
