"""Measures `surface` beside VMD's QuickSurf, `render` beside Tachyon, and both on each device."""

import argparse
import re
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support import programs, vmd

ATOMS_IN_A_CUBIC_ANGSTROM = 0.1
ELEMENTS = {"H": (0.5, 1.2), "C": (0.32, 1.7), "N": (0.09, 1.55), "O": (0.09, 1.52)}  # Shares and radii.
SPACING = 0.5
SIDE = 1024
SAMPLES = 12
OCCLUSION_RAYS = 8
# With QuickSurf's radii scaled by this, its density and contour are those of `surface`.
QUICKSURF = f"QuickSurf {1 / np.sqrt(2 * np.log(2)):.4f} 0.5 {SPACING}"
QUALITIES = {0: "low, its default", 2: "high"}
STYLES = {"spheres": "VDW 1 12", "surface": f"{QUICKSURF} 2"}


def write_molecule(path: Path, atoms: int) -> None:
    """Overlapping lumps, as dense as a protein."""
    random = np.random.default_rng(1)
    step = ATOMS_IN_A_CUBIC_ANGSTROM ** (-1 / 3)
    side = round(1.7 * atoms ** (1 / 3))
    points = (np.indices([side] * 3).reshape(3, -1).T - side / 2) * step
    points += random.uniform(-0.4, 0.4, points.shape) * step
    nearest = np.full(len(points), np.inf)
    for lump in random.uniform(-0.3, 0.3, (60, 3)) * side * step:
        nearest = np.minimum(nearest, np.linalg.norm(points - lump, axis=1))
    kept = points[np.sort(np.argsort(nearest)[:atoms])]
    names = random.choice(list(ELEMENTS), atoms, p=[share for share, _ in ELEMENTS.values()])
    path.write_text(
        "".join(
            f"ATOM  {i % 99999 + 1:5} {name:4} ALA  {i // 16 % 9999 + 1:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
            f"  0.0000 {ELEMENTS[name][1]:6.4f}\n"
            for i, (name, (x, y, z)) in enumerate(zip(names, kept, strict=True))
        )
    )


def loading(path: Path) -> str:
    return f"mol new {path} autobonds off\nmol modcolor 0 top Name\ndisplay update\n"


def own_seconds(app: str, path: Path, options: programs.Options) -> float:
    return programs.whole_job("serial", 1, path.parent, app, {"structure": path.name, **options})["processor"]


def beside_quicksurf(path: Path, folder: Path) -> None:
    """Both sides read the file, and VMD looks for no bonds. It neither writes the mesh nor draws it."""
    own = own_seconds("surface", path, {"spacing": SPACING, "no-preview": True})
    with_preview = own_seconds("surface", path, {"spacing": SPACING})
    print(f"surface of {path.name}: {own:.3f} s, and {with_preview:.3f} s with its preview")
    for quality, name in QUALITIES.items():
        script = f"{loading(path)}mol modstyle 0 top {QUICKSURF} {quality}\ndisplay update"
        peer = vmd.run(script, folder).seconds
        print(f"  QuickSurf (quality {name}): {peer:.3f} s, so {peer / own:.1f} x as fast,", end=" ")
        print(f"or {peer / with_preview:.1f} x")


def write_scene(path: Path, folder: Path, style: str) -> None:
    """It has one lamp, and the atoms fill the picture as they do in `render`."""
    script = f"""{loading(path)}
        color Display Background white
        axes location off
        display projection orthographic
        display depthcue off
        display shadows on
        display ambientocclusion on
        light 1 off
        mol modstyle 0 top {STYLES[style]}
        mol modmaterial 0 top AOShiny
        lassign [measure minmax [atomselect top all] -withradii] low high
        lassign [vecsub $high $low] width height
        molinfo top set center_matrix [list [transoffset [vecscale -0.5 [vecadd $low $high]]]]
        scale to [expr {{0.92 * [display get height] / 2 / max($width, $height)}}]
        display update
        render aasamples Tachyon {SAMPLES - 1}
        render aosamples Tachyon {OCCLUSION_RAYS}
        render Tachyon scene.dat true"""
    vmd.run(script, folder)


def beside_tachyon(path: Path, folder: Path, style: str, side: int) -> None:
    """Tachyon's time is that of its tracing alone, and ours that of the whole job."""
    write_scene(path, folder, style)
    command = f"{vmd.TACHYON} scene.dat -numthreads 1 -res {side} {side} -format BMP -o {style}.bmp"
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output(command.split(), cwd=folder, text=True)
    whole = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    times = {step: float(each) for step, each in re.findall(r"(\w+) Time: *([\d.]+)", output)}
    peer = whole * times["Tracing"] / sum(times.values())
    options: programs.Options = {"size": str(side), "samples": SAMPLES, "occlusion-rays": OCCLUSION_RAYS}
    own = own_seconds("render", path, {"style": style, **options})
    print(f"{style} of {path.name}, {side} pixels wide: {own:.2f} s", end=" ")
    print(f"against Tachyon's {peer:.1f} s, {peer / own:.1f} x as fast")


def gains(label: str, folder: Path, app: str, options: programs.Options, frames: int = 1) -> None:
    """The times are those of one frame. A processor is given one for each thread."""
    print(label)
    one_core = 0.0
    for backend in ("serial", "openmp", "opencl", "cuda"):
        threads = 1 if backend == "serial" else programs.CORES
        count = frames if backend in ("opencl", "cuda") else min(frames, threads)
        times = programs.whole_job(backend, threads, folder, app, {**options, "frames": f"0:{count}"})
        if "problem" in times:
            print(f"  {backend}: skipped, because {times['problem']}")
            continue
        job, packs = times["job"] / count, times["packs"] / count
        one_core = one_core or packs
        print(f"  {backend}: the job takes {job:.3f} s, and its packs {packs:.4f} s,", end=" ")
        print(f"{one_core / packs:.1f} x as fast as one core")


def on_each_device(folder: Path) -> None:
    write_molecule(folder / "huge.pqr", 500_000)
    options: programs.Options = {"structure": "huge.pqr", "spacing": SPACING, "no-preview": True}
    gains("surface of 500,000 atoms", folder, "surface", options)
    frames = 4 * programs.CORES
    write_molecule(folder / "film.pqr", 3000)
    (folder / "film.pqr").write_text(f"{(folder / 'film.pqr').read_text()}END\n" * frames)
    for style in STYLES:
        options = {"structure": "film.pqr", "style": style}
        gains(f"a frame of 3,000 atoms, as {style}", folder, "render", options, frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["quicksurf", "tachyon", "devices"])
    parser.add_argument("--structure", type=Path, help="a PQR file, in place of the made-up molecules")
    parser.add_argument("--side", type=int, default=SIDE, help="of the pictures beside Tachyon's, in pixels")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = folder / "3000-atoms.pqr", folder / "100000-atoms.pqr"
        if args.structure:
            small = large = args.structure.resolve()
        else:
            write_molecule(small, 3000)
            write_molecule(large, 100_000)
        if args.only in (None, "quicksurf") and vmd.is_there():
            for path in dict.fromkeys([small, large]):
                beside_quicksurf(path, folder)
        if args.only in (None, "tachyon") and vmd.is_there():
            for style in STYLES:
                beside_tachyon(small, folder, style, args.side)
        if args.only in (None, "devices"):
            on_each_device(folder)


if __name__ == "__main__":
    main()
