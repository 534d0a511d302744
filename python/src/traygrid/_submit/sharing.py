"""Folders that this machine shares with workers. A share goes by the name given, which may be a link here."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from .._errors import BadInput
from .._records import Json
from .hashing import Stamp
from .inputs import full_path

_WRITABLE = ":rw"
_CLOCK_TICK_S = 0.02


@dataclass(frozen=True)
class Share:
    path: str
    real_path: str
    is_writable: bool

    @staticmethod
    def parse(text: str) -> Share:
        """PATH or PATH:rw."""
        path = text.removesuffix(_WRITABLE)
        if not os.path.isdir(os.path.expanduser(path)):
            raise BadInput(f"shared='{path}' is not a folder here: mount it where the workers have it")
        return Share(full_path(path), os.path.realpath(full_path(path)), text.endswith(_WRITABLE))


def shared_name(shares: list[Share], real_path: str) -> str | None:
    """What workers call a path, if it lies on one of the shares."""
    for share in shares:
        if PurePath(real_path).is_relative_to(share.real_path):
            return (share.path / PurePath(real_path).relative_to(share.real_path)).as_posix()
    return None


def in_place(real_path: str, name: str) -> Json:
    """A time in whole seconds would not show a change within the same second, so that one is waited out."""
    unsettled_s = Stamp.of(real_path).modified_at + 1 + _CLOCK_TICK_S - time.time()
    if 0 < unsettled_s < 2:
        time.sleep(unsettled_s)
    # A change through a mapping sets the time only if its page was on disk, so the file is written out first.
    with suppress(OSError), open(real_path, "rb") as file:
        os.fsync(file.fileno())
    stamp = Stamp.of(real_path)
    return {"path": name, "parts": [{"size": stamp.size}], "modified_at": stamp.modified_at}
