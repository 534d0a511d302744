"""Follows a job to its end, with a progress bar."""

from __future__ import annotations

import math
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager

from .._console import say
from .._errors import TimedOut, Unavailable
from .._net.session import Session
from .._quantities import Time, format_time, seconds_of
from .._records import JobStatus, status_of

_REFRESH_S = 0.25
_REASON_INTERVAL_S = 2
_MOVING_FIGURES = ("residual", "resolution_angstroms")


@contextmanager
def leaving_it_running(job: int) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Job {job} goes on: grid.job({job}).wait() takes it up again, and .cancel() stops it")
        raise


class Watch:
    """Waits for an absent master until the time-out, or for ever."""

    def __init__(self, session: Session, job: int, timeout: Time | None) -> None:
        self._session = session.with_patience(math.inf)
        self._job = job
        self._deadline = time.monotonic() + (math.inf if timeout is None else seconds_of("timeout", timeout))
        self.progress = session.progress(f"job {job}")
        self._reason = ""
        self._reason_due = time.monotonic() + _REFRESH_S

    @property
    def session(self) -> Session:
        self._session.patience_s = max(self._deadline - time.monotonic(), 0)
        return self._session

    def statuses(self) -> Generator[JobStatus, None, None]:
        """A few each second. The last is that of the ended job."""
        wait_s = 0.0
        with leaving_it_running(self._job), self.progress:
            while True:
                status = self._look(wait_s)
                yield status
                if status.has_ended:
                    break
                if wait_s == 0 and time.monotonic() >= self._deadline:
                    raise TimedOut(f"job {status.id} is still {status.state}, and goes on: wait again")
                wait_s = min(_REFRESH_S, self.session.patience_s)
        for warning in status.warnings:
            say(f"warning: job {status.id}: {warning}")

    def _look(self, wait_s: float) -> JobStatus:
        try:
            status = status_of(self.session.get(f"/jobs/{self._job}", wait_ms=round(1000 * wait_s)))
            child = None if status.has_ended else status.awaited_child
            shown = status_of(self.session.get(f"/jobs/{child}")) if child else status
            if shown.state == "waiting" and time.monotonic() >= self._reason_due:
                self._reason = self.session.get(f"/jobs/{shown.id}/why")["reason"]
                self._reason_due = time.monotonic() + _REASON_INTERVAL_S
        except Unavailable as error:
            raise TimedOut(f"the time to wait for job {self._job} is over, and {error}") from None
        self.progress.show(*_measure(shown, self._reason))
        return status


def _measure(status: JobStatus, reason: str) -> tuple[float, float, str]:
    """A job goes by its packs or, once its app says how many iterations it will take, by those."""
    packs, figures = status.packs, status.figures
    done, total, unit = float(packs.done + packs.failed), float(packs.total), "packs"
    if figures.get("iterations", 0) > 0:
        done, total, unit = figures.get("iteration", 0), figures["iterations"], "iterations"
    notes = [f"{done:,.0f} of {total:,.0f} {unit}{f' of {status.app}' if status.parent else ''}"]
    if packs.failed:
        notes.append(f"{packs.failed:,} failed")
    if status.state == "running":
        notes.append(f"{packs.running:,} running" if packs.running else "planning")
    else:
        notes.append(f"waiting: {reason}" if status.state == "waiting" and reason else status.state)
    notes += [f"{name} {figures[name]:.4g}" for name in _MOVING_FIGURES if name in figures]
    if status.state == "running" and status.time_left is not None:
        notes.append(f"{format_time(status.time_left)} left")
    return (1, 1, ", ".join(notes)) if status.state == "done" else (done, total, ", ".join(notes))
