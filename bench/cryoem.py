"""Measures the cryo-EM apps: whole commands beside RELION on the processor, and the kernels on a GPU."""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from lab import Lab, Word
from particles import angular_errors, correlation, read_map
from support.memory import peaks_during
from support.programs import CORES, Options, rates, timed, whole_job

PIXEL_ANGSTROMS = 4.5
SIGNAL_TO_NOISE = 0.1
FEEDING_THREADS = 8  # What a GPU pack gets on a grid. With --local it gets all cores.
SIRT_SIZES = ((64, 10_000), (128, 5_000), (256, 2_000))


@contextmanager
def fresh_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        yield lab


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def relion(lab: Lab, program: str, *words: Word) -> None:
    subprocess.run([f"relion_{program}", *map(str, words)], cwd=lab.folder, check=True, capture_output=True)


def make_relion_set(lab: Lab, map_file: Path | None) -> None:
    """Traygrid draws the poses and defoci, and RELION makes the images of set.star from true_map.mrc."""
    options: list[Word] = ["--map", map_file.resolve()] if map_file else []
    lab.run(
        "run", "--local", "simulate", *options, "--pixel", PIXEL_ANGSTROMS, "--max-shift", 2.9, "--out", "."
    )
    project: list[Word] = [
        "--i",
        "true_map.mrc",
        "--ang",
        "particles.star",
        "--angpix",
        PIXEL_ANGSTROMS,
        "--ctf",
    ]
    relion(lab, "project", *project, "--o", "clean")
    noise = float(read_map(lab.folder / "clean.mrcs").std() / SIGNAL_TO_NOISE**0.5)
    # relion_refine wants the noise to have a deviation of 1.
    relion(lab, "image_handler", "--i", "true_map.mrc", "--o", "true_map.mrc", "--divide_constant", noise)
    relion(lab, "project", *project, "--o", "set", "--add_noise", "--white_noise", 1)


def beside_relion(args: argparse.Namespace) -> None:
    with fresh_lab() as lab:
        make_relion_set(lab, args.map)

        def cc(name: str) -> str:
            return f"cc {correlation(lab.folder / name, lab.folder / 'true_map.mrc'):.3f}"

        def poses(name: str) -> str:
            errors = angular_errors(lab.folder / name, lab.folder / "set.star")
            return f"median error {np.median(errors):.1f}°, {np.mean(errors < 10):.1%} within 10°"

        def ours(*words: Word) -> float:
            return seconds(lambda: lab.run("run", "--local", *words, "--out", words[0]))

        def theirs(star: str, map_file: str) -> float:
            return seconds(lambda: relion(lab, "reconstruct", "--i", star, "--o", map_file, "--ctf"))

        peer = min(theirs("set.star", "relion.mrc") for _ in range(3))
        own = min(ours("reconstruct", "set.star", "--backend", "serial") for _ in range(3))
        print(f"relion_reconstruct: {peer:.2f} s, {cc('relion.mrc')}")
        print(f"reconstruct, one thread: {own:.2f} s, {peer / own:.1f} x RELION, {cc('reconstruct/map.mrc')}")

        start: list[Word] = ["--reference", "true_map.mrc", "--lowpass", 40]
        own = ours("refine", "set.star", *start, "--backend", "openmp", "--cpus", 2)
        iterations = json.loads((lab.folder / "refine/job.json").read_text())["iteration"]
        print(f"refine, two threads, {iterations} iterations: {own:.1f} s")
        print(f"  {cc('refine/map.mrc')}, {poses('refine/refined.star')}")
        theirs("refine/refined.star", "from_ours.mrc")
        print(f"relion_reconstruct from those poses: {cc('from_ours.mrc')}")
        if args.relion_refine:
            options = (
                "--i set.star --o ./relion --ref true_map.mrc --ini_high 40 --ctf --ctf_corrected_ref "
                "--K 1 --iter 6 "
                "--tau2_fudge 4 --particle_diameter 260 --flatten_solvent --zero_mask --oversampling 1 "
                "--healpix_order 2 --offset_range 5 --offset_step 2 --norm --scale --j 2 --pool 30 "
                "--dont_check_norm --dont_combine_weights_via_disc --preread_images --random_seed 1"
            )
            peer = seconds(lambda: relion(lab, "refine", *options.split()))
            print(f"relion_refine: {peer:.0f} s, {peer / own:.0f} x ours")
            print(f"  {cc('relion_it006_class001.mrc')}, {poses('relion_it006_data.star')}")


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def scaling(_args: argparse.Namespace) -> None:
    start = ["--reference", "true_map.mrc", "--iterations", "4"]
    for count in (2_000, 20_000):
        with fresh_lab() as lab:
            lab.run("run", "--local", "simulate", "--particles", count, "--out", ".")
            for app, *options in (
                ["reconstruct"],
                ["align", "--references", "true_map.mrc", "--angle-step", "15"],
                ["refine", *start],
            ):
                before = processor_seconds()
                words = [
                    "run",
                    "--local",
                    app,
                    "particles.star",
                    *options,
                    "--backend",
                    "serial",
                    "--out",
                    app,
                ]
                peak = max(peaks_during(lab, lab.start("run", "traygrid", *words)).values())
                print(f"{app}, {count:,} images: {processor_seconds() - before:.2f} s, {peak / 1e6:.0f} MB")


