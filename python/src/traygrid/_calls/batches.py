"""Cuts calls into batches, each of which becomes a pack, and puts their files on the master."""

from __future__ import annotations

import base64
import pickle
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from .._net.session import Session
from .._records import Json
from .._submit.upload import upload
from .interpreter.files import CALLS, SHARED, Parcel
from .pickler import Luggage, Packer, Piece

_BATCH_S = 0.2
_MOST_CALLS = 2000
_MOST_ARGUMENT_BYTES = 1 << 20
_MOST_RESULT_BYTES = 4 << 20
_MOST_PIECES = 16
_MOST_INLINE_BYTES = 4 << 10


@dataclass(eq=False)
class Call:
    number: int
    name: str  # Its function's.
    function: Parcel
    arguments: Parcel
    luggage: Luggage
    made_at: float
    future: Future[Any] = field(default_factory=Future)
    is_suspect: bool = False  # It was in a batch that crashed, so it runs alone.

    @property
    def size(self) -> int:
        """Without its pieces."""
        return len(self.arguments[0])


Batch = list[Call]


class Pace:
    """What a call takes. It believes at once that calls are slow, and only slowly that they are quick."""

    def __init__(self) -> None:
        self._share: float | None = None  # Of a batch.

    def learn(self, calls: int, seconds: float, result_bytes: int) -> None:
        share = max(seconds / _BATCH_S, result_bytes / _MOST_RESULT_BYTES) / calls
        self._share = share if self._share is None else max(share, (self._share + share) / 2)

    @property
    def batch_size(self) -> int:
        return 1 if self._share is None else max(1, int(1 / max(self._share, 1 / _MOST_CALLS)))


def take_batch(queue: deque[Call], most_calls: int) -> Batch:
    """It leaves out the calls that were cancelled, and marks the others as running."""
    batch: Batch = []
    size = 0
    pieces: set[Piece] = set()
    while queue and len(batch) < most_calls and size < _MOST_ARGUMENT_BYTES and len(pieces) < _MOST_PIECES:
        if batch and (batch[0].is_suspect or queue[0].is_suspect):
            break
        call = queue.popleft()
        if call.future.running() or call.future.set_running_or_notify_cancel():
            batch.append(call)
            size += call.size
            pieces |= call.luggage.pieces
    return batch


def files_of(batches: Iterable[Batch], is_timed: bool, packer: Packer, session: Session) -> list[list[Json]]:
    """The inputs of each batch's pack."""
    packs: list[dict[str, Piece]] = []
    for batch in batches:
        functions: dict[Parcel, Parcel] = {}  # A pickle holds the same object only once.
        calls = [
            (call.number, functions.setdefault(call.function, call.function), call.arguments)
            for call in batch
        ]
        shared = {f"{SHARED}/{piece.name}": piece for call in batch for piece in call.luggage.pieces}
        packs.append({CALLS: _piece_of(pickle.dumps((calls, is_timed), 5), packer)} | shared)
    unsent = {piece.name: piece for files in packs for piece in files.values() if piece.content is not None}
    if unsent:

        def read(name: str, offset: int, size: int) -> bytes:
            return (unsent[name].content or b"")[offset : offset + size]

        for name, parts in upload(
            session, {name: piece.parts for name, piece in unsent.items()}, read
        ).items():
            unsent[name].parts, unsent[name].content = parts, None
    return [[{"name": name, "parts": piece.parts} for name, piece in files.items()] for files in packs]


def _piece_of(content: bytes, packer: Packer) -> Piece:
    if len(content) > _MOST_INLINE_BYTES:
        return packer.piece_of(content)
    return Piece("", [{"size": len(content), "data": base64.b64encode(content).decode()}], None)
