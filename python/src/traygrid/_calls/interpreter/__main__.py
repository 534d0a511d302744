"""Makes a batch of calls at each line on its stdin, and then says on its stdout how far it has come."""

from __future__ import annotations

import io
import json
import mmap
import os
import pickle
import sys
import time
import traceback
from functools import lru_cache
from pathlib import Path
from typing import Any

from .encoder import Encoder
from .files import CALLS, RESULTS, SHARED, Parcel

# A batch that was cut for quicker or smaller calls ends early. The caller sends the rest again.
_LONGEST_BATCH_S = 0.5
_LARGEST_BATCH_BYTES = 16 << 20
_FOLDER = Path.cwd()


def _mapped(name: str) -> mmap.mmap:
    """What a call writes to it stays that call's own."""
    with open(_FOLDER / SHARED / name, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


class _Unpickler(pickle.Unpickler):
    def __init__(self, parcel: Parcel) -> None:
        data, buffers = parcel
        content = data if isinstance(data, bytes) else (_FOLDER / SHARED / data).read_bytes()
        super().__init__(io.BytesIO(content), buffers=map(_mapped, buffers))
        self._inner: dict[int, object] = {}

    def persistent_load(self, pid: tuple[int, Parcel]) -> object:
        number, parcel = pid
        if number not in self._inner:
            self._inner[number] = _Unpickler(parcel).load()
        return self._inner[number]


@lru_cache(maxsize=4)
def _function_in(parcel: Parcel) -> Any:
    return _Unpickler(parcel).load()


def _call(function: Parcel, arguments: Parcel, results: io.BufferedWriter) -> list[object]:
    try:
        positional, keywords = _Unpickler(arguments).load()
        value = _function_in(function)(*positional, **keywords)
    except BaseException as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        story = "".join(traceback.format_exception(type(error), error, frames))
        return ["raised", Encoder(results).encode(error), story]
    try:
        return ["returned", Encoder(results).encode(value)]
    except OSError:
        raise
    except Exception as error:
        return ["unsendable", str(error)]


def _run_batch(is_warm: bool) -> dict[str, float]:
    calls, is_timed = pickle.loads((_FOLDER / CALLS).read_bytes())
    outcomes = {}
    began = time.monotonic()
    with open(_FOLDER / RESULTS, "wb") as results:
        for number, function, arguments in calls:
            outcomes[number] = _call(function, arguments, results)
            os.chdir(_FOLDER)
            if time.monotonic() - began > _LONGEST_BATCH_S or results.tell() > _LARGEST_BATCH_BYTES:
                break
        results.write(b"\n" + json.dumps(outcomes, separators=(",", ":")).encode())
    # The time of the first batch is mostly that of its imports.
    return {"calls": len(outcomes)} | ({"seconds": time.monotonic() - began} if is_timed and is_warm else {})


def main() -> None:
    own_version, callers_version = "{}.{}".format(*sys.version_info), sys.argv.pop()
    if own_version != callers_version:
        sys.exit(
            f"the job's software has Python {own_version}, but its functions are of Python {callers_version}"
        )
    turns, reports = open(os.dup(0), "rb"), os.dup(1)  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    for turn, _ in enumerate(turns):
        report = _run_batch(is_warm=turn > 0)
        sys.stderr.flush()
        os.write(reports, json.dumps(report).encode() + b"\n")


if __name__ == "__main__":
    main()
