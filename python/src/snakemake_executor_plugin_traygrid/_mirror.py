"""Where this machine's files lie in a pack.

The pack's folder `files` stands for the root, so relative paths hold as they are, also those with "..".
Absolute paths are rewritten to begin with a link to that folder, which the pack makes in its /tmp.
"""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Iterable
from copy import copy
from pathlib import PurePath
from typing import Any

from snakemake.iocontainers import Namedlist

ROOT = "files"
_OF_THE_MACHINE = ("/dev", "/proc", "/sys")
# Beside a rule's own file, these folders have the worker's programs.
_SYSTEM_FOLDER = re.compile(r"/|/opt|/(usr|s?bin|lib\w*|etc)(/.*)?")
_PATH_BEGINS = r"(?:(?<![\w./~*)}-])|(?<=\s-\w)|(?<=file://))"


def lies_within(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(f"{folder.rstrip('/')}/") for folder in folders)


class Mirror:
    """`homes` are the workflow's folders, `files` are as its rules spell them, and `shares` stay in place."""

    def __init__(self, workdir: str, homes: list[str], files: list[str], shares: list[str]) -> None:
        self.workdir = workdir
        self.homes = [home for home in dict.fromkeys([workdir, *homes]) if home != "/"]
        self.link = f"/tmp/traygrid-{secrets.token_hex(6)}"
        self.needs_link = False
        self.declared = set(map(self.full, files))
        self._in_place = [*_OF_THE_MACHINE, *map(self.full, shares)]
        places = set(self.homes)
        for file in files:
            if os.path.isabs(file) and self.travels(file) and not lies_within(file, self.homes):
                folder = os.path.dirname(file)
                places.add(file if _SYSTEM_FOLDER.fullmatch(folder) else folder)
        staying = [share for share in self._in_place if not any(lies_within(h, [share]) for h in self.homes)]
        self._place = re.compile(
            rf"(?=/){_PATH_BEGINS}(?!{_any_of([self.link, *staying])}){_any_of(places or [self.link])}"
        )

    def full(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.workdir, path))

    def name(self, path: str) -> str:
        """Within the pack's folder."""
        return ROOT + self.full(path).rstrip("/")

    def travels(self, path: str) -> bool:
        return not lies_within(path, self._in_place) or lies_within(path, self.homes)

    def linked(self, path: str) -> str:
        """An absolute path that leads to the copy."""
        self.needs_link = True
        return self.link + self.full(path)

    def moved(self, value: Any) -> Any:
        """Rewrites the absolute paths in a text, or in all the texts of a container. Twice is as once."""
        if isinstance(value, str):
            text, count = self._place.subn(lambda place: self.link + place[0], value)
            self.needs_link |= count > 0
            return str(text)
        if isinstance(value, PurePath):
            return type(value)(self.moved(str(value)))
        if isinstance(value, Namedlist):
            return type(value)(toclone=value, custom_map=self.moved)
        if isinstance(value, dict):
            changed = copy(value)
            changed.update({key: self.moved(item) for key, item in value.items()})
            return changed
        return type(value)(map(self.moved, value)) if type(value) in (list, tuple, set) else value


def _any_of(paths: Iterable[str]) -> str:
    return rf"(?:{'|'.join(map(re.escape, paths))})(?![\w.-])"
