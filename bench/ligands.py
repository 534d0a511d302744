"""Measures `ligands` and `density --correlate`: beside VMD and NumPy on one core, and on each device."""

import argparse
import resource
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lab import Lab
from numpy.typing import NDArray
from support import programs, vmd

Floats = NDArray[np.float64]

WATERS_ALONG = 22
CELL = WATERS_ALONG * 2.88
BALL_ATOMS = 20_000
BALL_RADIUS = 36
MAP_SIDE = 128
SIGMA = 2
LEAST_GAIN = 3


@dataclass
class Gas:
    name: str
    in_vmd: str
    side: int  # Of the grid beside VMD.


GASES = [
    Gas("xenon", "-probecoor {{0 0 0}} -probevdw {{-0.494 2.24}}", 32),
    Gas("O2", "-orient 5 -probecoor {{0 0 0} {1.23 0 0}} -probevdw {{-0.12 1.7} {-0.12 1.7}}", 16),
    Gas("CO", "-orient 5 -probecoor {{0 0 0} {1.128 0 0}} -probevdw {{-0.11 2.1} {-0.12 1.7}}", 16),
]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def write_run(stem: Path, symbols: list[str], frames: Floats) -> None:
    atoms = "".join(f"{symbol} {x} {y} {z}\n" for symbol, (x, y, z) in zip(symbols, frames[0], strict=True))
    stem.with_suffix(".xyz").write_text(f"{len(symbols)}\n\n{atoms}")
    records = [
        struct.pack("<4s20i", b"CORD", len(frames), 0, 1, *[0] * 16, 24),
        struct.pack("<i80s", 1, b""),
        struct.pack("<i", len(symbols)),
        *(axis.tobytes() for frame in frames.astype("<f4") for axis in frame.T),
    ]
    marked = (struct.pack(f"<i{len(each)}si", len(each), each, len(each)) for each in records)
    stem.with_suffix(".dcd").write_bytes(b"".join(marked))


def write_water(folder: Path, frames: int) -> None:
    """Molecules tumble on a lattice, one in five of whose sites is empty, at the density of water."""
    random = np.random.default_rng(1)
    sites = np.array(list(np.ndindex(*[WATERS_ALONG] * 3))) * CELL / WATERS_ALONG
    sites = sites[random.random(len(sites)) > 0.2]
    oxygens = sites + random.normal(0, 0.3, (frames, *sites.shape))
    along = unit(np.asarray(random.normal(size=oxygens.shape)))
    aside = unit(np.cross(along, random.normal(size=oxygens.shape)))
    atoms = np.stack([oxygens, *(oxygens + 0.586 * along + step * aside for step in (-0.757, 0.757))], 2)
    write_run(folder / "water", ["O", "H", "H"] * len(sites), atoms.reshape(frames, -1, 3))
    (folder / "water.prm").write_text("NONBONDED\nO 0 -0.1521 1.7682\nH 0 -0.046 0.2245\n")


def density_of(atoms: Floats) -> Floats:
    """Each atom's Gaussian is added within four and a half sigmas, as the product of its three factors."""
    density = np.zeros([MAP_SIDE] * 3)
    side = 9 * SIGMA + 1
    corners = np.rint(atoms).astype(int) - side // 2
    factors = np.exp(-((corners[..., None] + np.arange(side) - atoms[..., None]) ** 2) / (2 * SIGMA**2))
    for (x, y, z), (along_x, along_y, along_z) in zip(corners, factors, strict=True):
        density[z : z + side, y : y + side, x : x + side] += np.outer(along_z, along_y)[..., None] * along_x
    return density


