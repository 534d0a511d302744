"""The iterative methods of `fbp`, and a series of volumes, on a grid."""

import json

import h5py
import mrcfile
import numpy as np
import pytest
from api import Api
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom

pytestmark = pytest.mark.sandbox("on")


def test_the_residual_falls_from_round_to_round(grid):
    phantom = Phantom(columns=256, rows=2, views=60, center=130.3)
    phantom.save_scan(grid.folder / "scan.h5")
    job = grid.submit("fbp", "scan.h5", "--method", "sirt", "--iterations", 2000, "--backend", "serial")
    grid.run("wait", job)
    grid.run("fetch", job, "--out", "out")
    assert phantom.error(1, mrcfile.read(grid.folder / "out" / "volume.mrc")[1]) < 0.15

    curve = dict(np.loadtxt(grid.folder / "out" / "residuals.csv", delimiter=",", skiprows=1))
    history = [
        step["figures"] for step in Api.as_role(grid, "admin").get(f"jobs/{job}/history").json["items"]
    ]
    shown = {figures["iteration"]: figures["residual"] for figures in history if "residual" in figures}
    assert len(shown) > 1
    assert shown == pytest.approx({iteration: curve[iteration] for iteration in shown}, rel=1e-5)
    assert shown[2000] < shown[min(shown)]


def test_each_half_turn_becomes_a_volume(grid):
    phantom = Phantom(columns=96, rows=3, views=60, center=50.3)
    degrees = np.arange(3 * phantom.views + 1) * 180 / phantom.views
    field = np.ones((1, phantom.rows, phantom.columns), np.uint16)
    with h5py.File(grid.folder / "scan.h5", "w") as file:
        file["exchange/data"] = np.stack([phantom.counts(angle) for angle in np.radians(degrees)])
        file["exchange/data_white"] = field * (DARK_COUNTS + BEAM_COUNTS)
        file["exchange/data_dark"] = field * DARK_COUNTS
        file["exchange/theta"] = degrees % 360
    grid.run("run", "fbp", "scan.h5", "--series", "--method", "tv", "--out", "out")
    job = json.loads((grid.folder / "out" / "job.json").read_text())
    assert sorted(path.name for path in (grid.folder / "out").glob("0*")) == ["0001", "0002", "0003"]
    for name in ("0001", "0002", "0003"):
        assert phantom.error(1, mrcfile.read(grid.folder / "out" / name / "volume.mrc")[1]) < 0.15
        assert job[f"{name}/views"] == phantom.views
