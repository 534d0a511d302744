"""The archive that workers unpack for a job, made from a folder or a list of packages if need be."""

from __future__ import annotations

import os
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._console import Progress, say
from .._environments import from_files
from .._errors import BadInput
from .._net.access import user_folder
from .._records import Json
from .draft import Draft
from .inputs import Input
from .text import text_of

SOFTWARE_OPTIONS = ("software", "requirements", "conda")


def pop_software(options: Json) -> Json:
    """Takes the keywords of `with_software` out of the options, and returns those that were given."""
    return {name: given for name in SOFTWARE_OPTIONS if (given := options.pop(name, None)) is not None}


@contextmanager
def with_software(
    draft: Draft,
    software: object = None,
    requirements: object = None,
    conda: object = None,
    *,
    shows_progress: bool = True,
) -> Iterator[None]:
    """Adds the archive to the draft, which must have its options, and be sent within this context."""
    for option, given in (("software", software), ("requirements", requirements), ("conda", conda)):
        draft.note_origin(option, given)
    if requirements is not None or conda is not None:
        if software is not None:
            raise BadInput("requirements and conda make the job's software: give them or software, not both")
        with Progress("environment", shows_progress) as progress:
            software = from_files(requirements, conda, draft.members["needs"].get("os", "linux"), progress)
    if software is None:
        yield
        return
    path = Path(text_of("software", software)).expanduser().resolve()
    if not path.is_file() and not (path / "bin").is_dir() and not (path / "Scripts").is_dir():
        raise BadInput(f"software='{software}' is neither an archive nor a folder with a bin/")
    name = path.name
    while any(file.name.partition("/")[0] == name for file in draft.all_inputs()):
        name += "_"
    draft.members["software"] = name
    with _archive_of(path) as archive:
        draft.inputs.append(Input(name, str(archive)))
        yield


@contextmanager
def _archive_of(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if (path / "conda-meta").exists() and not (path / "bin/conda-unpack").exists():
        say("warning: parts of a conda environment work only where it was made; conda-pack mends that")
    cache = user_folder("XDG_CACHE_HOME", ".cache")  # Unlike /tmp, it is never held in memory.
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="software-", dir=cache) as folder:
        _pack(path, Path(folder, "tree.tar"))
        yield Path(folder, "tree.tar")


def _pack(folder: Path, archive: Path) -> None:
    """The same tree gives the same bytes, so it is sent and unpacked only once."""
    try:
        with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
            for name in sorted(os.listdir(folder)):
                tar.add(folder / name, name, filter=_anonymous)
    except OSError as error:
        raise BadInput(f"cannot pack software='{folder}': {error}") from None


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    entry.mtime = int(entry.mtime) if entry.isfile() else 0
    return None if entry.isdev() else entry
