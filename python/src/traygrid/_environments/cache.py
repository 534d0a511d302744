"""The archives in the user's cache folder. One that is there is whole, and never changes."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from .. import _errors
from .._console import Progress, printable, say
from .._net.access import user_folder
from .recipe import Recipe

_FORMAT = 1  # Rises whenever a recipe is to give other bytes than before.
_ARCHIVES_BYTES = _DOWNLOADS_BYTES = 10 << 30
_UNUSED_S = 90 * 24 * 3600
_MAY_BE_IN_USE_S = 6 * 3600
_SHOWN_ERROR_BYTES = 2000
# It finds the package where this process has, which may be a ZIP file, and imports only what it needs.
_BUILDER = """
import json, sys
order = json.loads(sys.stdin.buffer.readline())
sys.path[:] = order.pop("path")
package = sys.modules["traygrid"] = type(sys)("traygrid")
package.__path__ = [order.pop("package")]
from traygrid._environments.builder import main
main(**order)
"""


def cache_folder() -> Path:
    return user_folder("XDG_CACHE_HOME", ".cache").absolute() / "environments"


def archive_of(recipes: list[Recipe], progress: Progress) -> Path:
    """From the first of the recipes that can be resolved."""
    content = json.dumps([_FORMAT, [asdict(recipe) | {"sources": None} for recipe in recipes]])
    key = hashlib.sha256(content.encode()).hexdigest()[:32]
    archive = cache_folder() / "archives" / key / "environment.tar.zst"
    with suppress(OSError):
        os.utime(archive.parent)  # Were the archive's own time to change, it would be hashed again.
    if not archive.exists():
        _build(recipes, archive, progress)
    return archive


def _build(recipes: list[Recipe], archive: Path, progress: Progress) -> None:
    """In another process, since rattler needs an event loop and variables of its own, and ignores Ctrl-C."""
    order = {
        "path": [str(folder) for folder in sys.path if folder],
        "package": str(Path(__file__).parents[1]),
        "recipes": list(map(asdict, recipes)),
        "archive": str(archive),
    }
    command = [sys.executable, "-I", "-c", _BUILDER]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, start_new_session=True) as builder,
    ):
        assert builder.stdin and builder.stdout
        try:
            builder.stdin.write(json.dumps(order).encode() + b"\n")
            builder.stdin.flush()
            for line in builder.stdout:
                kind, *details = json.loads(line)
                if kind == "progress":
                    progress.show(*details)
                elif kind == "note":
                    say(*details)
                else:
                    raise getattr(_errors, kind)(printable(details[0], kept="\n"))
        except KeyboardInterrupt:
            if sys.platform == "win32":  # Elsewhere it ends when its input does, and takes uv along.
                builder.kill()
            raise
        if not archive.exists():
            log.seek(0)
            printed = log.read()[-_SHOWN_ERROR_BYTES:].decode(errors="replace")
            raise _errors.Error(f"making the environment ended with status {builder.wait()}:\n{printed}")


def prune(folder: Path) -> None:
    """Only for whoever holds the lock, as it takes away what a build works with."""
    if _bytes_in(folder / "downloads") > _DOWNLOADS_BYTES:
        shutil.rmtree(folder / "downloads", ignore_errors=True)
    total = 0
    folders = [*folder.glob("archives/*"), *folder.glob("tools/*")]
    for used, kept in sorted(((each.stat().st_mtime, each) for each in folders), reverse=True):
        total += _bytes_in(kept)
        if time.time() - used > (_MAY_BE_IN_USE_S if total > _ARCHIVES_BYTES else _UNUSED_S):
            shutil.rmtree(kept, ignore_errors=True)


def _bytes_in(folder: Path) -> int:
    return sum(os.lstat(os.path.join(at, name)).st_size for at, _, names in os.walk(folder) for name in names)
