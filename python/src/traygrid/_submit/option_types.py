"""What the table of job options is written in."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import NamedTuple, Protocol, Union


class Numbered(Protocol):
    """A `Job` is one."""

    @property
    def id(self) -> int: ...


Path = Union[str, PathLike[str]]
Paths = Union[Path, Iterable[Path]]
Texts = Union[str, Iterable[str]]
Jobs = Union[Numbered, int, Iterable[Union[Numbered, int]]]


class JobOption(NamedTuple):
    """`member` says where the submission has the value, and `scope` is "any", "command" or "app"."""

    keyword: str
    member: str
    type: str
    scope: str
    help: str
