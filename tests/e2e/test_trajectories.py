"""rdf and rmsf through the real programs."""

import json
import struct

import numpy as np
import pytest

pytestmark = pytest.mark.sandbox("on")

EDGE = 40


def write_dcd(path, frames):
    def record(content):
        return struct.pack("<i", len(content)) + content + struct.pack("<i", len(content))

    control = struct.pack("<20i", len(frames), *[0] * 9, 1, *[0] * 8, 24)
    with path.open("wb") as file:
        file.write(record(b"CORD" + control) + record(bytes(4)) + record(struct.pack("<i", len(frames[0]))))
        for frame in frames:
            file.write(record(struct.pack("<6d", EDGE, 0, EDGE, 0, 0, EDGE)))
            file.writelines(record(axis.astype("<f4").tobytes()) for axis in frame.T)


def last_column(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=-1)


def test_a_trajectory_of_several_blobs_is_shared_out_and_replicas_agree(grid):
    grid.start_worker("w2", "--cpus", 1, "--backends", "serial", "--machine", "another")
    frames = np.random.default_rng(1).random((120, 50_000, 3), np.float32) * EDGE
    write_dcd(grid.folder / "long.dcd", frames)
    heavy = ["rdf", "long.dcd", "--select", "index 0-19999", "--max", 6, "--bins", 4]
    grid.run("run", *heavy, "--replicas", 2, "--out", "shared")
    assert len([pack for pack in grid.ask("packs", 1) if pack["round"] == 1]) > 1
    grid.run("run", "--local", *heavy, "--backend", "openmp", "--out", "whole")
    assert last_column(grid.folder / "shared/rdf.csv") == pytest.approx(
        last_column(grid.folder / "whole/rdf.csv"), 1e-5
    )

    common = ["long.dcd", "--select", "index 0-99", "--replicas", 2]
    grid.run("run", "rdf", *common, "--max", 20, "--bins", 4, "--out", "rdf")
    chosen = frames[:, :100].astype(float)
    apart = (chosen[:, :, None] - chosen[:, None] + EDGE / 2) % EDGE - EDGE / 2
    distances = np.linalg.norm(apart, axis=-1)
    assert last_column(grid.folder / "rdf/rdf.csv") == pytest.approx(
        np.histogram(distances[distances > 0], 4, (0, 20))[0], abs=4
    )

    grid.run("run", "rmsf", *common, "--no-fit", "--weights", "equal", "--out", "rmsf")
    assert last_column(grid.folder / "rmsf/rmsf.csv") == pytest.approx(chosen.var(0).sum(-1) ** 0.5, 1e-5)
    assert last_column(grid.folder / "rmsf/gyration.csv") == pytest.approx(chosen.var(1).sum(-1) ** 0.5, 1e-5)
    assert "make it whole" in json.loads((grid.folder / "rmsf/job.json").read_text())["warnings"][0]
    assert (grid.folder / "rmsf/preview.png").read_bytes().startswith(b"\x89PNG")


def test_a_run_in_several_files_counts_each_step_once(lab):
    for name, steps in (("a.xyz", range(4)), ("b.xyz", range(2, 6))):
        frames = (f"1\nAtoms. Timestep: {step}\nO {step} 0 0\n" for step in steps)
        (lab.folder / name).write_text("".join(frames))
    lab.run("run", "rmsf", "a.xyz", "b.xyz", "--no-fit", "--out", "rmsf")
    assert last_column(lab.folder / "rmsf/rmsf.csv") == pytest.approx(np.arange(6).std())
    lab.run("run", "density", "--trajectory", "a.xyz", "b.xyz", "a.xyz", "--out", "density")
    assert json.loads((lab.folder / "density/job.json").read_text())["frames"] == 6


def test_a_mistake_is_refused_before_anything_is_sent(lab):
    lab.start_master()
    (lab.folder / "water.xyz").write_text("2\n\nO 0 0 0\nO 0 0 3\n")
    assert "give --cell" in lab.run("submit", "rdf", "water.xyz", status=2).stderr
    assert (
        "its atoms are named O"
        in lab.run("submit", "rmsf", "water.xyz", "--select", "name OW", status=2).stderr
    )
    assert lab.ask("jobs") == []
