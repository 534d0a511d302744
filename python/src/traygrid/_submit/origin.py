"""The paths that a job's files were read from, which a rerun reads anew.

The master keeps them, but must not be able to draw other files from this machine by naming them. So this
account remembers the hash of each origin that it has sent, as cli/submit/origin.cpp does.
"""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from itertools import chain
from pathlib import Path

from .._console import say
from .._net.access import user_folder
from .._records import Json


def given_here(option: str, path: str | os.PathLike[str]) -> Json:
    """An entry of an origin, for a path that starts in the current folder."""
    folder = ""
    with suppress(FileNotFoundError):
        folder = os.getcwd()
    return {"option": option, "path": os.path.expanduser(path), "folder": folder}


def place_of(given: Json) -> str:
    return str(os.path.join(given["folder"], given["path"]))


def _mark_of(job: Json) -> Path:
    """Where a path has placeholders, the table's cells name files too."""
    texts = [given[member] for given in job["origin"] for member in ("option", "path", "folder")]
    if job.get("table") and any("{" in given["path"] for given in job["origin"]):
        texts += chain(job["table"]["columns"], *job["table"]["rows"])
    name = hashlib.sha256("".join(f"{text}\0" for text in texts).encode()).hexdigest()
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME"
    return user_folder(variable, ".local/share") / "origins" / name


def remember_origin(job: Json) -> None:
    """The job loses an origin that cannot be remembered."""
    if not job.get("origin"):
        return
    try:
        mark = _mark_of(job)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    except (OSError, UnicodeError) as error:
        say(f"warning: a rerun of this job will not read its files anew: {error}")
        del job["origin"]


def is_origin_remembered(job: Json) -> bool:
    return bool(job["origin"]) and os.path.exists(_mark_of(job))
