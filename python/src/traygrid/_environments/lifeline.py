"""For a process whose parent has given it a session of its own, and holds its input open."""

import os
import signal
import sys
import threading


def end_with_parent() -> None:
    """Once the input ends, so does this process, with all that it has started.

    On Windows the parent sees to that, as no DLL can be loaded there while a thread reads the input.
    """
    if sys.platform != "win32":

        def watch() -> None:
            os.read(0, 1)
            os.killpg(0, signal.SIGKILL)

        threading.Thread(target=watch, daemon=True).start()
