"""Reads the files in which users list their packages, and notices changes to the packages on their disk."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from .._errors import BadInput

_NO_SOURCES = ("__pycache__", "build", "dist", "node_modules")


def read_text(path: Path, named_in: str = "") -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{named_in}{named_in and ': '}cannot read {path}: {error.strerror}") from None
    # pip and conda read PowerShell's UTF-16 too. Only comments hold more than ASCII, as a rule.
    return content.decode(json.detect_encoding(content), errors="replace")


def stamp_of(path: Path) -> str:
    """Changes when a file does, or one of the sources in a folder."""
    files = [] if path.is_dir() else [str(path)]
    for at, folders, names in os.walk(path):
        folders[:] = [name for name in folders if _may_hold_sources(Path(at, name))]
        files += [os.path.join(at, name) for name in names if not name.startswith(".")]
    stamps = [
        (file, (status := os.stat(file)).st_size, status.st_mtime_ns)
        for file in files
        if os.path.exists(file)
    ]
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()


def _may_hold_sources(folder: Path) -> bool:
    if folder.name in _NO_SOURCES or folder.name.startswith(".") or folder.suffix == ".egg-info":
        return False
    return not any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta", "packs.csv"))
