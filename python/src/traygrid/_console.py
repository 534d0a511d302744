"""Messages and progress, for a notebook, a terminal or a log. Text from the grid stays text in all three."""

from __future__ import annotations

import html
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from ._quantities import format_size

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIPE_LINE = "\r\x1b[K"


def printable(text: str, kept: str = "") -> str:
    """Spells out what could steer a terminal or turn a line round, and the bytes that were not UTF-8."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in kept else _spelt_out(ord(found[0])), text)


def _spelt_out(code: int) -> str:
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _write(text: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(text)
        sys.stderr.flush()


def say(message: str) -> None:
    _write(f"{_WIPE_LINE if _is_terminal() else ''}{printable(message)}\n")


class _Log:
    """A line now and then, and none for work that is soon over."""

    delay_s = interval_s = 30.0

    def draw(self, title: str, share: float, note: str) -> None:
        say(f"{title}: {note}")

    def step_aside(self) -> None:
        pass

    def close(self) -> None:
        pass


class _Terminal(_Log):
    delay_s, interval_s = 0.2, 0.1
    cells = 24
    is_drawn = False

    def draw(self, title: str, share: float, note: str) -> None:
        bar = "#" * round(share * self.cells)
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        line = printable(f"{title} [{bar:-<{self.cells}}] {note}")[: columns - 1]
        _write(f"{_WIPE_LINE}{line}")
        self.is_drawn = True

    def step_aside(self) -> None:
        if self.is_drawn:
            _write(_WIPE_LINE)
        self.is_drawn = False

    def close(self) -> None:
        _write("\n")


class _Notebook(_Log):
    delay_s = interval_s = 0.2
    handle: Any = None

    def draw(self, title: str, share: float, note: str) -> None:
        bar = f'<progress value="{share:.4f}" style="width: 20em; vertical-align: middle"></progress>'
        forms = {
            "text/plain": printable(f"{title}: {note}"),
            "text/html": f"<div>{html.escape(title)} {bar} {html.escape(note)}</div>",
        }
        if self.handle is None:
            self.handle = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
        else:
            self.handle.update(forms, raw=True)


class Progress:
    """A bar that appears once the work has taken a moment. Any thread may move it."""

    def __init__(self, title: str, shown: bool) -> None:
        self._title = title
        self._view = _Notebook() if _is_notebook() else _Terminal() if _is_terminal() else _Log()
        self._due = time.monotonic() + self._view.delay_s if shown else float("inf")
        self._lock = threading.RLock()
        self._latest = (0.0, "")
        self._has_appeared = False

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._due = float("inf")
            if self._has_appeared:
                self._view.draw(self._title, *self._latest)
                self._view.close()
            self._has_appeared = False

    def show(self, done: float, total: float, note: str) -> None:
        with self._lock:
            self._latest = (min(done / total, 1) if total > 0 else 0, note)
            if time.monotonic() >= self._due:
                self._view.draw(self._title, *self._latest)
                self._due = time.monotonic() + self._view.interval_s
                self._has_appeared = True

    def step_aside(self) -> None:
        """Frees a terminal's line for what the user prints, until the bar next moves."""
        self._view.step_aside()

    def counter(self, total: int, spell: Callable[[int], str] = format_size) -> Callable[[int], None]:
        """A function that adds to what is done of `total`."""
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            with self._lock:
                done += amount
                self.show(done, total, f"{spell(done)} of {spell(total)}")

        return advance
