"""Takes calls from any thread, has a thread of its own send them in batches, and settles their futures.

It keeps a few batches on the grid for each slot, so that later ones are cut when the calls' pace is known.
A call that has waited a minute is sent regardless: from then on it needs this program no more.
"""

from __future__ import annotations

import atexit
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import count
from typing import Any

from .._console import say
from .._errors import CallFailed
from .._records import Json
from .._results.failure import JobFailed
from .batches import Batch, Call, Pace, files_of, take_batch
from .call_job import CallJob
from .interpreter.files import Parcel
from .pickler import Luggage, Packer, name_of
from .results import Results
from .setting import Setting

_BATCHES_PER_SLOT = 4
_LONGEST_HOLD_S = 60
_BATCHES_PER_REQUEST = 200
_MOST_UNSENT_BYTES = 256 << 20
_LONGEST_FAREWELL_S = 10


class Function:
    """A function as it was at one moment."""

    def __init__(self, function: object, packer: Packer) -> None:
        if not callable(function):
            raise TypeError(f"{function!r} is no function")
        self.name = name_of(function)
        self.luggage = Luggage()
        self.parcel: Parcel = packer.pack_function(function, self.luggage)


class Dispatcher:
    def __init__(self, setting: Setting, loads_results: bool) -> None:
        """Unless it `loads_results`, a future's result is a function that loads the call's."""
        self.packer = Packer()
        self._setting = setting
        self._loads_results = loads_results
        self._numbers = count()
        self._sources: set[str] = set()
        self._jobs: list[CallJob] = []
        self._job_begun_at = -math.inf  # The time that its environment took does not count as waiting.
        self._sender = threading.Thread(target=self._send_all, name="traygrid calls", daemon=True)

        self._changed = threading.Condition()  # It guards the rest.
        self._queue: deque[Call] = deque()
        self._unsent_bytes = 0  # Since the queue was last empty.
        self._batches_out = 0
        self.open_calls = 0
        self._slots = 1
        self._pace = Pace()
        self._is_closed = self._is_cancelled = self._is_in_haste = self._is_sending = False
        self._breakage: Exception | None = None  # No later call can succeed.
        self._sender.start()
        atexit.register(self._bid_farewell)

    @property
    def job_ids(self) -> list[int]:
        return [job.id for job in self._jobs if job.id is not None]

    def submit(self, function: Function, positional: tuple[object, ...], keywords: Json) -> Call:
        """Waits while too many bytes are still to be sent."""
        own = function.luggage
        luggage = Luggage(set(own.pieces), set(own.modules), self._sources)
        self._sources |= own.sources
        arguments = self.packer.pack_arguments(positional, keywords, luggage)
        with self._changed:
            self._changed.wait_for(lambda: self._unsent_bytes < _MOST_UNSENT_BYTES)
            if self._is_closed:
                raise RuntimeError("cannot schedule new futures after shutdown")
            call = Call(
                next(self._numbers), function.name, function.parcel, arguments, luggage, time.monotonic()
            )
            self._unsent_bytes += call.size + sum(piece.count_once() for piece in luggage.pieces)
            self._queue.append(call)
            self.open_calls += 1
            if len(self._queue) == 1 or self._unsent_bytes >= _MOST_UNSENT_BYTES:
                self._changed.notify_all()
        return call

    def close(self, cancel_unsent: bool = False, cancel_sent: bool = False) -> None:
        """Returns at once, so the garbage collector may call it."""
        with self._changed:
            self._is_closed = True
            self._is_cancelled |= cancel_sent
            unsent = list(self._queue) if cancel_unsent else []
            self._changed.notify_all()
        for call in unsent:
            call.future.cancel()

    def join(self) -> None:
        """After `close`, waits for the last call."""
        while self._sender.is_alive():
            self._sender.join(1)  # On Windows, Ctrl-C does not end a wait.

    def _send_all(self) -> None:
        while (batches := self._await_batches()) is not None:
            if self._is_cancelled:
                self._breakage = self._breakage or CallFailed("the call was cancelled")
                for job in self._jobs:
                    job.cancel()
                self._is_cancelled = False
            if batches:
                self._send(batches)
        for job in self._jobs:
            job.close()
            job.report_fetched()
        atexit.unregister(self._bid_farewell)

    def _await_batches(self) -> list[Batch] | None:
        """None when all is over."""
        with self._changed:
            self._is_sending = False
            self._changed.notify_all()
            while not self._is_cancelled and not (self._queue and self._room() > 0):
                if self._is_closed and not self._queue and self._batches_out == 0:
                    return None
                self._changed.wait(self._time_to_hold() if self._queue else None)
            size = min(self._pace.batch_size, math.ceil(len(self._queue) / self._slots))
            taken = [take_batch(self._queue, size) for _ in range(self._room() if self._queue else 0)]
            batches = list(filter(None, taken))
            self._batches_out += len(batches)
            self._unsent_bytes = self._unsent_bytes if self._queue else 0
            self._is_sending = True
            return batches

    def _time_to_hold(self) -> float:
        is_pressed = self._is_in_haste or self._breakage or self._unsent_bytes >= _MOST_UNSENT_BYTES
        held_since = max(self._queue[0].made_at, self._job_begun_at)
        return 0 if is_pressed else held_since + _LONGEST_HOLD_S - time.monotonic()

    def _room(self) -> int:
        """For how many more batches."""
        if self._time_to_hold() <= 0:
            return _BATCHES_PER_REQUEST
        return min(_BATCHES_PER_SLOT * self._slots - self._batches_out, _BATCHES_PER_REQUEST)

    def _send(self, batches: list[Batch]) -> None:
        try:
            if self._breakage:
                raise self._breakage
            self._slots = self._setting.slots()
            job = self._job_for(
                {module for batch in batches for call in batch for module in call.luggage.modules}
            )
            packs = files_of(batches, self._setting.allows_batches, self.packer, self._setting.session)
        except Exception as error:
            for batch in batches:
                self._fail(batch, error)
        else:
            is_new = job.id is None
            job.add(batches, packs)
            if is_new:
                self._job_begun_at = time.monotonic()

    def _job_for(self, modules: set[str]) -> CallJob:
        if self._jobs and self._jobs[-1].serves(modules):
            return self._jobs[-1]
        if self._jobs and self._jobs[-1].id is None:
            self._jobs.pop()  # What it needed could not be had.
        elif self._jobs:
            self._jobs[-1].close()
        modules.update(self._jobs[-1].modules if self._jobs else self._setting.packages)
        self._jobs.append(CallJob(self._setting, modules, self._settle, self._fail))
        return self._jobs[-1]

    def _settle(self, job: int, batch: Batch, pack: Json) -> None:
        results = Results(self._setting.session, job, pack, self._setting.allowed)
        if pack["state"] != "done" and len(batch) == 1:
            return self._fail(batch, results.failure())
        if pack["state"] != "done":
            for call in batch:
                call.is_suspect = True
            return self._retire(batch, 0)
        made, seconds = results.report()
        if seconds is not None:
            with self._changed:
                self._pace.learn(made, seconds, results.size)
        for call in batch[:made]:
            load = partial(results.load, call.number, self._sources)
            _fulfil(call.future, load) if self._loads_results else call.future.set_result(load)
        return self._retire(batch, made)

    def _fail(self, batch: Batch, error: Exception) -> None:
        if isinstance(error, JobFailed):
            self._breakage = error
        for call in batch:
            call.future.set_exception(error)
        self._retire(batch, len(batch))

    def _retire(self, batch: Batch, settled: int) -> None:
        """So many of its calls are settled, and the rest are to be sent again."""
        with self._changed:
            self.open_calls -= min(settled, len(batch))
            for call in reversed(batch[settled:]):
                call.made_at = time.monotonic()
                self._queue.appendleft(call)
            self._batches_out -= 1
            self._changed.notify_all()

    def _bid_farewell(self) -> None:
        """Python is ending, so whatever has not been sent goes now."""
        with self._changed:
            self._is_in_haste = True
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: not (self._queue or self._is_sending or self._is_cancelled), _LONGEST_FAREWELL_S
            )
            goes_on = self._batches_out > 0 and not self._breakage
        if goes_on and self.job_ids:
            say(
                f"Job {self.job_ids[-1]} goes on; grid.job({self.job_ids[-1]}) has its values(), and cancel()"
            )
        elif self._is_closed:
            self._sender.join(1)


def _fulfil(future: Future[Any], load: Callable[[], object]) -> None:
    try:
        value = load()
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(value)
