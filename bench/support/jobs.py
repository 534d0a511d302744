"""A job of each app, with made-up inputs of any size."""

from collections.abc import Callable
from pathlib import Path

from lab import Lab, Word
from phantom import Phantom

from support import inputs

ATOMS = 30_000


def particles(lab: Lab, box: int, count: float, *options: Word) -> Path:
    folder = lab.folder / f"particles-{box}-{round(count)}"
    lab.run(
        "run", "--local", "simulate", "--box", box, "--particles", round(count), *options, "--out", folder
    )
    return folder


def refine(lab: Lab, size: float) -> list[Word]:
    folder = particles(lab, 128, 8000 * size)
    return ["refine", folder / "particles.star", "--reference", folder / "true_map.mrc", "--iterations", 6]


def align(lab: Lab, size: float) -> list[Word]:
    folder = particles(lab, 64, 15_000 * size)
    return ["align", folder / "particles.star", "--references", folder / "true_map.mrc"]


def reconstruct(lab: Lab, size: float) -> list[Word]:
    folder = particles(lab, 128, 10_000 * size, "--symmetry", "I")
    return ["reconstruct", folder / "particles.star", "--symmetry", "I"]


def sirt(lab: Lab, size: float) -> list[Word]:
    return [
        "reconstruct",
        particles(lab, 128, 22_000 * size) / "particles.star",
        "--method",
        "sirt",
        "--iterations",
        5,
    ]


def fbp(lab: Lab, size: float) -> list[Word]:
    rows = 16 * max(1, round(12 * size))
    Phantom(columns=2048, rows=rows, views=1024, center=1030.5).save_scan(lab.folder / "scan.h5")
    return ["fbp", "scan.h5"]


def mlem(lab: Lab, size: float) -> list[Word]:
    inputs.write_pet_scan(lab.folder / "scan.lmDat", lab.folder / "scanner.lut", round(9e6 * size))
    image: list[Word] = ["--size", "160,160,64", "--voxel", "1,1,2"]
    return ["mlem", "scan.lmDat", "--crystals", "scanner.lut", *image, "--iterations", 5]


def trajectory(lab: Lab, frames: float) -> str:
    if not (lab.folder / "atoms.pqr").exists():
        inputs.write_pqr(lab.folder / "atoms.pqr", ATOMS)
    inputs.write_dcd(lab.folder / (name := f"run-{round(frames)}.dcd"), ATOMS, round(frames))
    return name


def orbital(lab: Lab, size: float) -> list[Word]:
    inputs.write_molden(lab.folder / "in.molden", atoms=120, orbitals=240)
    return [
        "orbital",
        "in.molden",
        "--orbital",
        "density",
        "--spacing",
        0.08 / size ** (1 / 3),
        "--as-written",
    ]


# Each makes its inputs and gives its words. At size 1, the job takes 16 cores about ten seconds.
JOBS: dict[str, Callable[[Lab, float], list[Word]]] = {
    "refine": refine,
    "align": align,
    "reconstruct": reconstruct,
    "sirt": sirt,
    "fbp": fbp,
    "mlem": mlem,
    "rdf": lambda lab, size: ["rdf", trajectory(lab, 900 * size), "--topology", "atoms.pqr", "--max", 20],
    "rmsf": lambda lab, size: ["rmsf", trajectory(lab, 10_000 * size), "--topology", "atoms.pqr"],
    "potential": lambda lab, size: ["potential", "atoms.pqr", "--trajectory", trajectory(lab, 32 * size)],
    "density": lambda lab, size: ["density", "atoms.pqr", "--trajectory", trajectory(lab, 1000 * size)],
    "orbital": orbital,
}
