"""potential, density and orbital on a real grid, with results that GridDataFormats and mrcfile read."""

import io
import json

import mrcfile
import numpy as np
import pytest
from gridData import Grid

pytestmark = pytest.mark.sandbox("on")

BOHR = 0.529177210903
RANDOM = np.random.default_rng(9)
FRAMES = RANDOM.uniform([-4, 0, 10], [4, 3, 20], (6, 12, 3)).round(3)
CHARGES = RANDOM.uniform(-1, 1, 12).round(4)
P_ORBITAL = (
    "[Molden Format]\n[Atoms] AU\nC 1 6 0 0 1\n[GTO]\n1 0\np 1 1.00\n0.5 1\n\n[MO]\nEne= -1\nOccup= 2\n2 1\n"
)


@pytest.fixture
def pair(lab, two_paths):
    """Two workers, on different paths, beside a.pqr and a.xyz."""
    atoms = [
        f"ATOM {i + 1} C UNK 1 {x} {y} {z} {CHARGES[i]} 1.7\n"
        for i, (x, y, z) in enumerate(FRAMES[0].tolist())
    ]
    (lab.folder / "a.pqr").write_text("".join(atoms))
    frames = ["12\n\n" + "".join(f"C {x} {y} {z}\n" for x, y, z in frame) for frame in FRAMES.tolist()]
    (lab.folder / "a.xyz").write_text("".join(frames))
    return two_paths


def distances(grid):
    """From each point to each atom, as [x][y][z][frame][atom]."""
    points = np.stack(np.meshgrid(*grid.midpoints, indexing="ij"), -1)
    return np.linalg.norm(points[..., None, None, :] - FRAMES, axis=-1)


def test_potential_and_density_are_averaged_by_two_workers_and_open_in_the_fields_readers(pair):
    common = ["a.pqr", "--trajectory", "a.xyz", "--spacing", 0.5, "--replicas", 2]
    pair.run("run", "potential", *common, "--origin", "-9.1,-7,5", "--size", "41,37,47", "--out", "p")
    potential = Grid(str(pair.folder / "p/potential.dx"))
    assert potential.grid.shape == (41, 37, 47)
    assert potential.origin == pytest.approx([-9.1, -7, 5])
    expected = (CHARGES / distances(potential)).sum(-1).mean(-1)
    np.testing.assert_allclose(potential.grid, expected, rtol=1e-4, atol=1e-6)

    pair.run("run", "density", *common, "--sigma", 1, "--out", "d")
    assert mrcfile.validate(pair.folder / "d/density.mrc", print_file=io.StringIO())
    density = Grid(str(pair.folder / "d/density.mrc"))
    expected = np.exp(-(distances(density) ** 2) / 2).sum(-1).mean(-1)
    np.testing.assert_allclose(density.grid, expected, rtol=1e-4, atol=1e-12)
    assert density.grid.sum() * 0.5**3 == pytest.approx(12 * (2 * np.pi) ** 1.5, rel=1e-4)
    assert json.loads((pair.folder / "d/job.json").read_text())["frames"] == 6


def test_orbital_writes_a_cube_in_atomic_units(lab):
    (lab.folder / "p.molden").write_text(P_ORBITAL)
    lab.run("run", "orbital", "p.molden", "--orbital", 1, "--spacing", 0.125, "--out", "o")
    lines = (lab.folder / "o/orbital.cube").read_text().splitlines()
    header = np.array([line.split() for line in lines[2:6]], float)
    assert [float(word) for word in lines[6].split()] == [6, 6, 0, 0, 1]
    assert header[1, 1] == pytest.approx(0.125 / BOHR)
    x, y, z = np.ix_(*(header[0, i] + np.arange(header[i, 0]) * header[i, i] for i in (1, 2, 3)))
    expected = np.sqrt(2) * np.pi**-0.75 * y * np.exp(-(x**2 + y**2 + (z - 1) ** 2) / 2)
    np.testing.assert_allclose(np.array(" ".join(lines[7:]).split(), float), expected.ravel(), atol=2e-6)
    assert (lab.folder / "o/preview.png").stat().st_size > 0
    assert (
        "has 1 orbitals"
        in lab.run("run", "orbital", "p.molden", "--orbital", 2, "--out", "o", status=2).stderr
    )
