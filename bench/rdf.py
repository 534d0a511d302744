"""Measures `rdf`: the whole command beside MDAnalysis and MDTraj, and all pairs on each device."""

import argparse
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import MDAnalysis
import mdtraj
import numpy as np
from lab import Lab, Word
from MDAnalysis.analysis.rdf import InterRDF
from numpy.typing import NDArray
from support import programs

ATOMS = 100_000
OXYGENS_IN_A_CUBIC_ANGSTROM = 0.0334
MAX_ANGSTROMS = 12
BINS = 120
NANOMETRE = 10
ALL_PAIRS_ATOMS = {"serial": 30_000, "cuda": 300_000, "opencl": 300_000}

Counts = NDArray[np.float64]


def write_trajectory(path: Path, frames: int) -> None:
    edge = (ATOMS / OXYGENS_IN_A_CUBIC_ANGSTROM) ** (1 / 3)
    positions = np.random.default_rng(1).uniform(0, edge, (frames, ATOMS, 3)).astype(np.float32)
    with mdtraj.formats.DCDTrajectoryFile(str(path), "w") as file:
        file.write(positions, np.full((frames, 3), edge, np.float32), np.full((frames, 3), 90, np.float32))


def with_mdanalysis(path: Path) -> Counts:
    atoms = MDAnalysis.Universe.empty(ATOMS).load_new(str(path)).atoms
    rdf = InterRDF(atoms, atoms, nbins=BINS, range=(0, MAX_ANGSTROMS), exclusion_block=(1, 1))
    return np.asarray(rdf.run().results.count, np.float64)


def with_mdtraj(path: Path) -> Counts:
    """compute_rdf wants a list of pairs, and all of them would take 40 GB. So it is given the near ones."""
    with mdtraj.formats.DCDTrajectoryFile(str(path)) as file:
        positions, lengths, angles = file.read()
    frames = mdtraj.Trajectory(positions / NANOMETRE, None, None, lengths / NANOMETRE, angles)
    reach = MAX_ANGSTROMS / NANOMETRE
    counts = np.zeros(BINS)
    for frame in frames:
        near = mdtraj.compute_neighborlist(frame, reach)
        first = np.repeat(np.arange(ATOMS, dtype=np.int32), [len(each) for each in near])
        second = np.concatenate(near).astype(np.int32)
        pairs = np.stack([first[first < second], second[first < second]], axis=1)
        _, g = mdtraj.compute_rdf(frame, pairs, r_range=(0, reach), n_bins=BINS)
        shells = 4 / 3 * np.pi * np.diff(np.linspace(0, reach, BINS + 1) ** 3)
        counts += 2 * g * len(pairs) * shells / frame.unitcell_volumes[0]
    return counts


def with_traygrid(path: Path) -> Counts:
    options: list[Word] = ["--max", MAX_ANGSTROMS, "--bins", BINS, "--backend", "serial", "--out", "out"]
    with Lab(path.parent) as lab:
        lab.run("run", "--local", "rdf", path.name, *options)
    return np.loadtxt(path.parent / "out/rdf.csv", delimiter=",", skiprows=1, usecols=2)


def processor_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(count: Callable[[Path], Counts], path: Path) -> tuple[float, float, Counts]:
    start = processor_seconds(), time.perf_counter()
    counts = count(path)
    return processor_seconds() - start[0], time.perf_counter() - start[1], counts


def beside(name: str, count: Callable[[Path], Counts], frames: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "atoms.dcd"
        write_trajectory(path, frames)
        own, own_wall, ours = timed(with_traygrid, path)
        peer, peer_wall, theirs = timed(count, path)
    misfit = np.abs(theirs - ours).sum() / ours.sum()
    print(f"{frames} x {ATOMS:,} atoms, beside {name}; the counts differ by {misfit:.0e}")
    print(f"  processor time: {own:.2f} s against {peer:.1f} s, {peer / own:.0f} x as fast")
    print(f"  wall time: {own_wall:.2f} s against {peer_wall:.1f} s, {peer_wall / own_wall:.0f} x as fast")
    if misfit > 1e-4:
        raise SystemExit("the counts differ too much")


def all_pairs() -> None:
    for backend, atoms in ALL_PAIRS_ATOMS.items():
        speed = programs.rates(programs.timed("rdf", backend, 1, atoms), atoms**2 / 1e9, "G ordered pairs/s")
        print(f"all pairs of {atoms:,} atoms, {backend}: {speed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--frames", type=int, default=5, help="beside MDTraj; MDAnalysis is too slow for more than one"
    )
    parser.add_argument("--only", choices=["peers", "all-pairs"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.only != "all-pairs":
        beside("MDTraj", with_mdtraj, args.frames)
        beside("MDAnalysis", with_mdanalysis, 1)
    if args.only != "peers":
        all_pairs()


if __name__ == "__main__":
    main()
