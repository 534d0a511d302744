"""The hidden file that says whose results a folder has, and what each file held when it was written.

The command line reads and writes the same file, and cli/results/record.hpp describes it.
"""

from __future__ import annotations

import base64
import hashlib
import json
import math
import os
import stat
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .._errors import BadInput
from .._net.session import encoded
from .._records import JobStatus, Json
from .file import holds_part, size_of
from .names import why_unstorable

NAME = ".fetched-by-traygrid"
TOP = -1  # Stands for packs.csv, or an app's outputs, and comes after all packs.
_FORMAT = 1


def job_line(status: JobStatus, grid: str) -> Json:
    submitted_at = f"{status.submitted_at:%Y-%m-%dT%H:%M:%SZ}"
    return {
        "format": _FORMAT,
        "job": status.id,
        "name": status.name,
        "submitted_at": submitted_at,
        "grid": grid,
    }


def is_of_job(record: Path, job: Json) -> bool:
    """Each grid and each local run counts its jobs from 1. An invite without a pin names no grid."""
    with suppress(OSError, ValueError, KeyError, TypeError), record.open("rb") as lines:
        earlier = json.loads(lines.readline())
        same_grid = earlier["grid"] == job["grid"] or "" in (earlier["grid"], job["grid"])
        return same_grid and earlier | {"grid": ""} == job | {"grid": ""}
    return False


def number_in(record: Path, member: str) -> int:
    """A member of the job's line, or 0 if that cannot be read."""
    with suppress(OSError, ValueError, KeyError, TypeError), record.open("rb") as lines:
        return int(json.loads(lines.readline())[member])
    return 0


def require_known_format(record: Path) -> None:
    if number_in(record, "format") > _FORMAT:
        raise BadInput(
            f"{record.parent} was fetched by a later version of Traygrid: upgrade, or choose another folder"
        )


def recorded(entry: Json) -> Json:
    """Each part has a hash, unless the file is from a share, which goes by its size and time."""
    if entry.get("path"):
        return {
            "name": entry["name"],
            "parts": [{"size": size_of(entry)}],
            "modified_at": entry["modified_at"],
        }

    def hash_of(part: Json) -> str:
        return part.get("sha256") or hashlib.sha256(base64.b64decode(part.get("data", ""))).hexdigest()

    parts = [{"sha256": hash_of(part), "size": part["size"]} for part in entry.get("parts", [])]
    return {"name": entry["name"], "parts": parts, "modified_at": 0}


def is_at(file: Json, path: Path) -> bool:
    """Whether `path` is a plain file with the recorded contents."""
    with suppress(OSError):
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size != size_of(file):
            return False
        if not all(part.get("sha256") for part in file["parts"]):
            return bool(status.st_mtime_ns // 10**9 == file["modified_at"])
        with path.open("rb") as content:
            return all(holds_part(content, part) for part in file["parts"])
    return False


def _place_of(pack: int) -> float:
    return math.inf if pack == TOP else pack


def _pack_in(line: bytes) -> Json | None:
    """Nothing for the job's line, and for a damaged one, whose files then count as the user's."""
    with suppress(ValueError, KeyError, TypeError):
        pack: Json = json.loads(line)
        if isinstance(pack["pack"], int) and not any(
            why_unstorable(file["name"]) or size_of(file) < 0 for file in pack["files"]
        ):
            return pack
    return None


def packs_in(record: Path) -> Generator[Json, None, None]:
    if record.exists():
        with record.open("rb") as lines:
            yield from filter(None, map(_pack_in, lines))


class Update:
    """Writes the record of a fetch to `draft`. The packs that the fetch passes over keep their old lines."""

    def __init__(self, record: Path, draft: BinaryIO, job: Json) -> None:
        self._old = packs_in(record)
        self._ahead = next(self._old, None)
        self._draft = draft
        self.add(job)

    def take_old(self, pack: int) -> list[Json]:
        """The files that the old record has for this pack. Packs are asked for in the record's order."""
        while self._ahead and _place_of(self._ahead["pack"]) <= _place_of(pack):
            old, self._ahead = self._ahead, next(self._old, None)
            if old["pack"] == pack:
                return list(old["files"])
            self.add(old)
        return []

    def add(self, line: Json) -> None:
        self._draft.write(encoded(line) + b"\n")
        self._draft.flush()

    def close(self) -> None:
        self._old.close()


def commit(record: Path, draft: Path) -> None:
    """Completes a draft, which may be absent or a killed fetch's, and puts it in the record's place."""
    if not draft.exists():
        return
    with draft.open("r+b") as lines:
        last_line, size = b"", 0
        for line in lines:
            if line.endswith(b"\n"):
                last_line, size = line, size + len(line)
        lines.seek(size)
        lines.truncate()
        last = _pack_in(last_line)
        if last and last["pack"] != TOP:
            rest = (pack for pack in packs_in(record) if _place_of(pack["pack"]) > last["pack"])
            lines.writelines(encoded(pack) + b"\n" for pack in rest)
    if last:
        os.replace(draft, record)
    else:
        draft.unlink()
