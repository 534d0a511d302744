"""Makes the back end "traygrid" known to joblib, which is slow to import, whenever the user imports that."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _backend(**options: Any) -> object:
    from .joblib_backend import GridBackend

    return GridBackend(**options)


class _Finder:
    is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "joblib" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.has_location:
            execute = spec.loader.exec_module

            def execute_and_register(joblib: ModuleType) -> None:
                execute(joblib)
                if joblib.__name__ == name:
                    joblib.register_parallel_backend("traygrid", _backend)

            spec.loader.exec_module = execute_and_register
        return spec  # type: ignore[no-any-return]


def register_with_joblib() -> None:
    if joblib := sys.modules.get("joblib"):
        joblib.register_parallel_backend("traygrid", _backend)
    else:
        sys.meta_path.insert(0, _Finder())
