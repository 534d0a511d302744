"""A file among a job's results."""

from __future__ import annotations

import base64
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from .._errors import Conflict, NotFound
from .._net.session import Session
from .._parallel import for_each
from .._quantities import format_size
from .._records import Json

DOWNLOAD_THREADS = 4
_PIECE_BYTES = 1 << 20


class File:
    """Nothing is downloaded until you ask for it, and then it is held against its hashes.

    If an app wrote it straight to a share, it is read from there: from `shared_path`, which is else None.
    """

    def __init__(self, session: Session, entry: Json) -> None:
        self._session = session
        self._entry = entry
        self.name: str = entry["name"]
        self.size: int = size_of(entry)
        self.shared_path: Path | None = Path(entry["path"]) if entry.get("path") else None

    def __repr__(self) -> str:
        return f"<File {self.name!r}, {format_size(self.size)}>"

    def read_bytes(self) -> bytes:
        if self.shared_path:
            return on_share(self._entry).read_bytes()
        return b"".join(map(self._session.get_part, self._entry.get("parts", [])))

    def read_text(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.read_bytes().decode(encoding, errors)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes it to `path`, in constant memory, and returns that."""
        target = Path(path).expanduser()
        if self.shared_path and target.exists() and target.samefile(on_share(self._entry)):
            return target
        draft = target.parent / f".traygrid-{secrets.token_hex(8)}"
        try:
            download(self._session, self._entry, draft, target)
        finally:
            draft.unlink(missing_ok=True)
        return target


def size_of(entry: Json) -> int:
    return sum(part["size"] for part in entry.get("parts", []))


def on_share(entry: Json) -> Path:
    path = Path(entry["path"])
    if not path.is_file():
        raise NotFound(f"{entry['name']!r} was written to {entry['path']!r}, which cannot be read here")
    if (path.stat().st_size, path.stat().st_mtime_ns // 10**9) != (size_of(entry), entry["modified_at"]):
        raise Conflict(f"{entry['name']!r} was written to {entry['path']!r}, and has changed since")
    return path


def holds_part(file: BinaryIO, part: Json) -> bool:
    """Whether an open file has these bytes next."""
    if not part.get("sha256"):
        return file.read(part["size"]) == base64.b64decode(part.get("data", ""))
    digest = hashlib.sha256()
    for start in range(0, part["size"], _PIECE_BYTES):
        digest.update(file.read(min(_PIECE_BYTES, part["size"] - start)))
    return bool(digest.hexdigest() == part["sha256"])


def set_attributes(entry: Json, path: Path) -> None:
    """Gives `path` the file's run bit and time, where the file system and the file's owner allow it."""
    with suppress(OSError):
        if entry.get("executable"):
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)
        time_us = (
            os.stat(entry["path"]).st_mtime_ns // 1000 if entry.get("path") else entry.get("modified_us")
        )
        if time_us:
            os.utime(path, ns=(path.stat().st_atime_ns, 1000 * time_us))


def download(
    session: Session,
    entry: Json,
    draft: Path,
    path: Path,
    threads: int = DOWNLOAD_THREADS,
    advance: Callable[[int], None] | None = None,
) -> None:
    """The file appears under `path` only when it is whole. What `draft` has of it already is used."""
    if entry["name"].endswith("/"):
        path.mkdir(parents=True, exist_ok=True)
        return set_attributes(entry, path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if entry.get("path"):
            draft.unlink(missing_ok=True)
            shutil.copyfile(on_share(entry), draft)
            on_share(entry)
            if advance:
                advance(size_of(entry))
        else:
            _fill_from_master(session, entry, draft, threads, advance)
    except BaseException as error:
        # What has arrived is kept for the next fetch, unless it fills a disk that is short of room.
        if isinstance(error, OSError) or len(entry.get("parts", [])) <= 1:
            draft.unlink(missing_ok=True)
        raise
    set_attributes(entry, draft)
    draft.replace(path)


def _fill_from_master(
    session: Session, entry: Json, draft: Path, threads: int, advance: Callable[[int], None] | None
) -> None:
    def write(placed: tuple[int, Json]) -> None:
        offset, part = placed
        with draft.open("r+b") as file:
            file.seek(offset)
            if not (resumes and holds_part(file, part)):
                file.seek(offset)
                file.write(session.get_part(part))
        if advance:
            advance(part["size"])

    # A draft with a second link is a local run's output, and not ours to write to.
    resumes = draft.exists()
    if resumes and (draft.stat().st_nlink > 1 or draft.stat().st_size > size_of(entry)):
        draft.unlink()
    draft.open("ab").close()
    parts = entry.get("parts", [])
    for_each(list(zip(accumulate((part["size"] for part in parts), initial=0), parts)), write, threads)
