"""Measures `orbital` beside PySCF's cube generator on one core, and the sum of `potential` on each path."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

# Before NumPy starts its threads, whose waiting would count against the peer.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from lab import Lab, Word
from support.programs import rates, timed

REPEATS = 3  # The best counts.
POTENTIAL_SIZES = {"cuda": (100_000, 192), "opencl": (100_000, 192), "serial": (10_000, 64)}
BOHR = 0.529177210903
MOLECULES = {
    "ammonia": [("N", (0, 0, 0.38))]
    + [("H", (0.94 * np.cos(a), 0.94 * np.sin(a), 0)) for a in np.radians([0, 120, 240])],
    "benzene": [
        (element, (radius * np.cos(a), radius * np.sin(a), 0))
        for element, radius in (("C", 1.39), ("H", 2.48))
        for a in np.radians(range(0, 360, 60))
    ],
}
# With the basis, and the points along a side of the cube.
CASES = [("ammonia", "aug-cc-pvdz", 80), ("benzene", "cc-pvdz", 80), ("benzene", "cc-pvtz", 120)]
PEER_SCRIPT = """
import sys
from pyscf.tools import cubegen, molden
molecule, _, orbitals, *_ = molden.load("in.molden")
cubegen.orbital(molecule, "peer.cube", orbitals[:, 0], *[int(sys.argv[1])] * 3)
"""


def best_seconds(work: Callable[[], object]) -> float:
    """The processor time, of all programs together."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(REPEATS):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def compare_orbital(lab: Lab, name: str, basis: str, side: int) -> None:
    from pyscf import gto  # Here, so that the other part runs without it.
    from pyscf.tools import cubegen, molden

    molecule = gto.M(atom=MOLECULES[name], basis=basis)
    # Every function has a share in these orbitals, so none can be skipped.
    orbitals = np.random.default_rng(1).normal(size=(molecule.nao, molecule.nao))
    orbitals /= np.sqrt((orbitals * (molecule.intor("int1e_ovlp") @ orbitals)).sum(0))
    molden.from_mo(molecule, str(lab.folder / "in.molden"), orbitals)
    reach = np.abs(molecule.atom_coords()).max() + 3
    cube = cubegen.Cube(molecule, side, side, side, origin=[-reach] * 3, extent=[2 * reach] * 3)

    def run_ours(points: int) -> None:
        shutil.rmtree(lab.folder / "ours", ignore_errors=True)
        grid: list[Word] = ["--origin", ",".join([str(-reach * BOHR)] * 3), "--size", points]
        grid += ["--spacing", 2 * reach * BOHR / (side - 1)]
        lab.run(
            "run",
            "--local",
            "orbital",
            "in.molden",
            "--orbital",
            1,
            *grid,
            "--backend",
            "serial",
            "--out",
            "ours",
        )

    start, own = best_seconds(lambda: run_ours(1)), best_seconds(lambda: run_ours(side))
    script = best_seconds(
        lambda: subprocess.check_call([sys.executable, "-c", PEER_SCRIPT, str(side)], cwd=lab.folder)
    )
    with patch.object(cubegen, "Cube", return_value=cube):  # Our points, so that the values can be compared.
        call = best_seconds(lambda: cubegen.orbital(molecule, str(lab.folder / "peer.cube"), orbitals[:, 0]))

    ours, theirs = (cube.read(str(lab.folder / path)) for path in ("ours/orbital.cube", "peer.cube"))
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    if not error < 1e-4:
        raise SystemExit(f"the cubes differ by {error}")
    print(f"  {name}, {basis}, {molecule.nao} functions, {side}^3 points; the cubes differ by {error:.0e}")
    print(f"    traygrid run: {own:.2f} s; for one point, {start:.2f} s")
    for what, peer in (("as a script", script), ("the call alone", call)):
        print(f"    PySCF, {what}: {peer:.2f} s, {peer / own:.1f} x")


def report_orbital() -> None:
    print("orbital on one core: from the Molden file to the cube, by processor time")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
            compare_orbital(lab, *case)


def report_potential() -> None:
    for backend, (charges, side) in POTENTIAL_SIZES.items():
        speed = rates(timed("fields", backend, 1, charges, side), charges * side**3 / 1e9, "G evaluations/s")
        print(f"potential of {charges:,} charges at {side}³ points, {backend}: {speed}")


def main() -> None:
    parts = {"potential": report_potential, "orbital": report_orbital}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="measure only this")
    part = parser.parse_args().part
    for name in [part] if part else parts:
        parts[name]()


if __name__ == "__main__":
    main()
