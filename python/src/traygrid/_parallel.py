"""A few threads for transfers, which give up together."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_this_thread = threading.local()


class _Abandoned(Exception):
    pass


def pause(seconds: float) -> None:
    """Sleeps. In a thread of `for_each` it raises once the work is abandoned, which ends any retrying."""
    abandoned: threading.Event | None = getattr(_this_thread, "abandoned", None)
    if abandoned is None:
        time.sleep(seconds)
    elif abandoned.wait(seconds):
        raise _Abandoned


def for_each(items: Sequence[Item], action: Callable[[Item], object], threads: int) -> None:
    """Raises the first error. Ctrl-C returns at once, and leaves each thread to finish its one item."""
    if min(threads, len(items)) <= 1:
        for item in items:
            action(item)
        return
    remaining = iter(items)
    lock = threading.Lock()
    abandoned = threading.Event()
    errors: list[Exception] = []

    def work() -> None:
        _this_thread.abandoned = abandoned
        try:
            while not abandoned.is_set():
                with lock:
                    taken = list(islice(remaining, 1))
                if not taken:
                    return
                action(taken[0])
        except Exception as error:
            errors.append(error)
            abandoned.set()

    crew = [threading.Thread(target=work, daemon=True) for _ in range(min(threads, len(items)))]
    try:
        for thread in crew:
            thread.start()
        for thread in crew:
            thread.join()
    finally:
        abandoned.set()
    if errors:
        raise errors[0]
