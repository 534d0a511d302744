"""A job as it stands before its files have been sent, and the options that every job has."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from .._console import printable
from .._errors import BadInput
from .._quantities import Size, Time, bytes_of, seconds_of
from .._records import COMMAND_APP, Json, record_of
from .inputs import Input
from .sharing import Share
from .text import text_of, texts_of

_LONGEST_DEFAULT_NAME = 48  # In characters, of which each may take four of the master's 200 bytes.


@dataclass
class Draft:
    members: Json  # Of the submission, less its files.
    default_name: str
    inputs: list[Input] = field(default_factory=list)
    pack_inputs: dict[int, list[Input]] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)

    def all_inputs(self) -> Iterator[Input]:
        return chain(self.inputs, *self.pack_inputs.values())


def whole_number(what: str, value: Any) -> int | None:
    try:
        return None if value is None else operator.index(value)
    except TypeError:
        raise BadInput(f"{what} must be a whole number, not {value!r}") from None


def without_unset(members: Json) -> Json:
    """Leaves the defaults to the master."""
    return {name: value for name, value in members.items() if value not in (None, [], {})}


@dataclass(frozen=True)
class JobOptions:
    name: str | None
    cpus: int | None
    gpus: int | None
    memory: Size | None
    os: str | None
    needs: object
    shared: object
    priority: int | None
    timeout: Time | None
    retries: int | None
    max_failures: int | None
    replicas: int | None
    duplicates: bool
    after: object
    network: bool = False
    backend: str | None = None

    @staticmethod
    def among(arguments: Json) -> JobOptions:
        """Picks them from a function's arguments, which spell them out for the sake of `help`."""
        return record_of(JobOptions, arguments)

    def apply_to(self, draft: Draft) -> None:
        counts = ("priority", "retries", "max_failures", "replicas")
        members: Json = {name: whole_number(name, getattr(self, name)) for name in counts}
        members["name"] = _shortened(draft.default_name) if self.name is None else text_of("name", self.name)
        members["timeout"] = None if self.timeout is None else seconds_of("timeout", self.timeout)
        members["duplicates"] = bool(self.duplicates)
        earlier = self.after if isinstance(self.after, Iterable) else [self.after]
        members["after"] = [
            whole_number("after", getattr(job, "id", job)) for job in earlier if job is not None
        ]
        draft.shares = [Share.parse(text) for text in texts_of("shared", self.shared)]
        needs = without_unset(self._needs(draft.shares))
        if draft.members["app"] == COMMAND_APP and sys.platform == "win32":
            needs.setdefault("os", "windows")  # The master takes any other submitter for Linux.
        draft.members |= without_unset(members) | {"needs": needs}

    def _needs(self, shares: list[Share]) -> Json:
        return {
            "cpus": whole_number("cpus", self.cpus),
            "gpus": whole_number("gpus", self.gpus),
            "memory_bytes": None if self.memory is None else bytes_of("memory", self.memory),
            "os": self.os,
            "tags": texts_of("needs", self.needs),
            "backend": self.backend,
            "network": bool(self.network),
            "shares": [{"path": share.path, "writable": share.is_writable} for share in shares],
        }


def _shortened(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_DEFAULT_NAME else f"{name[:_LONGEST_DEFAULT_NAME]}..."
