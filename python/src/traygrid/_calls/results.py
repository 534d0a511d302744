"""The results of one pack of calls."""

from __future__ import annotations

import json
import linecache
import re
import time
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

from .._console import printable, say
from .._errors import BadResult, BlobLost, CallFailed, Error, Unavailable
from .._net.session import Session
from .._records import Json
from .._results.pack import Pack
from .decoder import Allowed, Decoder, NotAllowed

_FRAME_WITHOUT_SOURCE = re.compile(r'^  File "(.*)", line (\d{1,9}), in .*\n(?!    )', re.MULTILINE)
_SHOWN_CHARACTERS = 4000
_MOST_FETCHES = 6
_HOW_TO_SEND_MORE = "Workers have only what the code imports. Send more with packages=[...] or inputs=[...]."


class RemoteTraceback(Exception):
    """The cause of an exception that a function raised on a worker."""


class Results:
    """They are downloaded when the first is loaded."""

    def __init__(self, session: Session, job: int, pack: Json, allowed: Allowed) -> None:
        self._session = session
        self._job = job
        self._pack = Pack(session, [], pack)
        self._allowed = allowed

    @property
    def size(self) -> int:
        return sum(file.size for file in self._pack.files.values())

    def report(self) -> tuple[int, float | None]:
        """How many of its calls were made, and in how many seconds, if that tells of their pace."""
        try:
            report = json.loads(self._pack.stdout)
            seconds = report.get("seconds")
            return max(int(report["calls"]), 1), None if seconds is None else max(0.0, float(seconds))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            return 1, None

    def failure(self) -> CallFailed:
        last_lines = self._pack.stderr[-_SHOWN_CHARACTERS:].splitlines()[-10:]
        head = f"the interpreter of pack {self._pack.index} of job {self._job} on {self._pack.worker}"
        lines = [f"{head}: {self._pack.error}", *(f"  | {line}" for line in last_lines)]
        return CallFailed("\n".join(map(printable, lines)))

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each call's number, and what it returned or raised."""
        for number in map(int, self._content[1]):
            try:
                yield number, self.load(number)
            except (BadResult, Unavailable):
                raise
            except Exception as error:
                yield number, error

    def load(self, number: int, sources: Container[str] = ()) -> Any:
        """Returns what the call returned, or raises what it raised. `sources` are the sent code's files."""
        subject = f"the result of call {number}"
        try:
            data, outcomes = self._content
            ending, node, *story = outcomes[str(number)]
            value = Decoder(data, self._allowed).decode(node)
            if ending == "raised":
                value = self._raisable(value, str(story[0]), sources)
        except NotAllowed as refusal:
            again = f"grid.job({self._job}).values(allow=...) loads it without computing it again"
            raise BadResult(printable(f"{subject} {refusal}; {again}")) from None
        except Error:
            raise
        except ImportError as error:
            raise BadResult(printable(f"{subject} needs {error.name}: install it")) from None
        except Exception as error:
            cause = f"{self._pack.worker} sent nothing that can be loaded for call {number} ({error!r})"
            way_out = "return simpler data, and tell the admin if only that worker does so"
            raise BadResult(printable(f"{cause}: {way_out}")) from None
        if ending == "raised":
            raise value
        if ending != "returned":
            raise BadResult(printable(f"{subject} cannot be sent back ({value}): return data"))
        return value

    @cached_property
    def _content(self) -> tuple[memoryview, Json]:
        content = self._download()
        if self._session.shows_progress:
            for line in self._pack.stderr[-_SHOWN_CHARACTERS:].splitlines():
                say(line.expandtabs())
        end = content.rfind(b"\n")
        return memoryview(content)[:end], json.loads(content[end:])

    def _download(self) -> bytes:
        """If the master finds that it has lost them, it has them computed again."""
        for fetches in range(1, _MOST_FETCHES):
            try:
                return self._pack.files["results"].read_bytes()
            except BlobLost:
                time.sleep(0.1 * fetches)
            route = f"/jobs/{self._job}/ended-packs?wait_ms=30000"
            while not (reply := self._session.post(route, {"among": str(self._pack.index)}))["items"]:
                if reply["job"]["packs"]["cancelled"]:
                    break
            self._pack = Pack(self._session, [], reply["items"][0]) if reply["items"] else self._pack
        return self._pack.files["results"].read_bytes()

    def _raisable(self, error: Exception, story: str, sources: Container[str]) -> Exception:
        """A worker lacks the source of code that was sent by value, such as a notebook's."""

        def with_source(frame: re.Match[str]) -> str:
            line = linecache.getline(frame[1], int(frame[2])).strip() if frame[1] in sources else ""
            return f"{frame[0]}    {line}\n" if line else frame[0]

        story = _FRAME_WITHOUT_SOURCE.sub(with_source, story)
        if isinstance(error, (ImportError, FileNotFoundError)):
            story += _HOW_TO_SEND_MORE
        if isinstance(error, StopIteration) or not isinstance(error, Exception):
            error = CallFailed(printable(f"the function raised {error!r}"))  # It would end the caller's loop.
        error.__cause__ = RemoteTraceback(printable(f"on {self._pack.worker}\n{story.rstrip()}", kept="\n\t"))
        return error
