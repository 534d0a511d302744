"""Sends pieces to a job's feed. cli/submit/feed_writer.cpp follows the same rules."""

from __future__ import annotations

import base64
import threading
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ._console import printable
from ._errors import BadInput, Conflict, Error
from ._net.session import Session
from ._records import Json
from ._submit.upload import upload_bytes

_THREADS = 8
_MOST_PENDING_BYTES = 512 << 20
_MOST_PENDING_PIECES = 10_000
_MOST_INLINE_BYTES = 4 << 10
_PARTS_PER_CALL = 100
_CALLS_PER_TIMEOUT = 6
_LONGEST_FAILURE = 400  # In characters, of which each may take four of the master's 2,000 bytes.


class _Piece(NamedTuple):
    uploads: list[Future[list[Json]]]
    size: int

    def is_stored(self) -> bool:
        return all(upload.done() for upload in self.uploads)


class ClosedOnExit(ABC):
    """As a context, it is closed at the end, and an exception becomes the reason why it was cut short."""

    @abstractmethod
    def close(self, failure: str | None = None) -> object: ...

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self.close()
            return
        with suppress(Error):  # The caller's own exception says more.
            self.close(f"{type(error).__name__}: {error}".removesuffix(": "))


class Feed(ClosedOnExit):
    """An input of a job that grows until it is closed. `Job.feed` returns it, and one thread may use it.

    It stays open for as long as Python runs. As a context, it is closed at the end, and an exception
    becomes the reason why it was cut short.
    """

    def __init__(self, session: Session, job_id: int) -> None:
        terms = session.get(f"/jobs/{job_id}/submission", packs="false").get("feed")
        if terms is None:
            raise BadInput(f"job {job_id} has no feed: submit it with feed=True")
        self._session = session
        self._route = f"/jobs/{job_id}/feed"
        self._pause_s: float = terms["timeout"] / _CALLS_PER_TIMEOUT
        self._first_pending: int = session.post(self._route, {})["pieces"]
        self._pending: deque[_Piece] = deque()
        self._pending_bytes = 0
        self._error: Exception | None = None
        self._is_closed = False
        self._changed = threading.Condition()
        self._uploads = ThreadPoolExecutor(_THREADS)
        self._announcer = threading.Thread(target=self._announce, daemon=True)
        self._announcer.start()

    def __enter__(self) -> Feed:
        return self

    @property
    def pieces(self) -> int:
        """How many it has been given, also by earlier writers."""
        with self._changed:
            return self._first_pending + len(self._pending)

    def add(self, *parts: object) -> None:
        """Adds one piece, made of these bytes or arrays, which are copied.

        A worker can fetch each part by itself. The call returns at once, unless 512 MB are under way.
        """
        contents = [_bytes_of(part) for part in parts]
        with self._changed:
            self._changed.wait_for(lambda: self._error is not None or self._has_room())
            if self._error is not None:
                raise self._error
            if self._is_closed:
                raise Conflict("the feed is closed")
            uploads = [self._uploads.submit(self._store, content) for content in contents]
            self._pending.append(_Piece(uploads, sum(map(len, contents))))
            self._pending_bytes += self._pending[-1].size
        for upload in uploads:
            upload.add_done_callback(self._note_change)
        self._note_change()

    def close(self, failure: str | None = None) -> None:
        """Returns once the master has all pieces. `failure` says why the feed is cut short."""
        with self._changed:
            if self._is_closed:
                return
            self._changed.wait_for(lambda: self._error is not None or not self._pending)
            self._is_closed = True
            self._changed.notify_all()
        self._announcer.join()
        self._uploads.shutdown(cancel_futures=True)
        try:
            if self._error is not None:
                raise self._error
            self._post_close(self._first_pending, failure)  # A master that was restored may have fewer.
        except Exception as error:
            with suppress(Error):  # If this gets through, the job need not wait for the time-out.
                self._post_close(None, str(error) or type(error).__name__)
            raise

    def _post_close(self, pieces: int | None, failure: str | None) -> None:
        reason = printable(failure)[:_LONGEST_FAILURE] if failure else None
        self._session.post(self._route, {"first": pieces, "close": True, "failure": reason})

    def _has_room(self) -> bool:
        return self._pending_bytes < _MOST_PENDING_BYTES and len(self._pending) < _MOST_PENDING_PIECES

    def _store(self, content: bytes) -> list[Json]:
        if len(content) > _MOST_INLINE_BYTES:
            return upload_bytes(self._session, content)
        return [{"size": len(content), "data": base64.b64encode(content).decode()}]

    def _note_change(self, _upload: object = None) -> None:
        with self._changed:
            self._changed.notify_all()

    def _announce(self) -> None:
        try:
            while (pieces := self._await_pieces()) is not None:
                self._session.post(self._route, {"first": self._first_pending, "pieces": pieces})
                with self._changed:
                    self._pending_bytes -= sum(self._pending.popleft().size for _ in pieces)
                    self._first_pending += len(pieces)
                    self._changed.notify_all()
        except Exception as error:  # The next call of `add` or `close` raises it.
            self._error = error
            self._note_change()

    def _await_pieces(self) -> list[Json] | None:
        """Gives none if it is merely time to show that we are still there, and None at the end."""
        pieces: list[Json] = []
        named_parts = 0
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_closed or (bool(self._pending) and self._pending[0].is_stored()),
                self._pause_s,
            )
            for piece in self._pending:
                if not piece.is_stored() or named_parts >= _PARTS_PER_CALL:
                    break
                pieces.append({"parts": [part for upload in piece.uploads for part in upload.result()]})
                named_parts += len(pieces[-1]["parts"])
            return None if self._is_closed else pieces


def _bytes_of(part: object) -> bytes:
    if isinstance(part, bytes):
        return part
    try:
        return memoryview(part).tobytes()  # type: ignore[arg-type]
    except TypeError:
        raise BadInput(f"a piece is made of bytes or arrays, not of {type(part).__name__}") from None
