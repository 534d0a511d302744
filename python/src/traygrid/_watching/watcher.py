"""Looks at the folder, submits what is complete, fetches what has ended, and so on."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .._console import say
from .._errors import BadInput, Error
from .._job import Job
from .._net.session import Session
from .._records import status_of
from .._results import record
from .folder import Folder, digest
from .history import Chain, History, WatchedJob
from .intake import Intake
from .setbacks import Setbacks
from .steps import PlannedStep

_REST_PER_LOOK = 10  # The rest between two turns is this many times what looking took.
_SHORTEST_REST_S = 0.5
_LONGEST_REST_S = 30


@dataclass(frozen=True)
class Arrival:
    """A file or scan of a watched folder, with its jobs by step.

    `results` is the folder that they were fetched to. `error` says why it was refused; it is tried again.
    """

    name: str
    jobs: list[Job] = field(default_factory=list)
    results: Path | None = None
    error: Exception | None = None


@dataclass(frozen=True)
class Delivery:
    """Where results go."""

    out: Path
    overwrite: bool
    delete: bool


class Watcher:
    """What `Grid.watch` returns. It watches while you iterate over it, or while `run` runs."""

    def __init__(
        self,
        session: Session,
        folder: Folder,
        steps: list[PlannedStep],
        delivery: Delivery | None,
        *,
        name: str | None,
        skip_existing: bool,
        once: bool,
    ) -> None:
        words = [str(folder.path), *(word for step in steps for word in step.defining_words)]
        self._session = session
        self._folder = folder
        self._step_count = len(steps)
        self._delivery = delivery
        self._once = once
        self._history = History(session, digest([name or "\0".join(words)]))
        self._intake = Intake(session, steps, folder, self._history)
        self._setbacks = Setbacks()
        self._fetched = self._find_delivered()
        self._awaits_results = False
        folder.look()
        if skip_existing:
            self._intake.skip_existing_files()

    def __repr__(self) -> str:
        return f"<Watcher of {self._folder.path}: iterate over it, or call run()>"

    def run(self) -> None:
        """Watches until Ctrl-C or, with `once`, until what is there has been dealt with."""
        for _ in self:
            pass

    def __iter__(self) -> Iterator[Arrival]:
        """Gives each file once its jobs are submitted or, with `out`, once their results are fetched."""
        while True:
            start = time.monotonic()
            self._history.refresh()
            if self._history.take_loss():
                say("The master has forgotten some of this watch's jobs, so their files get new ones")
                self._intake.start_over()
                self._fetched = self._find_delivered()
            self._look()
            rest_s = _REST_PER_LOOK * (time.monotonic() - start)
            for name, error in self._intake.take_files():
                if error:
                    yield Arrival(name, error=error)
                elif not self._delivery:
                    yield Arrival(name, self._jobs_of(self._history.latest_of(name) or []))
            if self._delivery:
                yield from self._deliver(self._delivery)
            if self._once and not self._intake.awaits_files and not self._awaits_results:
                return
            time.sleep(min(max(rest_s, _SHORTEST_REST_S), _LONGEST_REST_S))

    def _look(self) -> None:
        """A file server may be away for a while."""
        path = self._folder.path
        try:
            self._folder.look()
            self._setbacks.forget(path)
        except OSError as error:
            self._setbacks.note(path, f"warning: cannot read {path}: {error.strerror}; trying again")

    def _jobs_of(self, chain: Chain) -> list[Job]:
        statuses = (self._session.get(f"/jobs/{each.job}") for each in chain if each.state)
        return [Job(self._session, status_of(status)) for status in statuses]

    def _folder_for(self, job: WatchedJob, delivery: Delivery) -> Path:
        """The name comes from the master, which must not be able to lead out of `out`."""
        name = Path(str(job.name))
        if name.anchor or ".." in name.parts:
            raise BadInput(f"job {job.job} is for '{name}', which is no name within a folder")
        return delivery.out / name / (f"step-{job.step}" if self._step_count > 1 else "")

    def _has_its_folder(self, job: WatchedJob, delivery: Delivery) -> bool:
        return record.number_in(self._folder_for(job, delivery) / record.NAME, "job") == job.job

    def _find_delivered(self) -> dict[int, str | None]:
        return {
            job.job: job.state
            for versions in self._history.files.values()
            for chain in versions.values()
            for job in chain
            if self._delivery and job.state and job.fetched and self._has_its_folder(job, self._delivery)
        }

    def _still_due(self, chains: list[Chain], delivery: Delivery) -> list[Chain]:
        """A file's versions share a folder, and take it in turn. None gets it back from a later one."""
        for first in range(len(chains) - 1, 0, -1):
            if any(not job.state or self._has_its_folder(job, delivery) for job in chains[first]):
                return chains[first:]
        return chains

    def _deliver(self, delivery: Delivery) -> Iterator[Arrival]:
        self._awaits_results = False
        for versions in list(self._history.files.values()):
            for chain in self._still_due(list(versions.values()), delivery):
                present = [job for job in chain if job.state]
                if any(job.is_unfinished for job in present):
                    for job in present:  # It may have been retried.
                        self._fetched.pop(job.job, None)
                    self._awaits_results = True
                    break
                if not self._setbacks.is_due(chain[0].job):
                    break
                try:
                    arrival = self._deliver_chain(present, delivery, is_whole=len(chain) >= self._step_count)
                except (Error, OSError) as error:
                    self._setbacks.note(chain[0].job, f"warning: {present[0].name}: {error}")
                    self._history.read_all()
                    break
                if arrival:
                    yield arrival

    def _deliver_chain(self, chain: Chain, delivery: Delivery, *, is_whole: bool) -> Arrival | None:
        """A chain that has failed is not deleted, so that it can be retried."""
        due = [each for each in chain if self._fetched.get(each.job) != each.state]
        deletes = delivery.delete and is_whole and all(each.has_succeeded for each in chain)
        if not chain or not (due or deletes):
            return None
        jobs = self._jobs_of(chain)
        for each, job in zip(chain, jobs):
            if each in due and each.state != "done":
                say(f"{each.name}: job {job.id} did not succeed")
            if each in due or deletes:
                job.fetch(self._folder_for(each, delivery), overwrite=delivery.overwrite, delete=deletes)
                self._fetched[each.job] = each.state
        if deletes:
            self._history.read_all()
        name = str(chain[0].name)
        return Arrival(name, jobs, delivery.out / name) if due else None
