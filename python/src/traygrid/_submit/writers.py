"""How far a file's stamp can be trusted, as cli/submit/writers.hpp has it.

A program that has mapped a file into memory changes it without changing its times.
"""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from typing import Literal

_LOCAL_FILE_SYSTEMS = ("btrfs", "exfat", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "vfat", "xfs", "zfs")


def file_systems() -> dict[int, str]:
    """The kind of each mounted file system, by its device. Empty but on Linux."""
    kinds = {}
    with suppress(OSError), open("/proc/self/mountinfo", errors="replace") as mounts:
        for mount in mounts:
            major, minor = map(int, mount.split()[2].split(":"))
            kinds[os.makedev(major, minor)] = mount.partition(" - ")[2].split()[0]
    return kinds


def times_show_new_writers(file_system: str | None) -> bool:
    """Whether a file's times are sure to change when a program that opens it from now on writes to it."""
    return file_system in ("btrfs", "ext4", "f2fs", "xfs")


def writers_of(path: str, file_system: str | None) -> Literal["none", "some", "unknown"]:
    """Whether a program has the file open for writing. A file server refuses leases in any case."""
    answer = _ask_for_lease(path)  # Opening the file also makes NFS look at it anew.
    return answer if file_system in _LOCAL_FILE_SYSTEMS else "unknown"


def has_no_writers(path: str, file_system: str | None) -> bool:
    """True only if it is certain that no program has the file open, or mapped, for writing.

    On overlayfs, a lease does not see mappings.
    """
    return file_system not in (None, "overlay") and _ask_for_lease(path) == "none"


def _ask_for_lease(path: str) -> Literal["none", "some", "unknown"]:
    """The kernel grants a read lease only on a file without writers, and only to its owner and to root.

    A writer that comes in that moment raises a signal here, so one is chosen that is ignored.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return "some"
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return "none"
    return "unknown"
