"""The grid as a `concurrent.futures.Executor`."""

from __future__ import annotations

import concurrent.futures
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from .dispatcher import Dispatcher, Function
from .setting import Setting

Result = TypeVar("Result")


class Executor(concurrent.futures.Executor):
    """What `Grid.executor` returns. A future can be cancelled until its call has been sent."""

    def __init__(self, setting: Setting) -> None:
        self._dispatcher = Dispatcher(setting, loads_results=True)
        weakref.finalize(self, self._dispatcher.close)

    @property
    def job_ids(self) -> list[int]:
        """Its jobs so far. It begins another when a call needs other modules than the last job has."""
        return self._dispatcher.job_ids

    def submit(
        self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> concurrent.futures.Future[Result]:
        return self._dispatcher.submit(Function(fn, self._dispatcher.packer), args, kwargs).future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._dispatcher.close(cancel_unsent=cancel_futures)
        if wait:
            self._dispatcher.join()

    def cancel(self) -> None:
        """Shuts down, and also stops the calls that have been sent. Their futures raise `JobCancelled`."""
        self._dispatcher.close(cancel_unsent=True, cancel_sent=True)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self.cancel()
        self.shutdown(wait=kind is not KeyboardInterrupt)
