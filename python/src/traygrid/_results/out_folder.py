"""A folder that a job's results are fetched to. It follows the rules of cli/results/out_folder.hpp."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from .._console import say
from .._records import Json
from . import record
from .file import set_attributes
from .names import Claim, folders_of
from .replaced import Replaced, has_entry, is_plain_folder
from .unrecorded import unrecorded_outputs, unrecorded_packs

_WORK, _LOCK, _RECORD_DRAFT = ".traygrid-fetch", "lock", "record"


def _try_lock(lock: BinaryIO) -> bool:
    """Some file servers have no locks, which counts as success."""
    try:
        if sys.platform == "win32":
            import msvcrt

            lock.seek(1 << 62)  # Where the command line has its lock.
            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, (BlockingIOError, PermissionError))
    return True


@contextmanager
def _locked(work: Path) -> Iterator[None]:
    """The fetch before removes the lock, and its folder, as it ends."""
    if work.is_symlink():
        work.unlink()
    for tries in count():
        work.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            held.callback(_quietly, work.rmdir)
            try:
                lock = held.enter_context((work / _LOCK).open("wb"))
            except FileNotFoundError:
                continue
            if _try_lock(lock) and (work / _LOCK).exists():
                held.callback(_quietly, (work / _LOCK).unlink)
                if sys.platform == "win32":  # There, an open file cannot be removed.
                    held.callback(lock.close)
                yield
                return
        if tries == 0:
            say(f"Waiting for another fetch to {work.parent}")
        time.sleep(0.1)


def _quietly(action: Callable[[], object]) -> None:
    with suppress(OSError):
        action()


def _confuses_names(work: Path) -> bool:
    """Whether the file system ignores case, or the way in which an accent is encoded."""
    _quietly((work / "\u00e9").mkdir)
    confuses = os.path.exists(work / _LOCK.upper()) or os.path.exists(work / "e\u0301")
    _quietly((work / "\u00e9").rmdir)
    return confuses


@contextmanager
def out_folder(folder: Path, overwrite: bool) -> Iterator[OutFolder]:
    """Waits for any other fetch to the folder. Ends by completing the record, and saying what was moved."""
    replaced = Replaced(folder, overwrite)
    with _locked(folder / _WORK), ExitStack() as at_end:
        record.require_known_format(folder / record.NAME)
        record.commit(folder / record.NAME, folder / _WORK / _RECORD_DRAFT)
        at_end.callback(replaced.report)
        yield OutFolder(folder, replaced, at_end)


class OutFolder:
    def __init__(self, folder: Path, replaced: Replaced, at_end: ExitStack) -> None:
        self._folder = folder
        self._work = folder / _WORK
        self._record = folder / record.NAME
        self._replaced = replaced
        self._at_end = at_end
        self._confuses_names = _confuses_names(self._work)

    def vacate(self, in_use: Iterable[str]) -> None:
        """Takes the results of any job away, but for the files at the paths `in_use`."""
        staying = {
            place for path in map(Path, map(os.path.realpath, in_use)) for place in (path, *path.parents)
        }

        def take(name: str) -> None:
            if has_entry(self._folder, name) and not (staying and (self._folder / name).resolve() in staying):
                self._replaced.take(name.removesuffix("/"))
                self._prune(name)

        for pack in record.packs_in(self._record):
            for file in pack["files"]:
                path = self._folder / file["name"]
                # What the user has put in a folder stays.
                if not os.path.isdir(path) or not os.listdir(path):
                    take(file["name"])
        for name in unrecorded_packs(self._folder):
            take(name)
        if (self._folder / "job.json").resolve() not in staying:
            for name in unrecorded_outputs(self._folder):
                take(name)
        if self._replaced.has_taken and has_entry(self._folder, record.NAME):
            self._replaced.take(record.NAME)
        self._record.unlink(missing_ok=True)

    def begin(self, job: Json, outputs: Sequence[Json], seems_ours: Callable[[], bool]) -> None:
        """Vacates the folder unless its results are of `job`. Without a record, `seems_ours` decides."""
        if not (record.is_of_job(self._record, job) if self._record.exists() else seems_ours()):
            self.vacate(entry["path"] for entry in outputs if entry.get("path"))
        self._at_end.callback(record.commit, self._record, self._work / _RECORD_DRAFT)
        draft = self._at_end.enter_context((self._work / _RECORD_DRAFT).open("wb"))
        self._update = record.Update(self._record, draft, job)
        self._at_end.callback(self._update.close)

    def new_claims(self) -> Claim | None:
        """Only the file system knows which names it takes for the same, so they are tried out there."""
        if not self._confuses_names:
            return None
        names = self._work / "names"
        shutil.rmtree(names, ignore_errors=True)

        def claim(path: str) -> bool:
            with suppress(FileExistsError):
                (names / path).mkdir(parents=True)
                return True
            return False

        return claim

    def make_way(self, pack: int, entries: list[Json]) -> list[Json]:
        """Clears the way for a pack's files, and gives those that are not there yet. Packs come in order."""
        files = {entry["name"]: record.recorded(entry) for entry in entries}
        older = {old["name"]: old for old in self._update.take_old(pack)}
        for name, old in older.items():
            if name not in files and has_entry(self._folder, name):
                if not name.endswith("/"):
                    self._retire(name, old)
                self._prune(name)
        missing = [
            entry
            for entry in entries
            if self._clear_for(entry, files[entry["name"]], older.get(entry["name"]))
        ]
        self._update.add({"pack": pack, "files": list(files.values())})
        return missing

    def draft_of(self, name: str) -> Path:
        """Where a file is until it is whole. A fetch that was cut off may have left parts of it there."""
        return self._work / hashlib.sha256(name.encode()).hexdigest()[:32]

    def remove_drafts(self) -> None:
        for name in set(os.listdir(self._work)) - {_LOCK, _RECORD_DRAFT}:
            (shutil.rmtree if is_plain_folder(self._work / name) else os.unlink)(self._work / name)

    def _clear_for(self, entry: Json, fresh: Json, old: Json | None) -> bool:
        """False if the file is there already."""
        name = entry["name"]
        with suppress(OSError):
            if entry.get("path") and os.path.samefile(entry["path"], self._folder / name):
                return False
        self._replaced.clear_way_to(name)
        if name.endswith("/") or not has_entry(self._folder, name):
            return True
        if record.is_at(fresh, self._folder / name):
            set_attributes(entry, self._folder / name)
            return False
        self._retire(name, old)
        return True

    def _retire(self, name: str, old: Json | None) -> None:
        if old and record.is_at(old, self._folder / name):
            (self._folder / name).unlink()
        else:
            self._replaced.take(name)

    def _prune(self, name: str) -> None:
        """Removes the folders of `name` as far as they are empty."""
        with suppress(OSError):
            for folder in reversed(folders_of(name)):
                with suppress(FileNotFoundError):
                    (self._folder / folder).rmdir()
