"""Times each step from particles to a map on simulated sets, and scores it against the truth."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from lab import Lab, Word
from particles import errors_in_any_frame, read_particles, true_rows
from support.grids import lab_in_memory

SETS = {
    "small": "--box 64 --pixel 3.4 --particles 2000 --snr 0.05",
    "mixed": "--box 64 --pixel 3.4 --particles 10000 --snr 0.08 --states 3 --junk 0.2",
    "easy": "--box 128 --pixel 1.7 --particles 20000 --snr 0.03",
    "hard": "--box 128 --pixel 1.7 --particles 20000 --snr 0.01 --junk 0.2",
    "large": "--box 256 --pixel 1.2 --particles 100000 --snr 0.01",
}
FROM_TRUE_MAP = "--reference true_map.mrc"
STEPS = {
    "small": ["solve"],
    "mixed": ["class2d --classes 50", "abinitio", f"class3d --classes 4 {FROM_TRUE_MAP}"],
    "easy": [f"refine {FROM_TRUE_MAP}"],
    "hard": [f"refine {FROM_TRUE_MAP}", "solve"],
    "large": [f"refine {FROM_TRUE_MAP}"],
}


def sorting(star: Path, truth_file: Path) -> list[str]:
    """A class counts as junk if most of its images are."""
    found, truth = read_particles(star), read_particles(truth_file)
    given = np.array(found["rlnClassNumber"], int)
    true = np.array(truth["rlnClassNumber"], int)[true_rows(found, truth)]
    table = np.zeros((given.max() + 1, true.max() + 1))
    np.add.at(table, (given, true), 1)
    junk, real = table[:, 0], table[:, 1:]
    is_junk = junk > real.sum(1)
    return [
        f"{junk[is_junk].sum() / junk.sum():.1%} of junk dropped",
        f"{real[~is_junk].sum() / real.sum():.1%} of particles kept",
        f"purity {real.max(1).sum() / real.sum():.3f}",
    ]


def run_step(lab: Lab, step: str) -> str:
    app, *options = step.split()
    out, truth = lab.folder / app, lab.folder / "particles.star"
    start = time.monotonic()
    lab.run("run", "--local", app, "particles.star", *options, "--out", out)
    findings = [f"{time.monotonic() - start:.1f} s"]
    star = out / ("refined.star" if app in ("refine", "solve") else "classified.star")
    if app != "class2d":
        findings.append(f"{np.mean(errors_in_any_frame(star, truth) < 10):.1%} within 10°")
    if app.startswith("class"):
        findings += sorting(star, truth)
    if app == "refine":
        halves: list[Word] = [out / "half1.mrc", out / "half2.mrc"]
        lab.run("run", "--local", "postprocess", *halves, "--out", out := lab.folder / "final")
    if angstroms := json.loads((out / "job.json").read_text()).get("resolution_angstroms"):
        findings.append(f"{angstroms} Å within a mask")
    return f"{step}: {', '.join(findings)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=SETS, default=["small", "mixed"], help="the others want a GPU"
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for name in args.only:
        with lab_in_memory() as lab:
            lab.run(
                "run",
                "--local",
                "simulate",
                *SETS[name].split(),
                "--ice",
                0.25,
                "--seed",
                args.seed,
                "--out",
                ".",
            )
            for step in STEPS[name]:
                print(f"{name}, {run_step(lab, step)}", flush=True)


if __name__ == "__main__":
    main()
