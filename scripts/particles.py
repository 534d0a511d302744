"""Reads and compares cryo-EM results with NumPy alone, for the benchmarks and the end-to-end tests."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def read_map(path: Path) -> Array:
    """Of an MRC file in mode 2 without an extended header."""
    columns, rows, sections = np.fromfile(path, np.int32, 3)
    return np.fromfile(path, np.float32, offset=1024).reshape(sections, rows, columns)


def correlation(one: Path, other: Path) -> float:
    return float(np.corrcoef(read_map(one).ravel(), read_map(other).ravel())[0, 1])


def read_particles(path: Path) -> dict[str, list[str]]:
    """The columns of a STAR file's last table, which has no quotes."""
    lines = [line.split() for line in path.read_text().rpartition("loop_")[2].splitlines() if line.strip()]
    names = [line[0][1:] for line in lines if line[0].startswith("_")]
    return dict(zip(names, map(list, zip(*lines[len(names) :], strict=True)), strict=True))


def rotations(particles: dict[str, list[str]]) -> Array:
    def turn(angle: str, first: int, second: int) -> Array:
        radians = np.radians(np.array(particles[f"rlnAngle{angle}"], float))
        matrices = np.tile(np.eye(3), (len(radians), 1, 1))
        matrices[:, first, first] = matrices[:, second, second] = np.cos(radians)
        matrices[:, first, second] = np.sin(radians)
        matrices[:, second, first] = -np.sin(radians)
        return matrices

    return turn("Psi", 0, 1) @ turn("Tilt", 2, 0) @ turn("Rot", 0, 1)


def angular_errors(one: Path, other: Path) -> Array:
    """In degrees, for two files that list the same images."""

    def by_image(path: Path) -> Array:
        particles = read_particles(path)
        order = np.argsort([Path(name.partition("@")[2]).name + name for name in particles["rlnImageName"]])
        return rotations(particles)[order]

    traces = np.einsum("nij,nij->n", by_image(one), by_image(other))
    return np.asarray(np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1))))


def true_rows(found: dict[str, list[str]], truth: dict[str, list[str]]) -> list[int]:
    """For each row of `found`, that of the same image in `truth`."""

    def image(name: str) -> tuple[str, str]:
        return name.partition("@")[0], Path(name).name

    rows = {image(name): row for row, name in enumerate(truth["rlnImageName"])}
    return [rows[image(name)] for name in found["rlnImageName"]]


def errors_in_any_frame(found_file: Path, truth_file: Path) -> Array:
    """In degrees, for the images that are no junk, after the one turn and the hand that fit them best."""
    found, truth = read_particles(found_file), read_particles(truth_file)
    rows = true_rows(found, truth)
    is_real = np.array(truth.get("rlnClassNumber", ["1"] * len(truth["rlnImageName"])))[rows] != "0"
    ours, true, mirror = rotations(found)[is_real], rotations(truth)[rows][is_real], np.diag([1, 1, -1])

    def errors(turns: Array) -> Array:
        left, _, right = np.linalg.svd(np.einsum("nji,njk->ik", turns, true))
        frame = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        traces = np.einsum("nij,nij->n", turns @ frame, true)
        return np.asarray(np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1))))

    return min(errors(ours), errors(mirror @ ours @ mirror), key=lambda each: float(np.median(each)))
