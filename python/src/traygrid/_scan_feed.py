"""Feeds `fbp` with frames from memory. kernels/apps/tomography/live/fed_scan.hpp describes the pieces."""

from __future__ import annotations

import struct
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ._errors import BadInput, Conflict, Error
from ._feed import ClosedOnExit
from ._job import Job

_HEADER = struct.Struct("<8s10I")
_SAMPLE_KINDS = "uif"
_LIVE_SLICES = 3
_MOST_PIECE_BYTES = 128 << 20
_LEAST_BAND_BYTES = 2 << 20
_SLAB_ROWS = 32


def degrees_of(angles: object) -> list[float]:
    import numpy as np

    with suppress(TypeError, ValueError):
        degrees = np.atleast_1d(np.asarray(angles, float))
        if degrees.ndim == 1 and np.isfinite(degrees).all():
            return list(degrees.tolist())
    raise BadInput("angles must be finite numbers in degrees, one for each view")


class ScanFeed(ClosedOnExit):
    """A scan whose frames go to `job` as they are taken. `Grid.feed_scan` returns it.

    Frames are NumPy arrays, of one image or of several, and are copied. Flats, darks and views may come in
    any order. As a context, it is closed at the end. After an exception, the job uses what has come.
    """

    def __init__(self, job: Job, degrees: list[float], rows: str) -> None:
        self.job = job
        self._feed = job.feed()
        self._wanted_rows = rows
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._waiting: list[Any] = []  # These images are all of one type.
        self._shape: tuple[int, ...] | None = None
        self._frames = 0
        self._is_closed = False
        self._error: Error | None = None
        self._lists: dict[str, list[object]] = {
            "views": [],
            "flats": [],
            "darks": [],
            "flat_places": [],
            "angles": list(degrees),
            "angle_unit": ["deg"],
            "planned_views": [len(degrees)],
            "complete": [],
        }
        self._told = dict.fromkeys(self._lists, 0)
        self._planned_views = len(degrees)

    def __enter__(self) -> ScanFeed:
        return self

    def add_views(self, frames: object, angles: float | Iterable[float] | None = None) -> None:
        """`angles` are in degrees. They are needed unless `feed_scan` was given all of them."""
        images = self._images_of(frames)
        degrees = [] if angles is None else degrees_of(angles)
        with self._lock:
            if self._planned_views > 0 and degrees:
                raise BadInput(
                    "feed_scan has the angles already: give them there or with the views, not both"
                )
            if self._planned_views == 0 and len(degrees) != len(images):
                raise BadInput(f"{len(images)} views need as many angles, here or all at once in feed_scan")
            if 0 < self._planned_views < len(self._lists["views"]) + len(images):
                raise BadInput(f"feed_scan was given {self._planned_views} angles, and these views are more")
            self._lists["angles"] += degrees
            self._add("views", images)

    def add_flats(self, frames: object) -> None:
        """Flats that come at different times let the job follow a beam that drifts."""
        self._add("flats", self._images_of(frames))

    def add_darks(self, frames: object) -> None:
        self._add("darks", self._images_of(frames))

    def close(self, failure: str | None = None) -> Job:
        """Ends the scan, and returns its job without waiting for it. `failure` says why it broke off."""
        with self._lock:
            if self._is_closed:
                return self.job
            self._is_closed = True
            if failure is None and len(self._lists["views"]) >= self._planned_views:
                self._lists["complete"].append("true")
            try:
                self._send()
            finally:
                self._feed.close(failure)
        return self.job

    def _images_of(self, frames: object) -> Any:
        import numpy as np

        images = np.asarray(frames)
        if images.ndim == 2:
            images = images[np.newaxis]
        kind, size = images.dtype.kind, images.dtype.itemsize
        if images.ndim != 3 or 0 in images.shape[1:] or kind not in _SAMPLE_KINDS or size > 8:
            raise BadInput(
                "frames are numbers, as [row][column] or [image][row][column], "
                f"not {images.dtype} of shape {np.shape(frames)}"
            )
        self._shape = self._shape or images.shape[1:]
        if images.shape[1:] != self._shape:
            raise BadInput(f"these frames have the shape {images.shape[1:]}, but the first had {self._shape}")
        return images

    def _add(self, role: str, images: Any) -> None:
        with self._lock:
            if self._error is not None:
                raise self._error
            if self._is_closed:
                raise Conflict("the scan is closed")
            stored_type = images.dtype.newbyteorder("<")
            for image in images:
                is_full = len(self._waiting) * image.nbytes >= _MOST_PIECE_BYTES
                if self._waiting and (is_full or self._waiting[0].dtype != stored_type):
                    self._send()
                self._waiting.append(image.astype(stored_type, order="C"))
                if role == "flats":
                    self._lists["flat_places"].append(len(self._lists["views"]))
                self._lists[role].append(self._frames)
                self._frames += 1
            if self._timer is None:
                # Every plan step is told of every piece, so the more there are, the longer the next waits.
                self._timer = threading.Timer(max(0.12, self._feed.pieces / 2000), self._send_when_due)
                self._timer.daemon = True
                self._timer.start()

    def _send_when_due(self) -> None:
        with self._lock:
            self._timer = None
            try:
                if self._waiting and not self._is_closed:
                    self._send()
            except Error as error:  # The next frame's call raises it.
                self._error = error

    def _send(self) -> None:
        lines = [
            "\t".join(map(str, [name, self._told[name], *words[self._told[name] :]])) + "\n"
            for name, words in self._lists.items()
            if len(words) > self._told[name]
        ]
        journal = "".join(lines).encode()
        layout, parts = self._pixel_parts() if self._waiting else ([0] * 9, [])
        self._feed.add(_HEADER.pack(b"FBPFEED1", len(journal), *layout) + journal, *parts)
        self._told = {name: len(words) for name, words in self._lists.items()}
        self._waiting = []

    def _pixel_parts(self) -> tuple[list[int], list[bytes]]:
        """Gives the rest of the header, and the live rows and the bands of the waiting images."""
        images = self._waiting
        (rows, columns), sample = images[0].shape, images[0].dtype
        slab_bytes = _SLAB_ROWS * columns * sample.itemsize * len(images)
        band_rows = min(rows, _SLAB_ROWS * (1 + (_LEAST_BAND_BYTES - 1) // slab_bytes))
        live_rows = self._live_rows(rows)
        parts = [b"".join(image[live_rows].tobytes() for image in images)]
        parts += [
            b"".join(image[top : top + band_rows] for image in images) for top in range(0, rows, band_rows)
        ]
        kind = _SAMPLE_KINDS.index(sample.kind)
        return [len(images), rows, columns, kind, sample.itemsize, band_rows, *live_rows], parts

    def _live_rows(self, rows: int) -> list[int]:
        """They lie a quarter, a half and three quarters down. The job refuses rows that make no sense."""
        start, _, stop = (text.strip() for text in self._wanted_rows.partition(":"))
        first, end = int(start) if start.isdecimal() else 0, int(stop) if stop.isdecimal() else rows
        chosen = (first + (end - first) * (index + 1) // (_LIVE_SLICES + 1) for index in range(_LIVE_SLICES))
        return [min(max(row, 0), rows - 1) for row in chosen]
