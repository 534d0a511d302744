"""The jobs that a watch has made, as the master has them. A watcher stores nothing of its own."""

from __future__ import annotations

import time
from dataclasses import dataclass

from .._net.session import Session
from .._records import record_of
from .folder import digest

_FULL_READING_INTERVAL_S = 60


@dataclass(frozen=True)
class WatchedJob:
    """Once the job is deleted, its `name` and `state` are None."""

    job: int
    name: str | None
    name_sha256: str
    version: int
    step: int
    fingerprint: dict[str, str]
    state: str | None
    fetched: bool

    @property
    def is_unfinished(self) -> bool:
        return self.state in ("waiting", "running", "paused")

    @property
    def has_succeeded(self) -> bool:
        return self.state in ("done", None)


Chain = list[WatchedJob]  # The jobs for one version of a file, by step. It is never empty.


class History:
    def __init__(self, session: Session, watch: str) -> None:
        self._session = session
        self.watch = watch
        self._newest = 0
        self._has_lost_jobs = False
        self.read_all()

    def read_all(self) -> None:
        """A master that has been restored from a backup knows less than before."""
        self.files: dict[str, dict[int, Chain]] = {}  # Each one's chains by version, by the hash of its name.
        self.by_identity: dict[str, Chain] = {}
        self._unfinished: set[int] = set()
        newest, self._newest = self._newest, 0
        self._all_read_at = time.monotonic()
        if newest not in self._read_after(0) and newest:
            self._has_lost_jobs = True

    def take_loss(self) -> bool:
        """Says whether the master has forgotten jobs since this was last asked."""
        has_lost_jobs, self._has_lost_jobs = self._has_lost_jobs, False
        return has_lost_jobs

    def read_new_jobs(self) -> None:
        self._read_after(self._newest)

    def refresh(self) -> None:
        """Also learns how unfinished jobs stand and, now and then, whether any other has changed."""
        if time.monotonic() - self._all_read_at > _FULL_READING_INTERVAL_S:
            self.read_all()
        elif not (newest := self._newest):
            self.read_new_jobs()
        elif newest not in self._read_after(min(self._unfinished, default=newest) - 1):
            self.read_all()

    def latest_of(self, name: str) -> Chain | None:
        versions = self.files.get(digest([name]))
        return versions[max(versions)] if versions else None

    def _read_after(self, job: int) -> set[int]:
        read = set()
        for item in self._session.items(f"/watches/{self.watch}/jobs", after=str(job)):
            each = record_of(WatchedJob, item)
            read.add(each.job)
            self._newest = max(self._newest, each.job)
            (self._unfinished.add if each.is_unfinished else self._unfinished.discard)(each.job)
            chain = self.files.setdefault(each.name_sha256, {}).setdefault(each.version, [])
            chain[each.step - 1 : each.step] = [each]
            self.by_identity[each.fingerprint["identity"]] = chain
        return read
