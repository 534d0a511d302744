"""Cuts local files into blobs, as the command line does, and shares its cache of what large files hold."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._console import Progress
from .._errors import BadInput
from .._net.access import user_folder
from .._parallel import for_each
from .._records import Json
from .writers import file_systems, has_no_writers, times_show_new_writers

BLOB_BYTES = 16 << 20
_LEAST_CACHED_BYTES = 1 << 20
_THREADS = 4
_FARTHEST_US = 9 * 10**15


@dataclass(frozen=True)
class Stamp:
    text: str  # Changes whenever the file does, unless that is through a mapping.
    device: int
    size: int
    modified_at: int
    modified_us: int
    is_settled: bool  # False while another change could fall into the same tick of the file system's clock.

    @staticmethod
    def of(path: str) -> Stamp:
        try:
            status = os.stat(path)
        except OSError as error:
            raise BadInput(f"input '{path}': {error.strerror}") from None
        seconds, nanoseconds = divmod(status.st_mtime_ns, 10**9)
        text = f"{status.st_ino}:{status.st_size}:{seconds}.{nanoseconds}:{status.st_ctime_ns}"
        tick_s = 0.02 if status.st_ctime_ns % 10**9 else 2
        is_settled = time.time() > max(status.st_ctime, seconds) + tick_s
        return Stamp(text, status.st_dev, status.st_size, seconds, modified_us_of(status), is_settled)


def read_range(path: str, offset: int, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            content = file.read(size)
    except OSError as error:
        raise BadInput(f"input '{path}': {error.strerror}") from None
    if len(content) < size:
        raise BadInput(f"{path} became shorter while it was being read: submit again when it is complete")
    return content


def part_of(content: bytes | memoryview) -> Json:
    return {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def modified_us_of(status: os.stat_result) -> int:
    """0 would stand for an unknown time. Every JSON reader holds the result exactly."""
    return max(-_FARTHEST_US, min(status.st_mtime_ns // 1000, _FARTHEST_US)) or 1


def hash_files(stamps: Mapping[str, Stamp], progress: Progress) -> dict[str, list[Json]]:
    """The parts of each file, all of the version that has this stamp.

    A file whose stamp might not show a change is read twice, and what it holds is not cached.
    """
    kinds = file_systems()

    def is_quiet(path: str) -> bool:
        return stamps[path].is_settled and has_no_writers(path, kinds.get(stamps[path].device))

    def read(paths: list[str]) -> dict[str, list[Json]]:
        offsets = {path: range(0, stamps[path].size, BLOB_BYTES) for path in paths}
        advance = progress.counter(sum(stamps[path].size for path in paths))
        found: dict[tuple[str, int], Json] = {}

        def hash_piece(piece: tuple[str, int]) -> None:
            path, offset = piece
            found[piece] = part_of(read_range(path, offset, min(BLOB_BYTES, stamps[path].size - offset)))
            advance(found[piece]["size"])

        for_each([(path, offset) for path in paths for offset in offsets[path]], hash_piece, _THREADS)
        return {path: [found[path, offset] for offset in offsets[path]] for path in paths}

    parts = {path: _recall(path, stamp) for path, stamp in stamps.items()}
    unknown = [path for path in stamps if not parts[path]]
    quiet = set(filter(is_quiet, unknown))
    parts |= read(unknown)
    quiet = set(filter(is_quiet, quiet))
    again = read([path for path in unknown if path not in quiet])
    for path in unknown:
        if again.get(path, parts[path]) != parts[path] or Stamp.of(path).text != stamps[path].text:
            raise BadInput(f"{path} is still being written: submit again when it is complete")
        if path in quiet and times_show_new_writers(kinds.get(stamps[path].device)):
            _remember(path, stamps[path], parts[path])
    return parts


def _cache_file(path: str) -> Path:
    name = hashlib.sha256(os.fsencode(path)).hexdigest()
    return user_folder("XDG_CACHE_HOME", ".cache") / "hashes-1" / name


# The cache only saves time, so whatever goes wrong with it counts as a miss.
def _recall(path: str, stamp: Stamp) -> list[Json]:
    if stamp.size >= _LEAST_CACHED_BYTES:
        with suppress(OSError, ValueError, KeyError, TypeError):
            cached = json.loads(_cache_file(path).read_bytes())
            if cached["had_no_writers"] and cached["stamp"] == stamp.text:
                return [{"sha256": part["sha256"], "size": part["size"]} for part in cached["parts"]]
    return []


def _remember(path: str, stamp: Stamp, parts: list[Json]) -> None:
    if stamp.size >= _LEAST_CACHED_BYTES:
        with suppress(OSError):
            _cache_file(path).parent.mkdir(parents=True, exist_ok=True)
            _cache_file(path).write_text(
                json.dumps({"stamp": stamp.text, "parts": parts, "had_no_writers": True})
            )
