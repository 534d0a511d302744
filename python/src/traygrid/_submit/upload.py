"""Sends the blobs that the master lacks, a few at a time. An upload that was cut off goes on from there.

A request that a proxy refuses is tried again: each refusal lowers the body limit, and a small one passes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from .._errors import BadInput, Denied, Unavailable
from .._net.master import BodyRefused
from .._net.session import Session
from .._parallel import for_each
from .._quantities import format_size
from .._records import Json, Storage, record_of
from .hashing import BLOB_BYTES, part_of, read_range

Read = Callable[[str, int, int], bytes]  # As `read_range`.

_THREADS = 4
# Small blobs wait for the master's disk and not for the network, and those that wait together share a commit.
_THREADS_FOR_SMALL_BLOBS = 16
_SMALL_BLOB_BYTES = 1 << 20
_BLOBS_PER_QUESTION = 5000
_BYTES_PER_BLOB_NAME = 70  # In a JSON list, with some to spare.


class _Origin(NamedTuple):
    path: str
    offset: int
    size: int
    read: Read


def upload(
    session: Session, files: Mapping[str, list[Json]], read: Read = read_range
) -> dict[str, list[Json]]:
    """Returns the parts that hold each file on the master: its own, unless a proxy passes only smaller."""
    origins = {}
    for path, parts in files.items():
        offset = 0
        for part in parts:
            origins[part["sha256"]] = _Origin(path, offset, part["size"], read)
            offset += part["size"]
    sent_as = _send(session, {name: origins[name] for name in _missing(session, list(origins))})
    return {
        path: [piece for part in parts for piece in sent_as.get(part["sha256"], [part])]
        for path, parts in files.items()
    }


def upload_bytes(session: Session, content: bytes) -> list[Json]:
    """Sends them without asking whether the master has them, and returns the blobs that hold them there."""
    parts, offset = [], 0
    while offset < len(content):
        blob = content[offset : offset + min(BLOB_BYTES, session.master.body_limit)]
        part = part_of(blob)
        with suppress(BodyRefused):
            session.put_blob(part["sha256"], blob)
            parts.append(part)
            offset += len(blob)
    return parts


def _send(session: Session, blobs: dict[str, _Origin]) -> dict[str, list[Json]]:
    sizes = [origin.size for origin in blobs.values()]
    if sizes:
        _require_room(record_of(Storage, session.get("/storage")), sum(sizes))
    sent_as: dict[str, list[Json]] = {}
    with session.progress("uploading") as progress:
        advance = progress.counter(sum(sizes))

        def send(name: str) -> None:
            while name not in sent_as:
                with suppress(BodyRefused):
                    sent_as[name] = _send_blob(session, name, blobs[name])
            advance(blobs[name].size)

        for_each([name for name in blobs if blobs[name].size >= _SMALL_BLOB_BYTES], send, _THREADS)
        for_each([name for name in blobs if name not in sent_as], send, _THREADS_FOR_SMALL_BLOBS)
    return sent_as


def _require_room(storage: Storage, size: int) -> None:
    if storage.quota_bytes is not None and storage.used_bytes + size > storage.quota_bytes:
        raise Denied(
            f"{format_size(size)} more would pass your quota of {format_size(storage.quota_bytes)}, of which "
            f"{format_size(storage.used_bytes)} are used: delete old jobs, or ask the admin for more"
        )
    if size > storage.free_bytes:
        raise Unavailable(
            f"the master's disk has room for {format_size(storage.free_bytes)}, not {format_size(size)}: "
            "delete old jobs, or tell its admin"
        )


def _missing(session: Session, names: list[str]) -> list[str]:
    missing: list[str] = []
    asked = 0
    while asked < len(names):
        end = asked + min(_BLOBS_PER_QUESTION, session.master.body_limit // _BYTES_PER_BLOB_NAME)
        with suppress(BodyRefused):
            missing += session.post("/missing-blobs", {"blobs": names[asked:end]})["blobs"]
            asked = end
    return missing


def _send_blob(session: Session, name: str, origin: _Origin) -> list[Json]:
    content = origin.read(origin.path, origin.offset, origin.size)
    whole = part_of(content)
    if whole["sha256"] != name:
        raise BadInput(f"{origin.path} changed while it was being sent: submit again when it is complete")
    limit = session.master.body_limit
    if len(content) <= limit:
        session.put_blob(name, content)
        return [whole]
    starts = range(0, len(content), limit)
    pieces = [part_of(content[start : start + limit]) for start in starts]
    start_of = {piece["sha256"]: start for piece, start in zip(pieces, starts)}
    for piece in _missing(session, list(start_of)):  # An earlier submission may have sent the same pieces.
        session.put_blob(piece, content[start_of[piece] : start_of[piece] + limit])
    return pieces
