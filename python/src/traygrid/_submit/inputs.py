"""Local files, under the names that a pack finds them by."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from .._errors import BadInput
from .hashing import modified_us_of

_MAX_PACK_FILES = 100_000


@dataclass(frozen=True)
class Input:
    name: str  # Relative, with "/" between folders. An empty folder has "/" at its end, and no path.
    path: str = ""  # Absolute, and without links.
    is_executable: bool = False
    modified_us: int = 0


def full_path(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def is_on_grid(path: str) -> bool:
    """Whether it names results of another job, as job:12/map.mrc does."""
    return re.match(r"job:[0-9]+(/|$)", path) is not None


def leads_elsewhere(path: str) -> bool:
    """Whether the path of an input, as it was given, may not find it in the pack's folder."""
    return bool(PurePath(path).anchor) or ".." in PurePath(path).parts


def name_in_pack(path: str, folder: str = "") -> PurePath:
    """Keeps a relative path. One that is absolute or leads upwards gives only its last part."""
    name = PurePath(os.path.normpath(path))
    if name.anchor or name.parts[:1] == ("..",):
        return PurePath(os.path.basename(os.path.abspath(os.path.join(folder, path))))
    return name


def walk(path: str, name: PurePath) -> Iterator[tuple[str, Input]]:
    """A file, or all that is in a folder, each with the path that led to it. Links are followed."""
    try:
        status = os.stat(path)
        mode = status.st_mode
        entries = sorted(os.listdir(path)) if stat.S_ISDIR(mode) else []
    except (OSError, ValueError) as error:
        advice = "; for a pattern, give the result of glob.glob" if "*" in path else ""
        raise BadInput(f"input '{path}': {getattr(error, 'strerror', error)}{advice}") from None
    if stat.S_ISREG(mode):
        yield (
            path,
            Input(name.as_posix(), os.path.realpath(path), bool(mode & stat.S_IXUSR), modified_us_of(status)),
        )
    elif not stat.S_ISDIR(mode):
        raise BadInput(f"input '{path}' is neither a plain file nor a folder")
    elif not entries and name.parts:
        yield path, Input(f"{name.as_posix()}/", modified_us=modified_us_of(status))
    for entry in entries:
        yield from walk(os.path.join(path, entry), name / entry)


class InputSet:
    """The files of one working folder. `common` are those that it has already."""

    def __init__(self, common: InputSet | None = None) -> None:
        self._common: dict[str, Input] = common.by_name if common else {}
        self.by_name: dict[str, Input] = {}

    def add_path(self, path: str, folder: str = "") -> None:
        """A relative path starts in `folder`."""
        if not path:
            raise BadInput("an input's path is empty")
        for _, file in walk(os.path.join(folder, path), name_in_pack(path, folder)):
            self.add(file)

    def add(self, file: Input) -> None:
        other = self._common.get(file.name) or self.by_name.setdefault(file.name, file)
        if other.path != file.path:
            raise BadInput(f"{other.path} and {file.path} would both be '{file.name}' in the pack's folder")
        if len(self.by_name) > _MAX_PACK_FILES:
            raise BadInput(f"a pack may have {_MAX_PACK_FILES} input files at most: send an archive")

    def listed(self) -> list[Input]:
        return [self.by_name[name] for name in sorted(self.by_name)]
