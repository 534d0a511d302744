"""The jobs that a run has on the grid. A thread for each submits it and waits; any may cancel them all."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from snakemake.logging import logger

import traygrid
from traygrid._net.session import Session
from traygrid._parallel import for_each
from traygrid._records import status_of
from traygrid._submit.draft import Draft
from traygrid._submit.send import send_job
from traygrid._submit.software import with_software

Result = TypeVar("Result")

_TRANSFERS = 8
_WATCHERS = 128  # Further jobs take turns, for a user may have only so many requests under way.
_WATCH_MS = 1000
_LARGE_BYTES = 8 << 20
_CANCEL_PATIENCE_S = 10


class _SessionUntilCancelled(Session):
    """Outlasts any absence of the master, but begins no request once the run is cancelled."""

    def __init__(self, session: Session, cancelled: threading.Event) -> None:
        super().__init__(session.master, math.inf, shows_progress=False)
        self._cancelled = cancelled

    def _patiently(self, action: Callable[[], Result]) -> Result:
        def unless_cancelled() -> Result:
            if self._cancelled.is_set():
                raise traygrid.Conflict("the run is cancelled")
            return action()

        return super()._patiently(unless_cancelled)


class GridJobs:
    def __init__(self) -> None:
        self._grid = traygrid.connect(patience=_CANCEL_PATIENCE_S, progress=False)
        self.cancelled = threading.Event()
        self._session = _SessionUntilCancelled(self._grid._session, self.cancelled)
        self._uploads = threading.Semaphore(_TRANSFERS)
        self.downloads = threading.Semaphore(_TRANSFERS)
        self._watchers = ThreadPoolExecutor(_WATCHERS)
        self._lock = threading.Lock()
        self._unfinished: set[int] = set()
        self._first_uploads: dict[str, threading.Event] = {}

    def most_cores(self) -> int | None:
        """Those of the largest worker that could take a rule now or later today."""
        workers = self._grid._session.items("/workers")
        return max(
            (w["cpus"] for w in workers if w["state"] != "offline" and w["os"] == "linux"), default=None
        )

    def submit(self, draft: Draft, software: Path | None) -> traygrid.Job:
        with with_software(draft, software), self._after_first_uploads(draft), self._uploads:
            job = traygrid.Job(self._session, send_job(self._session, draft, reuse=False))
            self._unfinished.add(job.id)
        return job

    @contextmanager
    def _after_first_uploads(self, draft: Draft) -> Iterator[None]:
        """Of the jobs that share a large file, one goes first, so that the file travels once."""
        large = [
            file.path for file in draft.inputs if file.path and os.path.getsize(file.path) > _LARGE_BYTES
        ]
        sent = threading.Event()
        with self._lock:
            others = {self._first_uploads.setdefault(path, sent) for path in large} - {sent}
        try:
            for other in others:
                other.wait()
            yield
        finally:
            sent.set()

    def wait_for(self, job: traygrid.Job) -> traygrid.JobStatus:
        """The master answers the moment that the job ends."""
        while True:
            look = self._watchers.submit(self._session.get, f"/jobs/{job.id}", wait_ms=_WATCH_MS)
            if (status := status_of(look.result())).has_ended:
                self._unfinished.discard(job.id)
                return status

    def cancel_all(self) -> None:
        self.cancelled.set()
        deadline = time.monotonic() + _CANCEL_PATIENCE_S
        for _ in range(_TRANSFERS):  # A submission that is on its way would leave a job behind.
            self._uploads.acquire(timeout=max(deadline - time.monotonic(), 0))

        def cancel(job: int) -> None:
            with suppress(traygrid.Conflict, traygrid.NotFound):  # It has ended meanwhile.
                self._grid.request("POST", f"/jobs/{job}/cancel")
            self._unfinished.discard(job)

        try:
            for_each(list(self._unfinished), cancel, _TRANSFERS)
        except traygrid.Error as error:
            left = " ".join(map(str, sorted(self._unfinished)))
            logger.error(f"Some jobs go on, because {error}. Stop them with: traygrid cancel {left}")
