"""A job as it stands before its files have been sent."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from .._console import printable
from .._records import Json
from .inputs import Input
from .origin import given_here
from .sharing import Share

_LONGEST_DEFAULT_NAME = 48  # In characters, of which each may take four of the master's 200 bytes.


@dataclass
class Draft:
    members: Json  # Of the submission, less its files.
    default_name: str
    inputs: list[Input] = field(default_factory=list)
    pack_inputs: dict[int, list[Input]] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)
    keeps_times: bool = False  # The copies of its inputs are given the times of the originals.
    # These files are an earlier job's, as the master has them.
    sent_inputs: list[Json] = field(default_factory=list)
    sent_pack_inputs: dict[int, list[Json]] = field(default_factory=dict)

    def all_inputs(self) -> Iterator[Input]:
        return chain(self.inputs, *self.pack_inputs.values())

    def note_origin(self, option: str, given: object) -> None:
        """Does so only if a path was given, and only for a job that keeps its origin."""
        if isinstance(given, (str, os.PathLike)) and "origin" in self.members:
            self.members["origin"].append(given_here(option, given))

    def take_options(self, members: Json) -> None:
        """`members` are as `members_of` gives them."""
        self.shares = members["needs"].get("shares", [])
        shares = [{"path": share.path, "writable": share.is_writable} for share in self.shares]
        self.members |= {"name": _shortened(self.default_name)} | members
        self.members["needs"] = members["needs"] | {"shares": shares}


def _shortened(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_DEFAULT_NAME else f"{name[:_LONGEST_DEFAULT_NAME]}..."
