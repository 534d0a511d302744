"""How far a file's stamp can be trusted, as cli/submit/writers.hpp has it.

A program that has mapped a file into memory changes it without changing its times.
"""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress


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


def has_no_writers(path: str, file_system: str | None) -> bool:
    """True only if it is certain that no program has the file open, or mapped, for writing.

    The kernel grants a read lease only then. A writer that comes in that moment raises a signal here, so one
    is chosen that is ignored. On overlayfs, a lease does not see mappings.
    """
    if sys.platform == "linux" and file_system not in (None, "overlay"):
        import fcntl

        with suppress(OSError), open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return True
    return False
