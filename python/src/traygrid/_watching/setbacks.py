"""What has gone wrong with single files or jobs. Each problem is said once, and tried ever more rarely."""

from __future__ import annotations

import time
from collections.abc import Hashable
from dataclasses import dataclass

from .._console import say

_LONGEST_REST_S = 300


@dataclass
class _Setback:
    message: str = ""
    next_try: float = 0
    rest_s: float = 0.5


class Setbacks:
    def __init__(self) -> None:
        self._all: dict[Hashable, _Setback] = {}

    def is_due(self, key: Hashable) -> bool:
        return key not in self._all or time.monotonic() >= self._all[key].next_try

    def forget(self, key: Hashable) -> None:
        self._all.pop(key, None)

    def note(self, key: Hashable, message: str) -> bool:
        """Returns whether the problem is a new one."""
        setback = self._all.setdefault(key, _Setback())
        if is_new := setback.message != message:
            say(message)
        setback.message = message
        setback.rest_s = min(2 * setback.rest_s, _LONGEST_REST_S)
        setback.next_try = time.monotonic() + setback.rest_s
        return is_new
