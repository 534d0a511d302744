"""A function over many values, in order and in bounded memory."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import wait
from typing import TypeVar

from .batches import Call
from .dispatcher import Dispatcher, Function
from .setting import Setting

Result = TypeVar("Result")

# So far it runs ahead of its reader.
_MOST_CALLS = 10_000
_MOST_ARGUMENT_BYTES = 64 << 20
_CALLS_PER_REFILL = 100


class MapResults(Iterator[Result]):
    """What `Grid.map` returns. After a call's exception, or Ctrl-C, it can be read on."""

    def __init__(
        self, setting: Setting, function: Callable[..., Result], iterables: Sequence[Iterable[object]]
    ) -> None:
        self._values: Iterator[tuple[object, ...]] | None = zip(*iterables)
        self._dispatcher = Dispatcher(setting, loads_results=False)
        self._closer = weakref.finalize(self, self._dispatcher.close)
        self._function = Function(function, self._dispatcher.packer)
        self._calls: deque[Call] = deque()
        self._argument_bytes = 0
        self._error: Exception | None = None  # Of the values, which is raised in its turn.
        self._given = 0
        sizes = [len(each) for each in iterables if isinstance(each, Sized)]
        self._total = min(sizes, default=None)
        self._progress = setting.session.progress(self._function.name)
        self._is_being_read = False
        self._fill(is_quick=len(sizes) == len(iterables))
        if self._error and not self._calls:
            raise self._error

    @property
    def job_ids(self) -> list[int]:
        """Its jobs so far; mostly one."""
        return self._dispatcher.job_ids

    def __next__(self) -> Result:
        if not self._is_being_read:
            # Dropping it cancels it only from now on: an unread one may have been started for its effects.
            self._is_being_read = True
            self._closer.detach()
            weakref.finalize(self, self._dispatcher.close, True, True).atexit = False
        if self._given % _CALLS_PER_REFILL == 0 or not self._calls or not self._calls[0].future.done():
            self._fill(is_quick=self._total is not None)
        if not self._calls:
            self._show_progress()
            self._progress.__exit__()
            self._dispatcher.close()
            error, self._error = self._error, None
            raise error or StopIteration
        while not self._calls[0].future.done():
            self._show_progress()
            wait([self._calls[0].future], timeout=0.2)
        self._progress.step_aside()
        call = self._calls.popleft()
        self._argument_bytes -= call.size
        self._given += 1
        result: Result = call.future.result()()
        return result

    def cancel(self) -> None:
        """Stops the calls that are left."""
        self._values = None
        self._calls.clear()
        self._dispatcher.close(cancel_unsent=True, cancel_sent=True)

    def _fill(self, is_quick: bool) -> None:
        """Values that may be slow to come are taken only until there is a result to give."""
        while self._values and len(self._calls) < _MOST_CALLS and self._argument_bytes < _MOST_ARGUMENT_BYTES:
            try:
                call = self._dispatcher.submit(self._function, next(self._values), {})
            except Exception as error:
                self._values, self._error = None, None if isinstance(error, StopIteration) else error
                return
            self._calls.append(call)
            self._argument_bytes += call.size
            if not is_quick and self._calls[0].future.done():
                return

    def _show_progress(self) -> None:
        total = self._given + len(self._calls) if self._total is None else self._total
        done = self._given + len(self._calls) - self._dispatcher.open_calls
        self._progress.show(done, total, f"{done} of {total} calls")
