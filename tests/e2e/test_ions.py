"""ions and multilevel summation on a real grid, with results that MDAnalysis and GridDataFormats read."""

import json

import MDAnalysis
import numpy as np
import pytest
from gridData import Grid

RANDOM = np.random.default_rng(4)
PLACES = RANDOM.uniform(0, 12, (60, 3)).round(3)
CHARGES = RANDOM.uniform(-0.6, 0.4, 60).round(4)


def test_two_workers_agree_on_a_multilevel_map_and_on_ions_at_its_minima(lab, two_paths):
    lines = [
        f"ATOM {i + 1} C UNK 1 {x} {y} {z} {CHARGES[i]} 1.7\n" for i, (x, y, z) in enumerate(PLACES.tolist())
    ]
    (lab.folder / "a.pqr").write_text("".join(lines))

    lab.run("run", "potential", "a.pqr", "--method", "msm", "--replicas", 2, "--out", "map")
    grid = Grid(str(lab.folder / "map/potential.dx"))
    points = np.stack(np.meshgrid(*grid.midpoints, indexing="ij"), -1).reshape(-1, 3)
    distances = np.linalg.norm(points[:, None] - PLACES, axis=-1)
    potential = (CHARGES / distances).sum(-1)
    assert grid.grid.ravel() == pytest.approx(potential, rel=1e-3, abs=1e-4)
    assert json.loads((lab.folder / "map/job.json").read_text())["msm"] == 1

    lab.run("run", "ions", "a.pqr", "--count", 7, "--replicas", 2, "--out", "ions")
    ions = MDAnalysis.Universe(str(lab.folder / "ions/ions.pdb")).atoms
    assert (set(ions.elements), set(ions.resnames), set(ions.formalcharges)) == ({"Na"}, {"NA"}, {1})
    assert list(ions.resids) == [1, 2, 3, 4, 5, 6, 7]
    energy = np.where(distances.min(-1) >= 5, potential, np.inf)
    for ion in ions.positions:
        assert ion == pytest.approx(points[energy.argmin()])
        apart = np.linalg.norm(points - ion, axis=-1)
        energy = np.where(apart >= 5, energy + 1 / np.maximum(apart, 5), np.inf)

    refusal = lab.run("run", "ions", "a.pqr", "--count", 5000, "--out", "crowd", status=1)
    assert "there is room for only" in refusal.stderr
