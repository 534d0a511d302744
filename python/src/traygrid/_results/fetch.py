"""Writes a job's results to a folder, laid out as by `traygrid fetch`."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from .._console import say
from .._errors import BadInput, BlobLost, Conflict
from .._net.session import Session
from .._parallel import for_each
from .._records import JobStatus, Json
from . import packs_csv, record
from .file import DOWNLOAD_THREADS, download, on_share, size_of
from .names import files_of, folders_of, why_unstorable, with_distinct_names
from .out_folder import OutFolder, out_folder
from .unrecorded import unrecorded_packs

_MOST_TRIES = 5
_MOST_NAMED = 10
_ZARR_CHUNK = re.compile(r"\.zarr/[0-9/]+$")


class ResultsLost(Conflict):
    """Some results are damaged on the master, which computes them again if it can."""


class _LeftOut:
    """What a fetch cannot bring. It goes on without that, and fails only at its end."""

    def __init__(self) -> None:
        self._unstorable: list[str] = []
        self.lost: list[str] = []

    def storable(self, entries: list[Json]) -> list[Json]:
        reasons = [why_unstorable(entry["name"]) for entry in entries]
        self._unstorable = [*self._unstorable, *filter(None, reasons)][:_MOST_NAMED]
        return [entry for entry, reason in zip(entries, reasons) if not reason]

    def note_lost(self, what: str) -> None:
        if len(self.lost) <= _MOST_NAMED:
            self.lost.append(what if len(self.lost) < _MOST_NAMED else "and more")

    def require_none(self) -> None:
        if self.lost:
            raise ResultsLost(
                f"the master's copy of some results is damaged or missing: {'; '.join(self.lost)}"
            )
        if self._unstorable:
            raise BadInput(f"some files could not be fetched: {'; '.join(self._unstorable)}")


class Fetch:
    """With `is_durable`, what it writes is on the disk when it returns, so the master's copy may go."""

    def __init__(
        self, session: Session, status: JobStatus, folder: Path, *, overwrite: bool, is_durable: bool
    ) -> None:
        self._session = session
        self._status = status
        self._folder = folder
        self._overwrite = overwrite
        self._is_durable = is_durable
        self._route = f"/jobs/{status.id}"
        self._job = record.job_line(status, session.master.access.pin)
        self._left_out = _LeftOut()

    def run(self) -> None:
        """Raises `ResultsLost`, after it has written the rest, if some are damaged."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._status.has_outputs:
            return self._fetch_outputs()
        with out_folder(self._folder, self._overwrite) as out:
            self._fetch_packs(out)
            out.remove_drafts()
        self._left_out.require_none()

    def _bring(
        self, out: OutFolder, entry: Json, threads: int, advance: Callable[[int], None] | None
    ) -> None:
        name = entry["name"]
        try:
            download(self._session, entry, out.draft_of(name), self._folder / name, threads, advance)
        except BlobLost as error:
            self._left_out.note_lost(f"{name} ({error})")

    def _settle(self, names: Iterable[str]) -> None:
        """Flushes files, and the folders that lead to them."""
        if not self._is_durable or os.name != "posix" or self._left_out.lost:
            return
        for each in {"", *(step for name in names for step in (name, *folders_of(name)))}:
            descriptor = os.open(self._folder / each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _fetch_outputs(self) -> None:
        """A job that runs may replace an output, and let go of the old one, while we fetch it."""
        for _ in range(1 if self._status.has_ended else _MOST_TRIES):
            self._left_out = _LeftOut()
            listed = list(self._session.items(f"{self._route}/outputs"))
            if self._status.state == "done" and all(entry["name"] != "job.json" for entry in listed):
                self._left_out.note_lost("the list of outputs")
            elif not listed:
                say(f"Job {self._status.id} has no outputs: it is {self._status.state}")
            elif outputs := self._left_out.storable(listed):
                self._download_new(outputs)
                self._clear_working_folder(outputs[0])
            if not self._left_out.lost:
                break
        self._left_out.require_none()

    def _download_new(self, outputs: list[Json]) -> None:
        for entry in outputs:
            if entry.get("path"):
                on_share(entry)
        with out_folder(self._folder, self._overwrite) as out, self._session.progress("fetching") as progress:
            # A job.json that is the very one to be fetched shows that the outputs around it are this job's.
            provenance = [entry for entry in outputs if entry["name"] == "job.json"]
            out.begin(self._job, outputs, lambda: any(map(self._is_here, provenance)))
            if claim := out.new_claims():
                outputs = with_distinct_names(outputs, claim)
            missing = out.make_way(record.TOP, outputs)
            advance = progress.counter(sum(map(size_of, missing)))
            # A reader takes a Zarr store's missing chunk for zeros, so its description comes last.
            chunks = [entry for entry in missing if _ZARR_CHUNK.search(entry["name"])]
            for_each(chunks, lambda entry: self._bring(out, entry, 1, advance), DOWNLOAD_THREADS)
            lacks_chunks = bool(self._left_out.lost)
            for entry in missing:
                if not (_ZARR_CHUNK.search(entry["name"]) or (lacks_chunks and ".zarr/" in entry["name"])):
                    self._bring(out, entry, DOWNLOAD_THREADS, advance)
            out.remove_drafts()
        self._settle(entry["name"] for entry in outputs)

    def _clear_working_folder(self, output: Json) -> None:
        """On a share, workers have moved what was in the way, and left a note of that.

        The last step leaves a note too, in case it has to run again.
        """
        if not output.get("path"):
            return
        folder = Path(output["path"].removesuffix(output["name"]))
        work = folder / f".traygrid-job-{self._status.id:d}"
        name = ""
        with suppress(OSError, ValueError):
            name = (work / "notes/replaced").read_text()
        if re.fullmatch("replaced-[0-9]+", name) and (folder / name).is_dir():
            if self._overwrite and folder.samefile(self._folder):
                shutil.rmtree(folder / name)
                say(f"Deleted what was in the way in {folder}")
            else:
                say(f"Moved what was in the way to {folder / name}")
        if self._status.state == "done":
            shutil.rmtree(work, ignore_errors=True)

    def _is_here(self, entry: Json) -> bool:
        return record.is_at(record.recorded(entry), self._folder / entry["name"])

    def _is_all_here(self) -> bool:
        """Whether the packs in a folder without a record are just what this fetch would write."""
        if not (names := unrecorded_packs(self._folder)):
            return False
        unexplained = sum(len(files) for name in names for _, _, files in os.walk(self._folder / name))
        with (self._folder / "packs.csv").open("rb") as table:
            lines = [packs_csv.header(self._status.columns)]
            for pack in self._session.items(f"{self._route}/packs", details="true"):
                lines.append(packs_csv.row(pack))
                if any(table.read(len(line)) != line for line in lines):
                    return False
                lines.clear()
                if pack.get("products") is not None:
                    unexplained -= sum(
                        map(self._is_here, files_of(pack, pack["products"].get("files", []), None))
                    )
            return unexplained == 0 and not table.read(1)

    def _fetch_packs(self, out: OutFolder) -> None:
        out.begin(self._job, [], self._is_all_here)
        counts, done = self._status.packs, 0
        draft, digest = out.draft_of("packs.csv"), hashlib.sha256()
        try:
            with self._session.progress("fetching") as progress, draft.open("wb") as table:
                advance = progress.counter(counts.done + counts.failed, "{:,}".format)
                table.write(lines := packs_csv.header(self._status.columns))
                digest.update(lines)
                for page in self._session.pages(f"{self._route}/packs", details="true"):
                    table.write(lines := b"".join(map(packs_csv.row, page["items"])))
                    digest.update(lines)
                    done += sum(pack["state"] == "done" for pack in page["items"])
                    self._fetch_page(out, page["items"], advance)
                whole = {"sha256": digest.hexdigest(), "size": table.tell()}
            if out.make_way(record.TOP, [{"name": "packs.csv", "parts": [whole]}]):
                draft.replace(self._folder / "packs.csv")
        finally:
            draft.unlink(missing_ok=True)
        if done < counts.done and not self._left_out.lost:
            self._left_out.note_lost(f"{counts.done - done} of the packs that had been done")
        self._settle(["packs.csv"])

    def _fetch_page(self, out: OutFolder, packs: list[Json], advance: Callable[[int], None]) -> None:
        work: list[tuple[list[Json], list[Json]]] = []
        for pack in packs:
            if self._status.has_ended and pack["state"] in ("waiting", "running"):
                self._left_out.note_lost(f"pack {pack['index']}, which has to run again")
            if pack.get("products") is not None:
                entries = files_of(
                    pack, self._left_out.storable(pack["products"].get("files", [])), out.new_claims()
                )
                work.append((entries, out.make_way(pack["index"], entries)))
        threads_for_each = DOWNLOAD_THREADS if len(work) < DOWNLOAD_THREADS else 1

        def fetch_pack(all_and_missing: tuple[list[Json], list[Json]]) -> None:
            entries, missing = all_and_missing
            for entry in missing:
                self._bring(out, entry, threads_for_each, None)
            self._settle(entry["name"] for entry in entries)
            advance(1)

        for_each(work, fetch_pack, DOWNLOAD_THREADS)
