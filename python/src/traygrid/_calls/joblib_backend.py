"""The grid as a back end of joblib, and so of scikit-learn."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib.parallel import ParallelBackendBase

from .._grid import Grid, latest_grid
from .executor import Executor
from .setting import Setting


class GridBackend(ParallelBackendBase):  # type: ignore[misc]
    """It keeps one executor, so the interpreters stay warm from one `Parallel` to the next."""

    default_n_jobs = -1
    supports_retrieve_callback = True

    def __init__(self, grid: Grid | None = None, nesting_level: int | None = None, **options: Any) -> None:
        super().__init__(nesting_level=nesting_level)
        self._setting = Setting((grid or latest_grid())._session, **{"name": "joblib"} | options)
        self._executor: Executor | None = None

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """With 1, joblib would compute here."""
        return n_jobs if n_jobs is not None and n_jobs > 0 else max(2, self._setting.slots())

    def submit(self, batch: Any, callback: Callable[[Future[Any]], object] | None = None) -> Future[Any]:
        """The batch's items go as plain arguments, among which a large one that they share can be found."""
        self._executor = self._executor or Executor(self._setting)
        future = self._executor.submit(
            lambda items: [f(*args, **kwargs) for f, args, kwargs in items], batch.items
        )
        if callback:
            future.add_done_callback(callback)
        return future

    apply_async = submit  # Its name before joblib 1.5.

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if self._executor:
            self._executor.cancel()
        self._executor = None