def kernels(_args: argparse.Namespace) -> None:
    one_core = [timed("cryoem", "serial", 1, "sirt", *size)["processor_seconds"] for size in SIRT_SIZES]
    print("SIRT on one core, s an iteration:", ", ".join(f"{each:.2f}" for each in one_core))
    for backend in ("cuda", "opencl"):
        for search in ("search", "search-full") if backend == "cuda" else ("search",):
            result = timed("cryoem", backend, CORES, search, 256, 10_000)
            print(f"{backend}, {search}: {rates(result, result.get('pairs', 0) / 1e6, 'million pairs/s')}")
        if "problem" in result:
            continue
        for (box, images), serial in zip(SIRT_SIZES, one_core, strict=True):
            wall = timed("cryoem", backend, FEEDING_THREADS, "sirt", box, images)["wall_seconds"]
            print(
                f"  SIRT, {box}³ from {images:,}: {wall:.4f} s an iteration, {serial / wall:.0f} x one core"
            )


def grid(args: argparse.Namespace) -> None:
    """A long `align` through a master and one worker, beside the same job in one process."""
    threads = 1 if args.backend == "serial" else min(FEEDING_THREADS, CORES)
    search: Options = {
        "references": "true_map.mrc",
        "angle-step": args.angle_step,
        "max-shift": args.max_shift,
    }
    with fresh_lab() as lab:
        lab.run("run", "--local", "simulate", "--box", args.box, "--particles", args.images, "--out", ".")
        options = search | {"particles": "particles.star"}
        bare = whole_job(args.backend, threads, lab.folder, "align", options)["job"]
        lab.start_master()
        lab.start_worker("worker", "--cpus", threads)
        flags = [f"--{name}={value}" for name, value in search.items()]
        start = time.perf_counter()
        job = lab.submit("align", "particles.star", *flags, "--backend", args.backend)
        sent = time.perf_counter() - start
        computed = seconds(lambda: lab.run("wait", job))
    print(f"align, {args.images:,} images of {args.box}², {args.backend}: {bare:.1f} s in one process")
    print(
        f"  {computed:.1f} s on the grid ({computed / bare - 1:+.1%}), after {sent:.1f} s to send the images"
    )


PARTS = {
    "relion": beside_relion,
    "scaling": scaling,
    "kernels": kernels,
    "grid": grid,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--map", type=Path, help="a 64-pixel map for RELION's set; by default a made-up one")
    parser.add_argument("--relion-refine", action="store_true", help="time that too, which takes minutes")
    parser.add_argument("--backend", default="serial", help="for 'grid'")
    parser.add_argument("--box", type=int, default=128, help="for 'grid'")
    parser.add_argument("--images", type=int, default=20_000, help="for 'grid': enough for a minute")
    parser.add_argument("--angle-step", type=float, default=15, help="for 'grid'")
    parser.add_argument("--max-shift", type=float, default=6, help="for 'grid'")
    args = parser.parse_args()
    for name in args.only:
        PARTS[name](args)


if __name__ == "__main__":
    main()
