"""Times a whole job of each app on all cores, beside as many serial runs of the same job at once."""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import Lab
from support import inputs
from support.programs import CORES, Options, whole_job

ATOMS = 30_000
REPEATS = 3  # Of the run on all cores, whose median counts.


def particles(lab: Lab, box: int, count: int) -> Options:
    lab.run(
        "run", "--local", "simulate", "--box", box, "--particles", count, "--backend", "openmp", "--out", "."
    )
    return {"particles": "particles.star"}


def trajectory(lab: Lab, frames: int) -> Options:
    inputs.write_pqr(lab.folder / "atoms.pqr", ATOMS)
    inputs.write_dcd(lab.folder / "atoms.dcd", ATOMS, frames)
    return {"trajectory": "atoms.dcd"}


def orbital(lab: Lab) -> Options:
    inputs.write_molden(lab.folder / "in.molden", atoms=60, orbitals=60)
    return {"molden": "in.molden", "orbital": "density", "spacing": 0.125}


def mlem(lab: Lab) -> Options:
    inputs.write_pet_scan(lab.folder / "scan.lmDat", lab.folder / "scanner.lut", 500_000)
    return {
        "events": "scan.lmDat",
        "crystals": "scanner.lut",
        "size": "160,160,64",
        "voxel": "1,1,2",
        "iterations": 6,
    }


# Each makes its inputs and gives its options.
JOBS: dict[str, Callable[[Lab], Options]] = {
    "reconstruct": lambda lab: particles(lab, 128, 12_000),
    "align": lambda lab: particles(lab, 64, 6_000) | {"references": "true_map.mrc", "angle-step": 15},
    "refine": lambda lab: particles(lab, 64, 2_000) | {"reference": "true_map.mrc", "iterations": 4},
    "mlem": mlem,
    "rdf": lambda lab: trajectory(lab, 300) | {"topology": "atoms.pqr", "max": 12},
    "rmsf": lambda lab: trajectory(lab, 10_000) | {"topology": "atoms.pqr"},
    "potential": lambda lab: trajectory(lab, 2) | {"structure": "atoms.pqr"},
    "density": lambda lab: trajectory(lab, 64) | {"structure": "atoms.pqr"},
    "orbital": orbital,
}


def compare(lab: Lab, app: str) -> None:
    job = (lab.folder, app, JOBS[app](lab))
    with ThreadPoolExecutor(CORES) as pool:
        runs = [pool.submit(whole_job, "serial", 1, *job) for _ in range(CORES)]
    on_all = [whole_job("openmp", CORES, *job) for _ in range(REPEATS)]
    print(f"{app}, on {CORES} threads and as {CORES} serial runs at once:")
    for part in ("packs", "job"):
        apart = statistics.harmonic_mean([run.result()[part] for run in runs])
        together = statistics.median(run[part] for run in on_all)
        print(f"  {part}: {together:.2f} s and {apart:.1f} s, {apart / CORES / together:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    for app in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
            compare(lab, app)


if __name__ == "__main__":
    main()
