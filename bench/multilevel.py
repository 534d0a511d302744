"""Measures `potential --method msm` and `ions`: beside VMD and tleap on one core, and on each path."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support import programs, vmd

MOLECULE_PITCH = 3.1
PADDING = 10
SPACING = 0.5
PEER_MOLECULES = 22  # Along a side of the cube of water.
LARGE_MOLECULES = 80
IONS = 200
IONS_MOLECULES = 32
AMBER = Path(os.environ.get("TRAYGRID_AMBER", "/nonexistent"))
BUNDLE_SIDE = 7  # Peptides, each with a charge of -4.
PEPTIDE = "NALA " + "LEU GLU VAL SER " * 4 + "CALA"


def write_water(path: Path, side: int, charged: int = 0) -> None:
    """Writes a cube of three-site water, of whose molecules so many are `charged` by -1."""
    random = np.random.default_rng(1)
    middles = np.indices([side] * 3).reshape(3, -1).T * MOLECULE_PITCH
    places = middles[:, None, :] + random.uniform(-1, 1, (len(middles), 3, 3))
    charges = np.tile([-0.834, 0.417, 0.417], (len(middles), 1))
    charges[random.choice(len(middles), charged, replace=False), 0] -= 1
    with path.open("w") as file:
        for i, ((x, y, z), charge) in enumerate(zip(places.reshape(-1, 3), charges.flat, strict=True)):
            name = ("OW", "HW1", "HW2")[i % 3]
            file.write(f"ATOM  {i % 100_000:5} {name:4} SOL  {i // 3 % 10_000:4}    ")
            file.write(f"{x:8.3f} {y:8.3f} {z:8.3f} {charge:7.4f} 1.5000\n")


def report_vmd(folder: Path) -> None:
    if not vmd.is_there():
        return
    write_water(folder / "water.pqr", PEER_MOLECULES, IONS)
    load = "mol new water.pqr autobonds off\n"
    for spacing in (1, SPACING):
        size = int((MOLECULE_PITCH * PEER_MOLECULES + 2 * PADDING) / spacing)
        low, high = -PADDING, size * spacing - PADDING
        box = f"{{{{{low} {low} {low}}} {{{high} {high} {high}}}}}"
        peer = vmd.run(f"{load}volmap coulombmsm [atomselect top all] -res {spacing} -minmax {box}", folder)
        grid: programs.Options = {"structure": "water.pqr", "spacing": spacing, "size": str(size)}
        grid["origin"] = f"{low},{low},{low}"
        print(f"{3 * PEER_MOLECULES**3:,} atoms at {size}³ points, on one core")
        print(f"  VMD's coulombmsm, which writes no file: {peer.seconds:.2f} s")
        jobs: dict[str, programs.Options] = {"potential": {"method": "msm", "format": "mrc"}, "ions": {}}
        for app, options in jobs.items():
            own = programs.whole_job("serial", 1, folder, app, grid | options)["processor"]
            print(f"  {app}: {own:.2f} s, {peer.seconds / own:.1f} x")


def tleap_seconds(script: str, folder: Path) -> float:
    (folder / "peer.in").write_text(f"{script}quit\n")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [str(AMBER / "bin/tleap"), "-f", "peer.in"]
    subprocess.run(
        command, cwd=folder, env={**os.environ, "AMBERHOME": str(AMBER)}, capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def report_tleap(folder: Path) -> None:
    if not (AMBER / "bin/tleap").exists():
        print("tleap is skipped, because TRAYGRID_AMBER does not name the folder in which it is installed")
        return
    build = "source leaprc.protein.ff14SB\nsource leaprc.water.tip3p\n"
    for i in range(BUNDLE_SIDE**2):
        across, up = 7 * (i % BUNDLE_SIDE), 8 * (i // BUNDLE_SIDE)
        build += f"p{i} = sequence {{ {PEPTIDE} }}\ntranslate p{i} {{ {-0.6 * across:.1f} {across} {up} }}\n"
    build += f"m = combine {{ {' '.join(f'p{i}' for i in range(BUNDLE_SIDE**2))} }}\n"
    tleap_seconds(f"{build}saveamberparm m m.prmtop m.inpcrd\nsavepdb m m.pdb\n", folder)
    peer = tleap_seconds(f"{build}addions m Na+ 0\n", folder) - tleap_seconds(build, folder)
    options: programs.Options = {"structure": "m.prmtop", "trajectory": "m.pdb"}
    own = programs.whole_job("serial", 1, folder, "ions", options)["processor"]
    atoms = (folder / "m.pdb").read_text().count("ATOM")
    print(f"{4 * BUNDLE_SIDE**2} ions around {atoms:,} atoms of peptides at 1 Å, on one core")
    print(f"  tleap's addions: {peer:.2f} s\n  ions: {own:.2f} s, {peer / own:.1f} x")


def report_sums(molecules: int, paths: list[tuple[str, int]]) -> None:
    print(f"the multilevel sum of {3 * molecules**3:,} atoms at {SPACING} Å, and the gain over {paths[0][0]}")
    first = 0.0
    for backend, threads in paths:
        result = programs.timed("multilevel", backend, threads, molecules, SPACING)
        if "problem" in result:
            print(f"  {backend}: skipped, because {result['problem']}")
            continue
        seconds = result.get("processor_seconds") or result["wall_seconds"]
        first = first or seconds
        kernels = f", {result['kernel_seconds']:.2f} s in kernels" if "kernel_seconds" in result else ""
        print(f"  {backend}: {seconds:.2f} s{kernels}, {first / seconds:.1f} x; error {result['error']:.1e}")


def report_paths(folder: Path) -> None:
    paths = [("serial", 1), *((backend, programs.CORES) for backend in ("openmp", "opencl", "cuda"))]
    report_sums(LARGE_MOLECULES // 2, paths)
    report_sums(LARGE_MOLECULES, paths[1:])

    write_water(folder / "solute.pqr", IONS_MOLECULES, IONS)
    print(f"{IONS} ions around {3 * IONS_MOLECULES**3:,} atoms at {SPACING} Å, in the packs")
    one_core = 0.0
    for backend, threads in paths:
        job = programs.whole_job(
            backend, threads, folder, "ions", {"structure": "solute.pqr", "spacing": SPACING}
        )
        if "problem" not in job:
            one_core = one_core or job["packs"]
            print(f"  {backend}: {job['packs']:.2f} s, {one_core / job['packs']:.1f} x")


def main() -> None:
    parts = {"vmd": report_vmd, "tleap": report_tleap, "paths": report_paths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="measure only this")
    part = parser.parse_args().part
    for name in [part] if part else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
