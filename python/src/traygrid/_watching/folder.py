"""A watched folder: which files and scans are in it, and whether each is complete."""

from __future__ import annotations

import glob
import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from .._console import say
from .._errors import BadInput
from .._submit.hashing import Stamp
from .._submit.writers import file_systems, writers_of
from .subject import Subject

# How long something must stay as it is, unless `settle` says.
_QUIET_WHEN_MARKED_S = 1
_QUIET_OF_FILE_S = 5
_QUIET_OF_SCAN_S = 10
_QUIET_OF_UNKNOWN_WRITERS_S = 30
_LONGEST_QUIET_S = 120
_QUIET_PER_PAUSE = 3
_LOOKS_PER_AGE = 10  # A scan's files are looked at again once this part of its age has passed.
_COMPANIONS_KEPT_S = 3600

_TEMPORARY_ENDINGS = tuple(
    f".{ending}" for ending in "part partial filepart crdownload download opdownload aria2 tmp temp".split()
)
_RSYNCS_DRAFT = re.compile(r"/\.[^/]+\.[^/]{6}$|/\.~tmp~/")
_LITTER = re.compile(r"\.DS_Store|Thumbs\.db|desktop\.ini|lost\+found|\._.*|~\$.*|.*~")


class Waits(Exception):
    """Something is not taken yet. Without a reason, it only has to stay as it is for a little longer."""


