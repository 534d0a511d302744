"""A file among a job's results."""

from __future__ import annotations

import base64
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from .._errors import Conflict, NotFound
from .._net.session import Session
from .._parallel import for_each
from .._quantities import format_size
from .._records import Json

DOWNLOAD_THREADS = 4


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
            return _on_share(self._entry).read_bytes()
        return b"".join(map(self._session.get_part, self._entry.get("parts", [])))

    def read_text(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.read_bytes().decode(encoding, errors)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes it to `path`, in constant memory, and returns that."""
        target = Path(path).expanduser()
        download(self._session, self._entry, target)
        return target


def size_of(entry: Json) -> int:
    return sum(part["size"] for part in entry.get("parts", []))


def _on_share(entry: Json) -> Path:
    path = Path(entry["path"])
    if not path.is_file():
        raise NotFound(f"{entry['name']!r} was written to {entry['path']!r}, which cannot be read here")
    if (path.stat().st_size, path.stat().st_mtime_ns // 10**9) != (size_of(entry), entry["modified_at"]):
        raise Conflict(f"{entry['name']!r} was written to {entry['path']!r}, and has changed since")
    return path


def _copy(source: Path, path: Path) -> None:
    """It may well be where it is wanted already."""
    if not (path.exists() and path.samefile(source)):
        with drafting(path) as draft:
            shutil.copyfile(source, draft)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """An empty file to fill, which appears under `path` only when it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent / f".traygrid-{secrets.token_hex(8)}"
    try:
        draft.touch(exist_ok=False)
        yield draft
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def download(
    session: Session,
    entry: Json,
    path: Path,
    threads: int = DOWNLOAD_THREADS,
    advance: Callable[[int], None] = lambda size: None,
) -> None:
    def write(placed: tuple[int, Json]) -> None:
        offset, part = placed
        content = session.get_part(part)
        with draft.open("r+b") as file:
            file.seek(offset)
            file.write(content)
        advance(len(content))

    if entry.get("path"):
        _copy(_on_share(entry), path)
        advance(size_of(entry))
        return
    parts = entry.get("parts", [])
    offsets = accumulate((part["size"] for part in parts), initial=0)
    with drafting(path) as draft:
        for_each(list(zip(offsets, parts)), write, threads)
        if entry.get("executable"):
            mode = draft.stat().st_mode
            draft.chmod(mode | (mode & 0o444) >> 2)


def is_on_disk(entry: Json, path: Path) -> bool:
    def matches(content: bytes, part: Json) -> bool:
        if part.get("sha256"):
            return bool(hashlib.sha256(content).hexdigest() == part["sha256"])
        return content == base64.b64decode(part.get("data", ""))

    if entry.get("path") or not path.is_file() or path.stat().st_size != size_of(entry):
        return False
    with suppress(OSError), path.open("rb") as file:
        return all(matches(file.read(part["size"]), part) for part in entry.get("parts", []))
    return False
