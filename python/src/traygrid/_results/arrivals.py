"""Finds the packs of a command that have ended, each once.

Packs begin roughly in order, so the list is read once from front to back, no further than the job's counts
call for. Only the pages that still had unfinished packs are remembered and looked at again. Work and memory
thus follow the packs that are under way, and not the size of the job.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .._net.session import Session
from .._records import JobStatus, Json

_PAGE_PACKS = 500
_MOST_ASKED_SINGLY = 8


@dataclass
class _OpenPage:
    after: str | None
    unfinished: set[int]


class Arrivals:
    def __init__(self, job: int) -> None:
        self._route = f"/jobs/{job}/packs"
        self._found = {"done": 0, "failed": 0}
        self._open: list[_OpenPage] = []
        self._next: str | None = None
        self._is_at_end = False

    def take(self, session: Session, status: JobStatus) -> Iterator[Json]:
        """Once the job has ended, this leaves none out. Before, a pack may have to wait for a later call."""
        for page in self._open:
            if self._lacks_some(status):
                yield from self._ended(page, self._read_again(session, page))
        self._open = [page for page in self._open if page.unfinished]
        while self._lacks_some(status) and not self._is_at_end:
            reply = session.get(self._route, after=self._next, details="true", limit=_PAGE_PACKS)
            packs = reply["items"]
            has_begun = any(pack["attempts"] > 0 or pack["state"] != "waiting" for pack in packs)
            if packs and not status.has_ended and not has_begun:
                return
            page = _OpenPage(self._next, {pack["index"] for pack in packs})
            self._next, self._is_at_end = reply["next"], reply["next"] is None
            yield from self._ended(page, iter(packs))
            if page.unfinished and not status.has_ended:
                self._open.append(page)

    def _lacks_some(self, status: JobStatus) -> bool:
        return status.packs.done > self._found["done"] or status.packs.failed > self._found["failed"]

    def _ended(self, page: _OpenPage, packs: Iterator[Json]) -> Iterator[Json]:
        for pack in packs:
            if pack["state"] in self._found and pack["index"] in page.unfinished:
                page.unfinished.remove(pack["index"])
                self._found[pack["state"]] += 1
                yield pack

    def _read_again(self, session: Session, page: _OpenPage) -> Iterator[Json]:
        indices = sorted(page.unfinished)
        if len(indices) <= _MOST_ASKED_SINGLY:
            yield from (session.get(f"{self._route}/{index}") for index in indices)
            return
        for pack in session.items(self._route, page.after, details="true", limit=_PAGE_PACKS):
            yield pack
            if pack["index"] >= indices[-1]:
                return
