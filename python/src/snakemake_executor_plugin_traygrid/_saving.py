"""Writes a file that a rule has made where the rule would have written it on this machine."""

from __future__ import annotations

import mmap
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

from traygrid._results.file import File

from ._mirror import ROOT, Mirror

_NEVER_IN_TEXT = re.compile(rb"[\x00-\x06\x0e-\x1a]")


def save(file: File, mirror: Mirror) -> None:
    path = file.save(file.name.removeprefix(ROOT))
    if mirror.needs_link and file.size:
        _restore_paths(path, mirror.link.encode())
    if path.stat().st_mtime > time.time():  # The worker's clock is ahead, and no later output would be newer.
        os.utime(path)


def _restore_paths(path: Path, prefix: bytes) -> None:
    """Takes the worker's prefix off the paths in a text. Any other file would break if it became shorter."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(prefix) < 0 or _NEVER_IN_TEXT.search(content):
            return
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".traygrid-", delete=False) as draft:
            draft.writelines(line.replace(prefix, b"") for line in file)
    shutil.copystat(path, draft.name)
    os.replace(draft.name, path)