def write_ball(folder: Path, frames: int) -> tuple[Floats, Floats]:
    """A ball at a protein's density drifts out of its own noisy map. Gives its frames and the map."""
    random = np.random.default_rng(2)
    radii = BALL_RADIUS * np.cbrt(random.random((BALL_ATOMS, 1)))
    atoms = unit(random.normal(size=(BALL_ATOMS, 3))) * radii + MAP_SIDE / 2
    atoms = atoms[np.lexsort((atoms // 8).T)]  # Neighbours in a chain are neighbours in space.
    run = atoms + np.linspace(0, 5, frames)[:, None, None] + random.normal(0, 0.5, (frames, *atoms.shape))
    write_run(folder / "ball", ["C"] * BALL_ATOMS, run)
    values = density_of(atoms) + random.normal(0, 2, [MAP_SIDE] * 3)
    sides = [MAP_SIDE] * 3
    header = struct.pack("<10i6f3i", *sides, 2, 0, 0, 0, *sides, *sides, 90, 90, 90, 1, 2, 3)
    header = (header.ljust(208, b"\0") + b"MAP DD").ljust(1024, b"\0")
    (folder / "map.mrc").write_bytes(header + values.astype("<f4").tobytes())
    return run, values


def ligand_options(gas: str, side: int) -> programs.Options:
    files = {"topology": "water.xyz", "parameters": "water.prm"}
    return {"trajectory": "water.dcd", **files, "probe": gas, "origin": "10.5,10.5,10.5", "size": str(side)}


CORRELATING: programs.Options = {"structure": "ball.xyz", "trajectory": "ball.dcd", "correlate": "map.mrc"}


def whole_command(folder: Path, app: str, options: programs.Options) -> float:
    """Gives its processor time, which includes starting a private grid. The first option is positional."""
    (_, first), *rest = options.items()
    words = [word for name, value in rest for word in (f"--{name}", value)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with Lab(folder) as lab:
        lab.run("run", "--local", app, first, *words, "--backend", "serial", "--out", "out")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def read_dx(path: Path) -> Floats:
    return np.array(
        path.read_text().split("follows")[1].split("attribute")[0].split("object")[0].split(), float
    )


def report(peer: str, theirs: float, ours: float) -> None:
    print(f"  {ours:.2f} s against {peer}'s {theirs:.1f} s, {theirs / ours:.1f} x as fast")
    if theirs < LEAST_GAIN * ours:
        raise SystemExit(f"it should be {LEAST_GAIN} times as fast")


def ligands_beside_vmd(folder: Path, gas: Gas, frames: int) -> None:
    write_water(folder, frames)
    ours = whole_command(folder, "ligands", ligand_options(gas.name, gas.side))
    end = 10 + gas.side
    peer = vmd.run(
        "mol new water.xyz autobonds 0\nanimate delete all\nmol addfile water.dcd waitfor all\n"
        "foreach {name radius depth} {O 1.7682 -0.1521 H 0.2245 -0.046} {\n"
        '  set atoms [atomselect top "name $name"]\n'
        "  $atoms set radius $radius; $atoms set occupancy $depth\n}\n"
        f"volmap ils top {{{{10 10 10}} {{{end} {end} {end}}}}} -o vmd.dx {gas.in_vmd}",
        folder,
    )
    own, theirs = read_dx(folder / "out/free_energy.dx"), read_dx(folder / "vmd.dx")
    misfits = np.abs(own - theirs)[np.minimum(own, theirs) < 5]
    print(f"{gas.name}, {frames} frames, {gas.side}³ points")
    print(f"  the {misfits.size} under 5 kT differ by up to {misfits.max():.0e} kT")
    report("VMD", peer.seconds, ours)
    if misfits.max() > 0.1:
        raise SystemExit("the free energies differ too much")


def correlation_beside_peers(folder: Path, frames: int) -> None:
    """NumPy does two frames. VMD's Gaussians have a sigma of a fifth of -res times the radius."""
    run, values = write_ball(folder, frames)
    ours = whole_command(folder, "density", CORRELATING)
    own = np.loadtxt(folder / "out/correlation.csv", delimiter=",", skiprows=1, usecols=1)[[0, -1]]
    start = time.process_time()
    expected = [np.corrcoef(density_of(frame).ravel(), values.ravel())[0, 1] for frame in run[[0, -1]]]
    seconds = (time.process_time() - start) * frames / 2
    misfit = np.abs(own - expected).max()
    print(f"correlation, {frames} frames: {own.round(4)} differ from NumPy's by {misfit:.0e}")
    report("NumPy", seconds, ours)
    if misfit > 1e-4:
        raise SystemExit("the correlations differ too much")
    if vmd.is_there():
        peer = vmd.run(
            "set map [mol new map.mrc]\nmol new ball.xyz autobonds 0\nanimate delete all\n"
            f"mol addfile ball.dcd waitfor all\nset atoms [atomselect top all]\n$atoms set radius {SIGMA}\n"
            f"for {{set i 0}} {{$i < {frames}}} {{incr i}} {{\n"
            "  $atoms frame $i; answer [mdffi cc $atoms -mol $map -res 5 -spacing 1]\n}",
            folder,
        )
        print(f"  VMD gives {peer.answers[0]} and {peer.answers[-1]}, on a grid of its own")
        report("VMD", peer.seconds, ours)


def gains(folder: Path) -> None:
    """The faster paths take more frames. Times are those of the packs."""
    paths = [
        ("serial", 1, 2),
        ("openmp", programs.CORES, 16),
        ("opencl", programs.CORES, 96),
        ("cuda", programs.CORES, 96),
    ]
    scale = {"ligands": 1, "density": 8}
    write_water(folder, 96)
    write_ball(folder, 96 * scale["density"])
    jobs = [(gas, "ligands", ligand_options(gas, 48)) for gas in ("xenon", "O2")]
    for name, app, options in [*jobs, ("correlation", "density", CORRELATING)]:
        alone = 0.0
        for backend, threads, count in paths:
            frames = count * scale[app]
            result = programs.whole_job(backend, threads, folder, app, {**options, "frames": f":{frames}"})
            if "problem" in result:
                print(f"{name}, {backend}: skipped, because {result['problem']}")
                continue
            each = result["packs"] / frames
            alone = alone or each
            print(f"{name}, {backend}: {1000 * each:.2f} ms a frame, {alone / each:.1f} x one core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["ligands", "correlation", "gains"])
    only = parser.parse_args().only
    for gas in GASES if only in (None, "ligands") and vmd.is_there() else []:
        with tempfile.TemporaryDirectory() as folder:
            ligands_beside_vmd(Path(folder), gas, 4)
    if only in (None, "correlation"):
        with tempfile.TemporaryDirectory() as folder:
            correlation_beside_peers(Path(folder), 100)
    if only in (None, "gains"):
        with tempfile.TemporaryDirectory() as folder:
            gains(Path(folder))


if __name__ == "__main__":
    main()
