"""The folder replaced-N, to which files move that stand in the way of a job's results."""

from __future__ import annotations

import os
import shutil
import stat
from itertools import count
from pathlib import Path

from .._console import say
from .names import folders_of

_JUNCTION = 0xA0000003  # Windows' other kind of link.


def is_plain_folder(path: str | Path) -> bool:
    """False for a link to one."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION


def _obstacle_to(folder: Path, name: str) -> str | None:
    """The first of the folders of `name` that is in fact a file or a link."""
    for step in folders_of(name):
        if not is_plain_folder(path := os.path.join(folder, step)):
            return step if os.path.lexists(path) else None
    return None


def has_entry(folder: Path, name: str) -> bool:
    """Whether `folder` has a file, folder or link of this name, with no link on the way to it."""
    return os.path.lexists(os.path.join(folder, name)) and not _obstacle_to(folder, name)


class Replaced:
    """It is made when it is first needed. With `overwrite`, files are deleted instead."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder = folder
        self._overwrite = overwrite
        self._made: list[Path] = []  # There is a second only if one name had to be taken twice.
        self.has_taken = False

    def take(self, name: str) -> None:
        """Takes a file, a link or a whole folder away. It keeps its relative path."""
        path = self._folder / name
        if not self._overwrite:
            target = self._folder_for(name) / name
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
        elif is_plain_folder(path):
            shutil.rmtree(path)
        else:
            path.unlink()
        self.has_taken = True

    def clear_way_to(self, name: str) -> None:
        """A link would lead the results elsewhere, or two of them to one place."""
        if obstacle := _obstacle_to(self._folder, name):
            self.take(obstacle)

    def report(self) -> None:
        if self._overwrite and self.has_taken:
            say(f"Deleted what was in the way in {self._folder}")
        for made in self._made:
            say(f"Moved what was in the way to {made}")

    def _folder_for(self, name: str) -> Path:
        if not self._made or os.path.lexists(self._made[-1] / name) or _obstacle_to(self._made[-1], name):
            paths = (self._folder / f"replaced-{number}" for number in count(1))
            self._made.append(next(path for path in paths if not os.path.lexists(path)))
            self._made[-1].mkdir()
        return self._made[-1]
