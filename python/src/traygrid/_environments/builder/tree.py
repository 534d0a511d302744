"""An environment's files, as they are written into its archive. The same files give the same bytes."""

from __future__ import annotations

import io
import json
import posixpath
import re
import tarfile
from importlib.resources import files
from typing import IO

from ..._errors import BadInput

_TIME = 1_600_000_000
# conda's launcher runs the NAME-script.py beside it, with the environment's Python wherever that lies.
_LAUNCHER = "Scripts/pydoc.exe"
_ACTIVATE = b"""for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
  if [ -e "$script" ]; then . "$script"; fi
done
"""
SHEBANG = b"#!/usr/bin/env python\n"


class Tree:
    """Of two files with one name, the first stays."""

    def __init__(self, tar: tarfile.TarFile, is_windows: bool, site_packages: str) -> None:
        self.site_packages = site_packages
        self.scripts = "Scripts" if is_windows else "bin"
        self._is_windows = is_windows
        self._tar = tar
        self._files: set[str] = set()
        self._spellings: dict[str, str] = {}  # Of each file, link and folder, by what the workers' disks see.
        self._links: dict[str, str] = {}
        self._launcher = b""
        self._commands: dict[str, bytes] = {}
        self._placeholders: dict[str, tuple[str, str]] = {}

    def add_file(
        self, name: str, content: IO[bytes], size: int, *, is_program: bool, time: int = _TIME
    ) -> None:
        """Python trusts the bytecode in a package only while the source keeps its `time`."""
        if entry := self._new_entry(name, tarfile.REGTYPE):
            if entry.name == _LAUNCHER:
                self._launcher = content.read()
                content = io.BytesIO(self._launcher)
            entry.size, entry.mtime, entry.mode = size, time, 0o755 if is_program else 0o644
            self._tar.addfile(entry, content)
            self._files.add(entry.name)

    def add_bytes(self, name: str, content: bytes, *, is_program: bool = False) -> None:
        self.add_file(name, io.BytesIO(content), len(content), is_program=is_program)

    def add_hard_link(self, name: str, target: str) -> None:
        if self._place_of(target) in self._files and (entry := self._new_entry(name, tarfile.LNKTYPE)):
            entry.linkname = self._place_of(target)
            self._tar.addfile(entry)
            self._files.add(entry.name)

    def add_symbolic_link(self, name: str, target: str) -> None:
        place = posixpath.normpath(posixpath.join(posixpath.dirname(self._place_of(name)), target))
        if self._is_windows:
            self._links[name] = place  # It becomes a hard link, once its target is there.
        elif entry := self._new_entry(name, tarfile.SYMTYPE):
            entry.linkname, self._links[entry.name] = target, place
            self._tar.addfile(entry)

    def add_entry_point(self, command: str, function: str) -> None:
        """`function` is like "package.module:main [extra]"."""
        if parts := re.match(r"\s*([\w.]+)\s*:\s*((\w+)[\w.]*)", function):
            source = f"import sys\nfrom {parts[1]} import {parts[3]}\n\n"
            source += f'if __name__ == "__main__":\n    sys.exit({parts[2]}())\n'
            self._commands.setdefault(command, source.encode())

    def note_placeholder(self, name: str, placeholder: str, mode: str) -> None:
        if self._place_of(name) in self._files and (mode == "text" or not self._is_windows):
            self._placeholders.setdefault(self._place_of(name), (placeholder, mode))

    def finish(self) -> None:
        """Adds the commands, with the one that each worker runs once to make the tree its own."""
        self.add_bytes("conda-meta/placeholders", json.dumps(self._placeholders).encode())
        commands = self._commands | {"conda-unpack": (files(__package__) / "conda_unpack.py").read_bytes()}
        if not self._is_windows:
            self.add_bytes("bin/activate", _ACTIVATE)
            for command, source in commands.items():
                self.add_bytes(f"bin/{command}", SHEBANG + source, is_program=True)
            return
        if not self._launcher:
            raise BadInput(f"this Python for Windows has no {_LAUNCHER} to start scripts: use conda-forge's")
        for command, source in commands.items():
            self.add_bytes(f"Scripts/{command}-script.py", source)
            self.add_bytes(f"Scripts/{command}.exe", self._launcher, is_program=True)
        links, self._links = self._links, {}
        for name, target in links.items():
            self.add_hard_link(name, target)

    def _key(self, name: str) -> str:
        return name.lower() if self._is_windows else name

    def _place_of(self, name: str) -> str:
        """Workers write through no link, and those with Windows take only one spelling of a name."""
        place = ""
        for part in name.split("/"):
            place = posixpath.join(self._links.get(place, place), part)
            place = self._spellings.get(self._key(place), place)
        return place

    def _new_entry(self, name: str, kind: bytes) -> tarfile.TarInfo | None:
        entry = tarfile.TarInfo(place := self._place_of(name))
        if self._key(place) in self._spellings:
            return None
        while place.strip("/") and self._key(place) not in self._spellings:
            self._spellings[self._key(place)], place = place, posixpath.dirname(place)
        entry.type, entry.mtime = kind, _TIME
        return entry
