"""How a job ended, if that was not well."""

from __future__ import annotations

from dataclasses import dataclass

from .._console import printable
from .._errors import BlobLost, Error
from .._net.session import Session
from .._records import JobStatus, record_of
from .pack import Pack

_SHOWN_ERROR_LINES, _SHOWN_ERROR_CHARACTERS = 10, 2000
_SHOWN_CAUSES = 5


@dataclass(frozen=True)
class Failure:
    """`count` packs have failed alike. They printed `last_line` last, or that with other numbers.

    `indices` and `workers` are those of the first 20.
    """

    count: int
    error: str
    exit_code: int | None
    last_line: str
    indices: list[int]
    workers: list[str]

    def __str__(self) -> str:
        packs = f"{self.count} pack{'' if self.count == 1 else 's'}"
        return printable(": ".join(filter(None, (packs, self.error, self.last_line))))


def failures_of(session: Session, job_id: int) -> list[Failure]:
    return [record_of(Failure, each) for each in session.get(f"/jobs/{job_id}/failures")["items"]]


class JobFailed(Error):
    """A job ended without being done. `pack` is its first failed pack, if any, and `stderr` is that one's."""

    def __init__(self, message: str, status: JobStatus, pack: Pack | None = None, stderr: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.pack = pack
        self.stderr = stderr

    def __reduce__(self) -> tuple[object, ...]:
        # A pack holds connections, which cannot go to another process.
        return type(self), (str(self), self.status, None, self.stderr)


class JobCancelled(JobFailed):
    """Somebody cancelled the job."""


def require_done(session: Session, status: JobStatus) -> None:
    """Raises unless the ended job is done."""
    packs = status.packs
    if status.state == "cancelled":
        raise JobCancelled(
            f"job {status.id} was cancelled, with {packs.done} of {packs.total} packs done", status
        )
    if status.state != "failed":
        return
    failed = session.items(f"/jobs/{status.id}/packs", state="failed", details="true", limit=1)
    if not packs.failed or (first := next(failed, None)) is None:
        raise JobFailed(printable(f"job {status.id} failed: {status.error}"), status)
    pack = Pack(session, status.columns, first)
    try:
        stderr = pack.stderr
    except BlobLost as lost:
        stderr = f"its stderr is lost: {lost}"
    causes = failures_of(session, status.id)[:_SHOWN_CAUSES] if packs.failed > 1 else []
    lines = [
        f"job {status.id} failed in {packs.failed} of {packs.total} packs",
        *(f"  {cause}" for cause in causes),
        f"pack {pack.index}{f' {pack.values}' if pack.values else ''} on {pack.worker}: {pack.error}",
        *(f"  | {line}" for line in stderr[-_SHOWN_ERROR_CHARACTERS:].splitlines()[-_SHOWN_ERROR_LINES:]),
    ]
    raise JobFailed("\n".join(printable(line, kept="\t") for line in lines), status, pack, stderr)
