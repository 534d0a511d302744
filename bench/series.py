"""Measures `contacts`, `dipole` and `sasa`: on one core beside peers, and their gains on each device."""

import argparse
import struct
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from lab import Lab
from numpy.typing import NDArray
from support import programs, vmd

Array = NDArray[np.float64]
Atom = tuple[str, str, int, float]  # Its name, its residue's name and number, and its charge.
Peer = Callable[[Path], tuple[Array, float]]  # It gives a value for each frame, and its processor seconds.

DEBYES_IN_AN_ELECTRON_ANGSTROM = 4.8032047
KINDS_OF_FRAME = 50  # A longer run repeats them.


def ball(spacings: list[float], count: int) -> Array:
    """Gives the points of a lattice that are nearest to the origin, in the lattice's order."""
    reach = (count * np.prod(spacings) / 4) ** (1 / 3) + max(spacings)
    points = np.stack(np.meshgrid(*(np.arange(-reach, reach, step) for step in spacings), indexing="ij"), -1)
    points = points.reshape(-1, 3)
    return np.asarray(points[np.sort(np.argsort((points**2).sum(1))[:count])])


def droplet(atoms: int) -> tuple[list[Atom], Array]:
    """The molecules have the density of water, and turn at random."""
    random = np.random.default_rng(1)
    oxygens = ball([3.1] * 3, atoms // 3) + random.uniform(-0.2, 0.2, (KINDS_OF_FRAME, atoms // 3, 3))
    one = random.normal(size=oxygens.shape)
    across = np.cross(one, random.normal(size=oxygens.shape))
    one, across = (0.96 * each / np.linalg.norm(each, axis=-1, keepdims=True) for each in (one, across))
    frames = np.stack([oxygens, oxygens + one, oxygens - 0.25 * one + 0.968 * across], 2)
    sites = [("O", -0.834), ("H1", 0.417), ("H2", 0.417)]
    names = [(name, "HOH", resid + 1, charge) for resid in range(atoms // 3) for name, charge in sites]
    return names, frames.reshape(KINDS_OF_FRAME, -1, 3)


def globule(atoms: int) -> tuple[list[Atom], Array]:
    """Chains of heavy atoms lie side by side, at the density of a protein."""
    frames = ball([3.5, 3.5, 1.5], atoms) + np.random.default_rng(1).uniform(
        -0.6, 0.6, (KINDS_OF_FRAME, atoms, 3)
    )
    return [(["N", "CA", "CB", "C", "O"][i % 5], "ALA", i // 5 + 1, 0) for i in range(atoms)], frames


def write_system(
    folder: Path, topology: str, atoms: list[Atom], frames: Array, count: int, has_cell: bool
) -> None:
    """The cell is so large that no images are met, since VMD and FreeSASA know of none."""
    frames = frames - frames.min() + 10
    edge = frames.max() + 10
    with (folder / topology).open("w") as file:
        for serial, ((name, resname, resid, charge), (x, y, z)) in enumerate(
            zip(atoms, frames[0], strict=True), 1
        ):
            file.write(f"ATOM  {serial % 100_000:5}  {name:3} {resname}  {resid % 10_000:4}    ")
            file.write(f"{x:8.3f}{y:8.3f}{z:8.3f}")
            file.write(f" {charge:7.4f} {1.0 if name[0] == 'H' else 1.5}\n" if charge else "  1.00  0.00\n")

    def records(*contents: bytes) -> bytes:
        return b"".join(struct.pack(f"<i{len(each)}si", len(each), each, len(each)) for each in contents)

    cell = [struct.pack("<6d", edge, 90, edge, 90, 90, edge)] * has_cell
    written = [records(*cell, *(axis.tobytes() for axis in frame.T)) for frame in frames.astype("<f4")]
    with (folder / "md.dcd").open("wb") as dcd:
        control = struct.pack("<4s9if10i", b"CORD", count, 0, 1, *[0] * 6, 1.0, has_cell, *[0] * 8, 24)
        dcd.write(records(control, struct.pack("<i80s", 1, b""), struct.pack("<i", len(atoms))))
        dcd.writelines(written[frame % len(written)] for frame in range(count))


def with_vmd(measure: str) -> Peer:
    def peer(folder: Path) -> tuple[Array, float]:
        outcome = vmd.run(
            f"mol new {next(folder.glob('atoms.*')).name}\n"
            "animate delete all\nmol addfile md.dcd waitfor all\n"
            'set all [atomselect top all]\nset oxygens [atomselect top "name O"]\n'
            "for {set i 0} {$i < [molinfo top get numframes]} {incr i} {\n"
            f"  $all frame $i\n  $oxygens frame $i\n  lappend values [{measure}]\n}}\nanswer $values",
            folder,
        )
        return np.array(outcome.answers[0].strip("{}").split(), float), outcome.seconds

    return peer


def with_python(measure: Callable[[Any], Any]) -> Peer:
    """The time leaves out the reading of the topology."""

    def peer(folder: Path) -> tuple[Array, float]:
        import MDAnalysis

        universe = MDAnalysis.Universe(next(folder.glob("atoms.*")), folder / "md.dcd")
        start = time.process_time()
        return np.array(measure(universe), float), time.process_time() - start

    return peer


def mdanalysis_contacts(universe: Any) -> list[int]:
    """It has no rule for bonded pairs, of which each molecule has two."""
    from MDAnalysis.lib.distances import self_capped_distance

    return [
        len(self_capped_distance(frame.positions, 4.5, box=frame.dimensions, return_distances=False))
        - 2 * len(universe.residues)
        for frame in universe.trajectory
    ]


def mdanalysis_hydrogen_bonds(universe: Any) -> Any:
    from MDAnalysis.analysis.hydrogenbonds import HydrogenBondAnalysis

    analysis = HydrogenBondAnalysis(universe, "name O", "name H*", "name O", update_selections=False)
    return analysis.run().count_by_time()


def mdanalysis_dipoles(universe: Any) -> list[float]:
    return [universe.atoms.dipole_moment() * DEBYES_IN_AN_ELECTRON_ANGSTROM for _ in universe.trajectory]


def freesasa_areas(universe: Any) -> list[float]:
    import freesasa

    structure = freesasa.Structure(str(universe.filename))
    radii = [structure.radius(atom) for atom in range(structure.nAtoms())]
    return [freesasa.calcCoord(frame.positions.ravel(), radii).totalArea() for frame in universe.trajectory]


@dataclass
class Case:
    name: str
    app: str
    options: programs.Options
    frames: int  # Beside the peers.
    large_frames: int  # Of ten times the atoms, for the gains.
    peers: dict[str, Peer]
    most_misfit: float = 1e-4
    has_cell: bool = True

    def prepare(self, folder: Path, times_the_atoms: int, frames: int) -> programs.Options:
        topology = "atoms.pdb" if self.app == "sasa" else "atoms.pqr"
        system = globule(1700 * times_the_atoms) if self.app == "sasa" else droplet(3300 * times_the_atoms)
        write_system(folder, topology, *system, frames, self.has_cell)
        return {"topology": topology, **self.options}

    def seconds(
        self, backend: str, threads: int, folder: Path, options: programs.Options
    ) -> dict[str, float]:
        return programs.whole_job(backend, threads, folder, self.app, {"trajectory": "md.dcd", **options})


# In a cell, these do less than `dipole`, which also makes the molecules whole.
DIPOLE_PEERS = {
    "VMD": with_vmd("veclength [measure dipole $all -debye]"),
    "MDAnalysis": with_python(mdanalysis_dipoles),
}

# VMD gives each atom the radius of its element, so its areas are only timed.
CASES = [
    Case("contacts", "contacts", {"find": "contacts"}, 100, 300, {
        "VMD": with_vmd("llength [lindex [measure contacts 4.5 $all] 0]"),
        "MDAnalysis": with_python(mdanalysis_contacts)}),
    Case("hydrogen bonds", "contacts", {"find": "hydrogen-bonds"}, 2000, 1000, {
        "VMD": with_vmd("llength [lindex [measure hbonds 3 30 $oxygens] 0]"),
        "MDAnalysis": with_python(mdanalysis_hydrogen_bonds)}),
    Case("dipole", "dipole", {}, 10_000, 3000, DIPOLE_PEERS, has_cell=False),
    Case("dipole in a cell", "dipole", {}, 10_000, 3000, DIPOLE_PEERS),
    Case("sasa", "sasa", {}, 40, 200, {
        "VMD": with_vmd("measure sasa 1.4 $all"),
        "FreeSASA": with_python(freesasa_areas)}, 0.01),
]  # fmt: skip


def beside_peers(case: Case, folder: Path) -> None:
    options = case.prepare(folder, 1, case.frames)
    words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    with Lab(folder) as lab:
        lab.run("run", "--local", case.app, "md.dcd", *words, "--backend", "serial", "--out", "out")
    ours = np.loadtxt(folder / f"out/{case.app}.csv", delimiter=",", skiprows=1, usecols=-1)
    own = case.seconds("serial", 1, folder, options)["processor"]
    print(f"{case.name}, {case.frames} frames: {own:.3f} s")
    for name, peer in case.peers.items():
        if name == "VMD" and not vmd.is_there():
            continue
        theirs, seconds = peer(folder)
        misfit = np.abs(theirs - ours).sum() / ours.sum()
        print(
            f"  {name}: {seconds:.2f} s, which is {seconds / own:.1f} x as long; they differ by {misfit:.0e}"
        )
        if misfit > case.most_misfit and (case.app, name) != ("sasa", "VMD"):
            raise SystemExit("the results differ too much")


def gains(case: Case, folder: Path) -> None:
    options = case.prepare(folder, 10, case.large_frames)
    one = case.seconds("serial", 1, folder, options)
    print(f"{case.name}, {case.large_frames} frames: {one['job']:.2f} s, in packs {one['packs']:.2f} s")
    for backend in ("openmp", "opencl", "cuda"):
        times = case.seconds(backend, programs.CORES, folder, options)
        if "problem" in times:
            print(f"  {backend}: skipped, because {times['problem']}")
        else:
            job, packs = (one[part] / times[part] for part in ("job", "packs"))
            print(f"  {backend}: {job:.1f} x as fast as one core, and in packs {packs:.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["peers", "gains"])
    parser.add_argument("--case", choices=[case.name for case in CASES])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, measure in (("peers", beside_peers), ("gains", gains)):
        for case in CASES:
            if args.only in (None, name) and args.case in (None, case.name):
                with tempfile.TemporaryDirectory() as folder:
                    measure(case, Path(folder))


if __name__ == "__main__":
    main()
