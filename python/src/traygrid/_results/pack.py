"""One pack of a job, and what it left behind."""

from __future__ import annotations

from functools import cached_property

from .._net.session import Session
from .._records import Json, PackState
from .file import File

STREAMS = ("stdout", "stderr")


def stream_entry(pack: Json, stream: str) -> Json:
    """What the pack's last finished attempt printed, as a file."""
    return {"name": stream, "parts": (pack.get("products") or {}).get(f"{stream}_parts", [])}


class _Streams:
    """The stdout and stderr of an attempt, which are fetched when they are first asked for."""

    def __init__(self, session: Session, record: Json) -> None:
        self._session = session
        self._record = record

    @cached_property
    def stdout_bytes(self) -> bytes:
        """Empty until an attempt has ended."""
        return File(self._session, stream_entry(self._record, "stdout")).read_bytes()

    @cached_property
    def stderr_bytes(self) -> bytes:
        return File(self._session, stream_entry(self._record, "stderr")).read_bytes()

    @property
    def stdout(self) -> str:
        """As UTF-8, with a mark for each byte that is not."""
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")


class FailedAttempt(_Streams):
    """`number` counts among its pack's attempts, from 1."""

    def __init__(self, session: Session, attempt: Json) -> None:
        super().__init__(session, attempt)
        self.number: int = attempt["number"]
        self.worker: str = attempt["worker"]
        self.exit_code: int | None = attempt["exit_code"]
        self.error: str = attempt["error"]
        self.runtime: float = attempt["runtime"]

    def __repr__(self) -> str:
        return f"<FailedAttempt {self.number} on {self.worker!r}: {self.error!r}>"


class Pack(_Streams):
    """As it was when it was listed. `values` is its row of the table, as text. Times are in seconds."""

    def __init__(self, session: Session, columns: list[str], pack: Json) -> None:
        super().__init__(session, pack)
        self.index: int = pack["index"]
        self.round: int = pack["round"]
        self.state: PackState = pack["state"]
        self.values: dict[str, str] = dict(zip(columns, pack.get("values", [])))
        self.attempts: int = pack["attempts"]
        self.worker: str | None = pack["worker"]
        self.backend: str | None = pack["backend"]
        self.exit_code: int | None = pack["exit_code"]
        self.error: str | None = pack.get("error")
        self.runtime: float | None = pack.get("runtime")
        self.cpu_time: float | None = pack.get("cpu_time")
        self.peak_memory_bytes: int | None = pack.get("peak_memory_bytes")

    def __repr__(self) -> str:
        return f"<Pack {self.index}, {self.state}{f', {self.values}' if self.values else ''}>"

    @property
    def files(self) -> dict[str, File]:
        """Those that `collect` matched, by their paths in the pack's folder."""
        entries = (self._record.get("products") or {}).get("files", [])
        return {entry["name"]: File(self._session, entry) for entry in entries}
