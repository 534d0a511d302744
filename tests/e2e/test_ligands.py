"""ligands and density --correlate on a real grid, against NumPy and in the field's readers."""

import gzip
import json

import MDAnalysis
import mrcfile
import numpy as np
import peptide
import pytest
from gridData import Grid

pytestmark = [pytest.mark.sandbox("on"), pytest.mark.filterwarnings("ignore")]

WELLS = {"C": (0.07, 2.0), "N": (0.2, 1.85), "O": (0.12, 1.7), "H": (0.046, 0.2245)}


@pytest.fixture
def pair(two_paths):
    peptide.write_files(two_paths.folder)
    return two_paths


def test_two_workers_agree_on_heliums_free_energy_and_on_each_frames_fit(pair):
    universe = MDAnalysis.Universe(pair.folder / "box.gro", pair.folder / "md.dcd", in_memory=True)
    frames = universe.trajectory.timeseries(order="fac").astype(float)

    lines = [f"{element} 0.0 {-depth} {radius}\n" for element, (depth, radius) in WELLS.items()]
    (pair.folder / "own.prm").write_text("NONBONDED\n" + "".join(lines))
    options = ["--parameters", "own.prm", "--subsamples", 1, "--spacing", 3, "--no-fit", "--replicas", 2]
    pair.run("run", "ligands", "md.dcd", "--topology", "box.gro", "--probe", "He", *options, "--out", "gas")
    energies = Grid(str(pair.folder / "gas/free_energy.dx"))
    points = np.stack(np.meshgrid(*energies.midpoints, indexing="ij"), -1)
    depths, radii = np.array([WELLS[name[0]] for name in universe.atoms.names]).T
    factors = []
    for frame in frames:
        gaps = points[..., None, :] - frame
        distances = np.linalg.norm(gaps - peptide.CELL * np.rint(gaps / peptide.CELL), axis=-1)
        sixths = ((radii + 1.434) / distances) ** 6 * (distances < 10)
        factors.append(
            np.exp(-(np.sqrt(depths * 0.0203) * sixths * (sixths - 2)).sum(-1) / (0.0019872 * 300))
        )
    expected = -np.log(np.maximum(np.mean(factors, 0), np.exp(-87)))
    assert expected.min() < 5
    assert energies.grid == pytest.approx(expected, abs=0.01)

    with mrcfile.open(pair.folder / "map.mrc", "r+") as file:
        file.header.origin = (0.5, -1, 0)
        values = file.data.copy()
    (pair.folder / "emd.map.gz").write_bytes(gzip.compress((pair.folder / "map.mrc").read_bytes()))
    options = ["--select", "protein", "--frames", "1::2", "--replicas", 2, "--out", "fit"]
    pair.run("run", "density", "box.gro", "--trajectory", "md.dcd", "--correlate", "emd.map.gz", *options)
    table = np.genfromtxt(pair.folder / "fit/correlation.csv", delimiter=",", names=True)
    voxels = np.stack(np.indices(values.shape)[::-1], -1).reshape(-1, 1, 3) + np.array([0.5, -1, 0])
    protein = frames[1::2, universe.select_atoms("protein").indices]
    densities = [np.exp(-((voxels - frame) ** 2).sum(-1) / 8).sum(-1) for frame in protein]
    assert table["frame"].tolist() == [1, 3, 5]
    assert table["correlation"] == pytest.approx(np.corrcoef(values.ravel(), densities)[0, 1:], abs=1e-5)
    assert ">correlation<" in (pair.folder / "fit/correlation.svg").read_text()
    assert not json.loads((pair.folder / "fit/job.json").read_text())["warnings"]
