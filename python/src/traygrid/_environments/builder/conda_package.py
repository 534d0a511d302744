"""Copies a conda package into an archive.

It never lies unpacked on this machine, whose disk may know neither Linux's links and permissions nor case.
"""

from __future__ import annotations

import json
import re
import shlex
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import zstandard

from .tree import Tree

_DESCRIPTIONS = ("info/paths.json", "info/has_prefix", "info/link.json")
_OLD_PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
_METADATA = re.compile(r"(?:^|/)site-packages/[^/]+\.(?:dist-info/METADATA|egg-info(?:/PKG-INFO)?)$")


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    path: Path
    is_noarch_python: bool
    site_packages: str | None  # Python's own package may say where that is.

    def python_metadata(self) -> list[bytes]:
        """That of each distribution in it, as pip would see it."""
        listed = next(
            (file.read() for entry, file in self._entries() if entry.name == "info/files" and file), None
        )
        if listed is not None and b"-info" not in listed:
            return []
        return [file.read() for entry, file in self._entries() if file and _METADATA.search(entry.name)]

    def add_to(self, tree: Tree, *, with_modules: bool) -> None:
        info = {}
        for entry, file in self._entries():
            name = self._place_of(entry.name, tree)
            is_module = name.lower().startswith(tree.site_packages.lower())
            if entry.name in _DESCRIPTIONS and file:
                info[entry.name] = file.read().decode()
            elif entry.name.partition("/")[0] == "info" or (is_module and not with_modules):
                continue
            elif file:
                tree.add_file(
                    name, file, entry.size, is_program=bool(entry.mode & 0o100), time=int(entry.mtime)
                )
            elif entry.issym():
                tree.add_symbolic_link(name, entry.linkname)
            elif entry.islnk():
                tree.add_hard_link(name, self._place_of(entry.linkname, tree))
        for name, placeholder, mode in _placeholders(info):
            tree.note_placeholder(self._place_of(name, tree), placeholder, mode)
        if self.is_noarch_python:
            for entry_point in (
                json.loads(info.get("info/link.json", "{}")).get("noarch", {}).get("entry_points", [])
            ):
                command, _, function = entry_point.partition("=")
                tree.add_entry_point(command.strip(), function)

    def _place_of(self, name: str, tree: Tree) -> str:
        top, _, rest = name.removeprefix("./").partition("/")
        moved = {"site-packages": tree.site_packages, "python-scripts": tree.scripts}
        return f"{moved[top]}/{rest}" if self.is_noarch_python and top in moved else name.removeprefix("./")

    def _entries(self) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
        for tar in self._tars():
            for entry in tar:
                yield entry, tar.extractfile(entry) if entry.isfile() else None

    def _tars(self) -> Iterator[tarfile.TarFile]:
        if self.path.suffix != ".conda":
            with tarfile.open(self.path, "r:bz2") as tar:
                yield tar
            return
        with zipfile.ZipFile(self.path) as outer:
            for name in sorted(name for name in outer.namelist() if name.endswith(".tar.zst")):
                stream = zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader(outer.open(name))
                with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
                    yield tar


def _placeholders(info: dict[str, str]) -> list[tuple[str, str, str]]:
    """The files that name the place where the package was built: each with that place, and its mode."""
    if "info/paths.json" in info:
        paths = [
            each for each in json.loads(info["info/paths.json"])["paths"] if each.get("prefix_placeholder")
        ]
        return [(each["_path"], each["prefix_placeholder"], each.get("file_mode", "text")) for each in paths]
    rows = [shlex.split(line, posix=False) for line in info.get("info/has_prefix", "").splitlines() if line]
    return [(row[2], row[0], row[1]) if len(row) == 3 else (row[0], _OLD_PLACEHOLDER, "text") for row in rows]
