"""The files behind an HDF5 file's external links and virtual datasets. Only h5py can tell."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from typing import Any

from .._errors import BadInput

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_LEAST_USER_BLOCK_BYTES = 512
_MAX_LINKS_IN_A_ROW = 16  # As in the HDF5 library.


def is_hdf5(path: str) -> bool:
    """The signature stands at the start, or after a user block whose size is a power of two."""
    size = os.path.getsize(path)
    offset = 0
    with open(path, "rb") as file:
        while offset < size:
            file.seek(offset)
            if file.read(len(_SIGNATURE)) == _SIGNATURE:
                return True
            offset = max(2 * offset, _LEAST_USER_BLOCK_BYTES)
    return False


def files_of(path: str, is_helped: bool) -> list[str]:
    """A link that leads nowhere is left to the app, which knows whether it matters."""
    try:
        import h5py

        with ExitStack() as open_files:
            search = _Search(h5py, open_files)
            search.visit(path, "/")
            return list(search.files)
    except (ImportError, OSError, KeyError, RuntimeError, ValueError) as error:
        if is_helped:
            return [path]
        remedy = "pip install h5py, or list" if isinstance(error, ImportError) else "list"
        raise BadInput(
            f"cannot tell which files '{path}' links to ({error}): {remedy} them in inputs=; "
            "inputs=[] says that there are none"
        ) from None


class _Search:
    def __init__(self, h5py: Any, open_files: ExitStack) -> None:
        self._h5py = h5py
        self._open_files = open_files
        self._seen: set[object] = set()
        self.files: dict[str, Any] = {}

    def visit(self, path: str, place: str, links: int = 0) -> None:
        """Goes to `place` in a file one step at a time, since any step may be a link."""
        if path not in self.files:
            self.files[path] = self._open_files.enter_context(self._h5py.File(path, "r"))
        node = self.files[path]
        steps = [step for step in place.split("/") if step not in ("", ".")]
        for number, step in enumerate(steps, 1):
            link = node.get(step, getlink=True) if isinstance(node, self._h5py.Group) else None
            if not isinstance(link, self._h5py.HardLink):
                if link is not None and links < _MAX_LINKS_IN_A_ROW:
                    self._follow(path, node, link, steps[number:], links + 1)
                return
            node = node[step]
        if node.id not in self._seen:
            self._seen.add(node.id)
            self._look_into(path, node)

    def _follow(self, path: str, group: Any, link: Any, rest: list[str], links: int) -> None:
        if isinstance(link, self._h5py.SoftLink):
            self.visit(path, posixpath.join(group.name, link.path, *rest), links)
        elif other := _linked_file(path, link.filename):
            self.visit(other, posixpath.join(link.path, *rest), links)

    def _look_into(self, path: str, node: Any) -> None:
        if isinstance(node, self._h5py.Group):
            for name in node:
                self.visit(path, posixpath.join(node.name, name))
        elif isinstance(node, self._h5py.Dataset) and node.is_virtual:
            layout = node.id.get_create_plist()
            for i in range(layout.get_virtual_count()):
                for other, place in _sources(
                    path, layout.get_virtual_filename(i), layout.get_virtual_dsetname(i)
                ):
                    self.visit(other, place)


def _sources(owner: str, file_pattern: str, place_pattern: str) -> Iterator[tuple[str, str]]:
    """In a virtual dataset's names, %b counts blocks for as long as there are files."""

    def spelt(pattern: str, block: int) -> str:
        return re.sub("%[%b]", lambda mark: str(block) if mark[0] == "%b" else "%", pattern)

    is_series = spelt(file_pattern, 0) != spelt(file_pattern, 1)
    for block in count() if is_series else [0]:
        if not (path := _linked_file(owner, spelt(file_pattern, block))):
            return
        yield path, spelt(place_pattern, block)


def _linked_file(owner: str, link: str) -> str | None:
    """An absolute name that leads nowhere is tried beside the owner."""
    if link == ".":
        return owner
    folder = os.path.dirname(owner)
    places = [os.path.join(folder, link)]
    if os.path.isabs(link):
        places.append(os.path.join(folder, os.path.basename(link)))
    return next((place for place in places if os.path.isfile(place)), None)
