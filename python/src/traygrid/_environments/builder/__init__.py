"""The process that makes an archive. It reports in lines of JSON, and ends when its input does."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ..._errors import BadInput, Error
from ..cache import cache_folder, prune
from ..lifeline import end_with_parent
from ..recipe import Recipe, needing_tools
from . import report


def main(recipes: list[dict[str, Any]], archive: str) -> None:
    end_with_parent()
    try:
        with needing_tools():
            _make_once([Recipe(**recipe) for recipe in recipes], Path(archive))
    except Error as error:
        report.failure(error)
    except OSError as error:
        way_out = "make room there, or name another folder in XDG_CACHE_HOME"
        report.failure(Error(f"cannot make the environment in {cache_folder()}: {error}; {way_out}"))
    os._exit(0)  # Rattler's threads can crash an interpreter that is shutting down.


def _make_once(recipes: list[Recipe], archive: Path) -> None:
    import filelock

    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    report.progress(0, "waiting for another program that is making one")
    with filelock.FileLock(folder / "lock"):
        if archive.exists():
            return
        for left_behind in folder.glob("work-*"):
            shutil.rmtree(left_behind, ignore_errors=True)
        failures = []
        for recipe in recipes:
            try:
                _make(recipe, archive, folder)
                return prune(folder)
            except BadInput as error:
                failures.append(str(error))
        raise BadInput("\nWithout conda, ".join(failures))


def _make(recipe: Recipe, archive: Path, folder: Path) -> None:
    from .assembly import assemble

    with tempfile.TemporaryDirectory(prefix="work-", dir=folder) as work:
        made = Path(work, archive.name)
        with made.open("wb") as file:
            assemble(recipe, file, Path(work), folder / "downloads")
            file.flush()
            os.fsync(file.fileno())
        archive.parent.mkdir(parents=True, exist_ok=True)
        made.replace(archive)
