"""A scan of known content: balls of several densities, projected exactly and saved as Data Exchange HDF5."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

# x, y, z and radius as fractions of the scan's width (z of its height, if less), and added density.
BALLS = [
    (0.00, 0.00, 0.0, 0.38, 1.0),
    (-0.14, 0.10, 0.0, 0.10, 0.8),
    (0.16, -0.05, 0.1, 0.13, -0.6),
    (0.02, -0.24, -0.1, 0.05, 1.2),
    (0.08, 0.22, 0.2, 0.03, 1.5),
]
DARK_COUNTS = 100
BEAM_COUNTS = 60_000


@dataclass
class Phantom:
    columns: int
    rows: int
    views: int
    center: float

    def discs(self, row: int) -> list[tuple[float, float, float, float]]:
        """Where the row cuts the balls: x, y, squared radius, and attenuation per pixel."""
        n = self.columns
        height = row - self.rows / 2
        return [
            (x * n, y * n, (r * n) ** 2 - (height - z * min(n, self.rows)) ** 2, 2 * d / n)
            for x, y, z, r, d in BALLS
        ]

    def slice(self, row: int) -> NDArray[np.float64]:
        down, across = np.mgrid[: self.columns, : self.columns] - self.columns // 2
        image = np.zeros(down.shape)
        for x, y, radius2, density in self.discs(row):
            image += density * ((across - x) ** 2 + (down - y) ** 2 < radius2)
        return image

    @cached_property
    def all_discs(self) -> NDArray[np.float32]:
        return np.array([self.discs(row) for row in range(self.rows)], np.float32)

    def counts(self, angle: float) -> NDArray[np.uint16]:
        """What the detector sees at one angle."""
        x, y, radius2, density = self.all_discs.T[..., None]
        position = np.arange(self.columns, dtype=np.float32) - np.float32(self.center)
        distance = position - (x[:, :1] * np.float32(np.cos(angle)) - y[:, :1] * np.float32(np.sin(angle)))
        integrals = (2 * density * np.sqrt(np.maximum(radius2 - distance**2, 0))).sum(axis=0)
        return np.asarray(np.rint(DARK_COUNTS + BEAM_COUNTS * np.exp(-integrals)), np.uint16)

    def save_scan(self, path: Path) -> None:
        degrees = np.arange(self.views) * 180 / self.views
        frame = (1, self.rows, self.columns)
        with h5py.File(path, "w") as file:
            file["exchange/theta"] = degrees
            file["exchange/data_dark"] = np.full(frame, DARK_COUNTS, np.uint16)
            file["exchange/data_white"] = np.full(frame, DARK_COUNTS + BEAM_COUNTS, np.uint16)
            data = file.create_dataset("exchange/data", (self.views, self.rows, self.columns), np.uint16)
            for view, angle in enumerate(np.radians(degrees)):
                data[view] = self.counts(angle)

    def error(self, row: int, image: NDArray[np.float32]) -> float:
        """The relative L2 error of a reconstructed slice, within the circle that every view sees."""
        down, across = np.mgrid[: self.columns, : self.columns] - self.columns // 2
        seen = np.hypot(down, across) < min(self.center, self.columns - 1 - self.center)
        truth = self.slice(row)[seen]
        return float(np.linalg.norm(image[seen] - truth) / np.linalg.norm(truth))