def digest(lines: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def _is_temporary(name: str) -> bool:
    return name.lower().endswith(_TEMPORARY_ENDINGS)


def _raise(error: OSError) -> None:
    raise error


class Snapshot:
    """What a file, or a folder with all that is in it, is like just now. Raises OSError or `BadInput`."""

    def __init__(self, path: Path) -> None:
        is_folder = path.is_dir()
        found = [] if is_folder else [path]
        for folder, _, names in os.walk(path, onerror=_raise, followlinks=True) if is_folder else ():
            found += [Path(folder, name) for name in names if not _LITTER.fullmatch(name)]
        self.files = dict(
            sorted((file.relative_to(path).as_posix(), file) for file in found if file.is_file())
        )
        self.stamps = {name: Stamp.of(str(file)) for name, file in self.files.items()}
        texts = [(name, stamp.text) for name, stamp in self.stamps.items()]
        self.stamp = digest(f"{name}\n{text}\n" for name, text in texts)
        self.identity = digest(f"{name}\n{text.rpartition(':')[0]}\n" for name, text in texts)
        has_bytes = any(stamp.size for stamp in self.stamps.values())
        self.usual_quiet_s = _QUIET_OF_FILE_S if has_bytes and not is_folder else _QUIET_OF_SCAN_S

    def writers(self) -> dict[str, Path]:
        """For each answer of `writers_of`, a file that has it."""
        kinds = file_systems()
        return {
            writers_of(str(file), kinds.get(file.parent.stat().st_dev)): file for file in self.files.values()
        }


@dataclass
class Sighting:
    """What has been seen of one file or scan over time, by this machine's clock."""

    stamp: str = ""
    identity: str = ""
    changed_at: float = field(default_factory=time.monotonic)
    looked_at: float = 0
    longest_pause_s: float = 0
    own_stamp: str = ""  # For a folder, without its files.

    def stretched(self, usual_s: float) -> float:
        """A writer that has paused once is given more time."""
        return min(max(_QUIET_PER_PAUSE * self.longest_pause_s, usual_s), _LONGEST_QUIET_S)

    def note(self, snapshot: Snapshot) -> None:
        pause_s, self.looked_at = self.looked_at - self.changed_at, time.monotonic()
        if snapshot.stamp != self.stamp:
            was_complete = pause_s >= self.stretched(snapshot.usual_quiet_s)
            self.longest_pause_s = 0 if was_complete else max(self.longest_pause_s, pause_s)
            self.stamp, self.identity, self.changed_at = snapshot.stamp, snapshot.identity, self.looked_at


class Folder:
    """Nothing within `out` counts."""

    def __init__(
        self, path: Path, patterns: list[str], out: Path | None, settle_s: float | None, marker: str | None
    ) -> None:
        if not path.is_dir():
            raise BadInput(f"{path} is no folder; the one to watch comes first")
        self.path = path.resolve()
        self._out = out and out.resolve()
        if self._out == self.path:
            raise BadInput("results would collide with their files: give out a folder within or beside it")
        if marker is not None and not Subject(self.path, "any").start_of(marker):
            raise BadInput("wait_for must begin with {file} or {stem}, as in '{file}.done'")
        for pattern in patterns:
            if pattern.startswith("/") or ".." in (parts := PurePosixPath(pattern).parts) or not parts:
                raise BadInput(f"match='{pattern}': a pattern names files within the folder, as '*.h5' does")
        self._patterns = patterns or ["*"]
        self._settle_s = settle_s
        self._marker = marker
        self._companions: dict[Path, Sighting] = {}
        self._has_warned_of_writers = False
        self.sightings: dict[str, Sighting] = {}

    def _counts(self, path: Path, pattern: str) -> bool:
        parts = path.relative_to(self.path).parts
        if not parts or any(map(_LITTER.fullmatch, parts)):
            return False
        if any(map(_is_temporary, parts)) and not _is_temporary(pattern):
            return False
        out = self._out
        if out and out.is_relative_to(self.path) and (path.is_relative_to(out) or out.is_relative_to(path)):
            return False
        # Under **, a folder would stand in for the files that are meant.
        return path.is_file() or (path.is_dir() and (pattern.endswith("/") or "**" not in pattern.split("/")))

    def _marker_of(self, name: str) -> Path:
        return Path(Subject(self.path, name).local_path(self._marker or ""))

    def look(self) -> None:
        """Brings `sightings` up to date. Raises OSError if the folder cannot be listed."""
        os.scandir(self.path).close()
        names = {
            path.relative_to(self.path).as_posix()
            for pattern in self._patterns
            for path in map(
                Path, glob.iglob(os.path.join(glob.escape(str(self.path)), pattern), recursive=True)
            )
            if self._counts(path, pattern)
        }
        markers = set(map(self._marker_of, names)) if self._marker else set()
        self.sightings = {
            name: self.sightings.get(name) or Sighting()
            for name in sorted(names)
            if self.path / name not in markers
        }
        now = time.monotonic()
        self._companions = {
            k: v for k, v in self._companions.items() if now - v.looked_at < _COMPANIONS_KEPT_S
        }
        for name, sighting in self.sightings.items():
            with suppress(OSError, BadInput):  # Judging it will say why.
                own_stamp = Stamp.of(str(self.path / name)).text
                is_fresh = now - sighting.looked_at < (now - sighting.changed_at) / _LOOKS_PER_AGE
                if own_stamp != sighting.own_stamp or not is_fresh:
                    sighting.own_stamp = own_stamp
                    sighting.note(Snapshot(self.path / name))

    def require_complete(self, name: str) -> None:
        """This and the next two raise `Waits`."""
        if self._marker and not (marker := self._marker_of(name)).exists():
            raise Waits(f"{os.path.relpath(marker, self.path)} is not there yet")
        self._judge(self.path / name, self.sightings[name])

    def require_companions(self, subject: Subject, inputs: Iterable[Path]) -> None:
        own = subject.path.resolve()
        files = [file for file in inputs if file.is_relative_to(self.path) and not file.is_relative_to(own)]
        for file in files:
            self._companions.setdefault(file, Sighting()).note(Snapshot(file))
        for file in files:
            try:
                self._judge(file, self._companions[file])
            except Waits as waits:
                raise Waits(str(waits) and f"it needs {file}, and {waits}") from None

    def require_unchanged(self, name: str) -> None:
        if name in self.sightings:
            snapshot = Snapshot(self.path / name)
            if snapshot.stamp != self.sightings[name].stamp or "some" in snapshot.writers():
                raise Waits

    def _judge(self, path: Path, sighting: Sighting) -> None:
        def require_quiet(usual_s: float) -> None:
            needed_s = _QUIET_WHEN_MARKED_S if self._marker else sighting.stretched(usual_s)
            if time.monotonic() - sighting.changed_at < (
                needed_s if self._settle_s is None else self._settle_s
            ):
                raise Waits

        require_quiet(_QUIET_OF_FILE_S)
        sighting.note(snapshot := Snapshot(path))
        if not snapshot.files:
            raise Waits("it is an empty folder")
        for name, file in snapshot.files.items():
            if _is_temporary(name) or _RSYNCS_DRAFT.search(f"/{name}"):
                raise Waits(f"it holds {file.name}")
        for ending in _TEMPORARY_ENDINGS:
            if os.path.exists(f"{path}{ending}"):
                raise Waits(f"{path.name}{ending} lies beside it")
        require_quiet(snapshot.usual_quiet_s)
        writers = snapshot.writers()
        if "some" in writers:
            raise Waits(f"a program has {writers['some'].name} open for writing")
        if "unknown" in writers:
            if self._settle_s is None and not self._marker and not self._has_warned_of_writers:
                self._has_warned_of_writers = True
                say(
                    f"The system does not tell who has {path} open, so such files must stay unchanged for "
                    f"{_QUIET_OF_UNKNOWN_WRITERS_S} s; see settle and wait_for"
                )
            require_quiet(_QUIET_OF_UNKNOWN_WRITERS_S)
