"""What can go wrong. Each message names the thing, the cause and the way out."""

from __future__ import annotations


class Error(Exception):
    """The base of all of Traygrid's errors."""


class BadInput(Error, ValueError):
    """What was given cannot be used. `field` is the member of the request that the master blames, if any."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Denied(Error):
    """There is no invite, or it is revoked, or its role or quota does not allow this."""


class NotFound(Error, LookupError):
    """There is no such job, pack, file, app or worker."""


class Conflict(Error):
    """The state of things forbids it, or a download does not match its hash."""


class BlobLost(Conflict, NotFound):
    """The master's copy of a blob is damaged or gone. If it is a result, the master computes it again."""


class Unavailable(Error):
    """The master cannot be reached or has no room. The same call may succeed later."""


class Untrusted(Error):
    """Whoever answers is not the master of the invite. The token was not sent."""


class CallFailed(Error):
    """A function's interpreter crashed or was stopped, or it raised an exception that has no class here."""


class BadResult(Error):
    """What a function returned cannot come back, or may not be loaded."""


class TimedOut(Error, TimeoutError):
    """The time for waiting is over. The job goes on."""
