"""The stacks that a .cs file of cryoSPARC names. The apps judge all else in the file, and any damage."""

from __future__ import annotations

import ast
import math
import os
from typing import BinaryIO

from .star import find_stack

_MOST_HEADER_BYTES = 1 << 20


def stacks_of(path: str) -> list[str]:
    first_rows: dict[bytes, int] = {}
    with open(path, "rb") as file:
        try:
            start, end, size = _read_layout(file)
        except (ValueError, SyntaxError, TypeError, LookupError):
            return []
        for row, record in enumerate(iter(lambda: file.read(size), b""), 1):
            if len(record) == size:
                first_rows.setdefault(record[start:end].partition(b"\0")[0].removeprefix(b">"), row)
    return [find_stack(os.fsdecode(stack), path, f"particle {row}") for stack, row in first_rows.items()]


def _read_layout(file: BinaryIO) -> tuple[int, int, int]:
    """Reads NumPy's header, and returns where a record's path starts and ends, and the record's size."""
    version = file.read(8)[6]
    length = int.from_bytes(file.read(2 if version == 1 else 4), "little")
    header = ast.literal_eval(file.read(min(length, _MOST_HEADER_BYTES)).decode())
    places, size = {}, 0
    for label, kind, *shape in header["descr"]:
        start = size
        size += int(kind[2:]) * (4 if kind[1] == "U" else 1) * math.prod(*shape or [()])
        places[label] = start, size
    return *places["blob/path"], size
