"""Where a job's results lie in a fetched folder, as common/results/pack_files.cpp has it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import count

from .._records import Json
from .pack import STREAMS, stream_entry

# Takes the path of a file or folder for good. False if it is taken, or one that the disk cannot tell from it.
Claim = Callable[[str], bool]

_NOT_PLAIN = re.compile(r"[\x00-\x1f\x7f]|(^|/)\.{0,2}/|(^|/)\.{1,2}$|^$")
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"\\|?*]|[. ](/|$)|(^|/)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *([./]|$)',
    re.IGNORECASE,
)
_LONGEST_STEM_BYTES = 230


def why_unstorable(name: str) -> str | None:
    """No name from the master may lead out of the folder, or to one of Windows' devices."""
    if _NOT_PLAIN.search(name):
        return f"the master names a file {name!r}, which is no plain relative path"
    if os.name != "posix" and _NOT_ON_WINDOWS.search(name):
        return f"Windows cannot store a file as {name!r}: rename it, or use Linux"
    return None


def folders_of(name: str) -> list[str]:
    """The outermost first. An empty folder, whose name ends in a slash, is among its own."""
    steps = name.split("/")
    return ["/".join(steps[:depth]) for depth in range(1, len(steps))]


def with_distinct_names(entries: list[Json], claim: Claim) -> list[Json]:
    """Adds ".collected" to what cannot be claimed. Within one depth, all own names are claimed first."""
    by_depth: dict[int, dict[str, None]] = {}
    for entry in entries:
        name = entry["name"].removesuffix("/")
        for depth, path in enumerate([*folders_of(name), name]):
            by_depth.setdefault(depth, {})[path] = None
    placed: dict[str, str] = {}
    numbers = count(2)

    def split(path: str) -> tuple[str, str]:
        folder, _, name = path.rpartition("/")
        return folder and f"{placed[folder]}/", name

    for paths in by_depth.values():
        placed |= {path: "".join(split(path)) for path in paths}
        for path in [path for path in paths if not claim(placed[path])]:
            folder, name = split(path)
            stem = name.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
            placed[path] = plain = f"{folder}{stem}.collected"
            while not claim(placed[path]):
                placed[path] = f"{plain}-{next(numbers)}"
    return [
        entry | {"name": placed[entry["name"].removesuffix("/")] + "/" * entry["name"].endswith("/")}
        for entry in entries
    ]


def _claims_by_spelling() -> Claim:
    taken: set[str] = set()

    def claim(path: str) -> bool:
        is_free = path not in taken
        taken.add(path)
        return is_free

    return claim


def files_of(pack: Json, collected: list[Json], claim: Claim | None) -> list[Json]:
    """The streams keep their names. Without `claim`, the disk tells all names apart."""
    if any(claim or entry["name"].startswith(STREAMS) for entry in collected):
        claim = claim or _claims_by_spelling()
        for stream in STREAMS:
            claim(stream)
        collected = with_distinct_names(collected, claim)
    entries = [stream_entry(pack, stream) for stream in STREAMS] + collected
    return [entry | {"name": f"{pack['index']:d}/{entry['name']}"} for entry in entries]
