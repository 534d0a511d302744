"""One job of calls. It takes batches while its software serves them, and a thread awaits their ends."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from .._errors import Conflict, Error
from .._net.master import BodyRefused
from .._records import Json, status_of
from .._results.failure import require_done
from .._submit.array import runs_of, spelt
from .batches import Batch
from .imports import Needs, needs_of
from .setting import Setting

_WAIT_MS = 30_000
_UNBORN_PACKS = 1_000_000  # Those that are added during a wait may end it too.

# Each is called in the job's own thread, with a batch that was added to it.
OnEnd = Callable[[int, Batch, Json], None]
OnError = Callable[[Batch, Exception], None]


class CallJob:
    def __init__(self, setting: Setting, modules: set[str], on_end: OnEnd, on_error: OnError) -> None:
        self.id: int | None = None  # It is submitted with its first batches.
        self.modules = set(modules)
        self._setting = setting
        self._session = setting.session
        self._needs = needs_of(modules)
        self._stamps = _stamps_of(self._needs)
        self._on_end, self._on_error = on_end, on_error
        self._changed = threading.Condition()
        self._batches: dict[int, Batch] = {}  # By the index of their packs, until those end.
        self._pack_count = 0  # Of those that the master is known to have.
        self._is_closed = False

    def serves(self, modules: set[str]) -> bool:
        """Whether it has all that they need, as it now is on the disk."""
        if not modules <= self.modules:
            more = needs_of(modules - self.modules)
            if more.distributions - self._needs.distributions or more.files.keys() - self._needs.files.keys():
                return False
            self.modules |= modules
        return not self._is_closed and _stamps_of(self._needs) == self._stamps

    def add(self, batches: list[Batch], packs: list[list[Json]]) -> None:
        """If that fails, the batches go to `on_error`."""
        first = self._pack_count + 1
        with self._changed:
            self._batches.update(enumerate(batches, first))
        try:
            if self.id is None:
                self.id = self._setting.submit(batches[0][0].name, self._needs, packs)
                self._note_added(len(packs))
                threading.Thread(target=self._follow, name=f"traygrid job {self.id}", daemon=True).start()
            else:
                self._post(packs)
        except Exception as error:
            self.close()
            self._fail(error, first=self._pack_count + 1)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def cancel(self) -> None:
        if self.id is not None and self._batches:
            with suppress(Error):
                self._session.post(f"/jobs/{self.id}/cancel")

    def report_fetched(self) -> None:
        """That starts the time after which it expires."""
        with suppress(Error):
            session = self._session.with_patience(0)
            if self.id is not None and (job := session.get(f"/jobs/{self.id}"))["state"] != "running":
                session.post(f"/jobs/{self.id}/fetched", {"packs": job["packs"]})

    def _post(self, packs: list[list[Json]]) -> None:
        try:
            self._session.post(f"/jobs/{self.id}/packs", {"first": self._pack_count + 1, "inputs": packs})
            self._note_added(len(packs))
        except BodyRefused:
            if len(packs) == 1:
                raise
            self._post(packs[: len(packs) // 2])
            self._post(packs[len(packs) // 2 :])

    def _note_added(self, count: int) -> None:
        with self._changed:
            self._pack_count += count
            self._changed.notify()

    def _awaited(self) -> list[int]:
        return [index for index in self._batches if index <= self._pack_count]

    def _follow(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._awaited() or (self._is_closed and not self._batches))
                    if not self._batches:
                        return
                    among = [
                        *runs_of(self._awaited()),
                        range(self._pack_count + 1, self._pack_count + _UNBORN_PACKS),
                    ]
                self._take_ended(among)
        except Exception as error:
            self.close()
            self._fail(error)

    def _take_ended(self, among: list[range]) -> None:
        assert self.id is not None
        reply = self._session.post(f"/jobs/{self.id}/ended-packs?wait_ms={_WAIT_MS}", {"among": spelt(among)})
        for pack in reply["items"]:
            if batch := self._batches.get(pack["index"]):
                self._on_end(self.id, batch, pack)
                with self._changed:
                    del self._batches[pack["index"]]
        status = status_of(reply["job"])
        if status.packs.total < among[-1].start - 1:
            raise Conflict(
                f"the master was restored from before some calls of job {self.id}: make them again"
            )
        if not reply["items"] and status.has_ended and status.packs.cancelled:
            require_done(self._session, status)

    def _fail(self, error: Exception, first: int = 1) -> None:
        with self._changed:
            failed = [self._batches.pop(index) for index in list(self._batches) if index >= first]
            self._changed.notify()
        for batch in failed:
            self._on_error(batch, error)


def _stamps_of(needs: Needs) -> list[int]:
    """Those of its modules alone: the caller may well write data beside them."""
    sources = [path for path in needs.files.values() if path.suffix == ".py"]
    return [os.stat(path).st_mtime_ns if path.exists() else 0 for path in sources]
