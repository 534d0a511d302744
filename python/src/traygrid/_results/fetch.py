"""Writes a job's results to a folder, laid out as by `traygrid fetch`."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from .._console import say
from .._errors import BadInput, NotFound
from .._net.session import Session
from .._parallel import for_each
from .._records import COMMAND_APP, JobStatus, Json
from . import packs_csv
from .file import DOWNLOAD_THREADS, download, drafting, is_on_disk, size_of
from .pack import STREAMS, stream_entry

_MOST_TRIES = 5
_FORBIDDEN = re.compile("[\x00-\x1f\x7f]" if os.name == "posix" else r"[\x00-\x1f\x7f\\:]|[. ](/|$)")


def path_within(folder: Path, name: str) -> Path:
    """No name from the master may lead out of the folder."""
    steps = name.removesuffix("/").split("/")
    if _FORBIDDEN.search(name) or any(step in ("", ".", "..") for step in steps):
        raise BadInput(
            f"the master names a file {name!r}, which is no plain relative path: it is not written"
        )
    return folder.joinpath(*steps)


class Fetch:
    """With `is_durable`, what it writes is on the disk when it returns, so the master's copy may go."""

    def __init__(self, session: Session, status: JobStatus, folder: Path, is_durable: bool) -> None:
        self._session = session
        self._status = status
        self._folder = folder
        self._is_durable = is_durable
        self._route = f"/jobs/{status.id}"

    def run(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._status.app == COMMAND_APP:
            self._fetch_packs()
        else:
            self._fetch_outputs()

    def _settle(self, path: Path) -> None:
        """Flushes a file, and the folders that lead to it."""
        if not self._is_durable or os.name != "posix":
            return
        for each in (path, *(parent for parent in path.parents if parent.is_relative_to(self._folder))):
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _fetch_outputs(self) -> None:
        """A job that runs may replace an output, and let go of the old one, while we fetch it."""
        for tries in range(1, _MOST_TRIES + 1):
            try:
                return self._download_new(list(self._session.items(f"{self._route}/outputs")))
            except NotFound:
                if self._status.has_ended or tries == _MOST_TRIES:
                    raise

    def _download_new(self, outputs: list[Json]) -> None:
        if not outputs:
            say(f"Job {self._status.id} has no outputs: it is {self._status.state}")
        files = {path_within(self._folder, entry["name"]): entry for entry in outputs}
        new = {path: entry for path, entry in files.items() if not is_on_disk(entry, path)}
        with self._session.progress("fetching") as progress:
            advance = progress.counter(sum(map(size_of, new.values())))
            for path, entry in new.items():
                download(self._session, entry, path, advance=advance)
        for path in files:
            self._settle(path)
        self._clear_working_folder(outputs)

    def _clear_working_folder(self, outputs: list[Json]) -> None:
        """On a share, the last step leaves a note beside the outputs, in case it has to run again."""
        for entry in outputs:
            if self._status.state == "done" and entry["name"] == "job.json" and entry.get("path"):
                notes = Path(entry["path"]).with_name(f".traygrid-job-{self._status.id:d}")
                shutil.rmtree(notes, ignore_errors=True)

    def _fetch_packs(self) -> None:
        counts = self._status.packs
        path = self._folder / "packs.csv"
        with (
            self._session.progress("fetching") as progress,
            drafting(path) as draft,
            draft.open("wb") as table,
        ):
            advance = progress.counter(counts.done + counts.failed, "{:,}".format)
            table.write(packs_csv.header(self._status.columns))
            for page in self._session.pages(f"{self._route}/packs", details="true"):
                table.writelines(map(packs_csv.row, page))
                self._fetch_page([pack for pack in page if pack.get("products") is not None], advance)
        self._settle(path)

    def _fetch_page(self, packs: list[Json], advance: Callable[[int], None]) -> None:
        threads_for_each = DOWNLOAD_THREADS if len(packs) < DOWNLOAD_THREADS else 1

        def fetch_pack(pack: Json) -> None:
            folder = path_within(self._folder, str(pack["index"]))
            for entry in _files_of(pack):
                path = path_within(folder, entry["name"])
                if entry["name"].endswith("/"):
                    path.mkdir(parents=True, exist_ok=True)
                else:
                    download(self._session, entry, path, threads_for_each)
                self._settle(path)
            advance(1)

        for_each(packs, fetch_pack, DOWNLOAD_THREADS)


def _files_of(pack: Json) -> list[Json]:
    """The streams keep their names; a collected file or folder that has one of them steps aside."""
    return [stream_entry(pack, stream) for stream in STREAMS] + [
        entry | {"name": re.sub("^std(out|err)(?=/|$)", r"\g<0>.collected", entry["name"])}
        for entry in pack["products"].get("files", [])
    ]
