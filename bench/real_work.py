"""Follows the recipes with real software: a packed conda environment, GROMACS, and data on a share."""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from lab import Lab, Word, wait_until
from meter import Meter
from recipes import run_recipe, start_recipe

ONE_SLOT: list[Word] = ["--cpus", 1, "--backends", "serial"]
WORKERS = ("w1", "w2")
FIT = "import sys, numpy; print(numpy.arange(int(sys.argv[1])).sum(), numpy.__file__)"
STEPS = 30_000
TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
SETTINGS = f"""nsteps = {STEPS}
dt = 0.002
nstlog = 10
nstxout-compressed = 500
coulombtype = PME
gen-vel = yes
gen-seed = 1
"""


def call(lab: Lab, *words: Word) -> str:
    command = list(map(str, words))
    return subprocess.run(command, cwd=lab.folder, check=True, capture_output=True, text=True).stdout


def software(lab: Lab) -> None:
    if not shutil.which("micromamba"):
        print("Skipped: micromamba, which makes the environment, is not installed.")
        return
    for name, package in (("analysis", "numpy"), ("packer", "conda-pack")):
        call(lab, "micromamba", "create", "-y", "-p", lab.folder / name, "-c", "conda-forge", package)
    call(lab, "packer/bin/conda-pack", "--prefix", "analysis", "--output", "analysis.tar.gz")
    shutil.rmtree(lab.folder / "analysis")
    (lab.folder / "fit.py").write_text(FIT)
    lab.start_master()
    for name in WORKERS:
        lab.start_worker(name, *ONE_SLOT)
    start = time.monotonic()
    run_recipe(lab, "software", {})
    seconds = time.monotonic() - start
    for index in range(1, 1001):
        total, library = (lab.folder / f"fits/{index}/stdout").read_text().split()
        if int(total) != index * (index - 1) // 2 or "/software/" not in library:
            raise SystemExit(f"Pack {index} printed {total} {library}.")
    unpackings = [lab.log(name).count("unpacked") for name in WORKERS]
    size = (lab.folder / "analysis.tar.gz").stat().st_size / 1e6
    print(f"1,000 NumPy runs from {size:.0f} MB in {seconds:.0f} s; unpackings on each worker: {unpackings}")


def step_reached(lab: Lab, worker: str) -> int:
    """By the log of the run that the worker has now."""
    try:
        text = "".join(log.read_text() for log in lab.folder.glob(f"{worker}/scratch/*/pack/work/md.log"))
    except OSError:
        return 0
    return max(map(int, re.findall(r"Step +Time\n +(\d+)", text[-5000:])), default=0)


def checkpoints(lab: Lab) -> None:
    """The last eviction is a SIGKILL, which leaves only the periodic checkpoint."""
    (lab.folder / "topol.top").write_text(TOPOLOGY)
    (lab.folder / "md.mdp").write_text(SETTINGS)
    (lab.folder / "em.mdp").write_text("integrator = steep\nnsteps = 200\n")
    call(lab, "gmx", "solvate", "-cs", "spc216", "-box", 2.4, 2.4, 2.4, "-p", "topol.top", "-o", "box.gro")
    call(lab, "gmx", "grompp", "-f", "em.mdp", "-c", "box.gro", "-o", "em.tpr", "-maxwarn", 2)
    call(lab, "gmx", "mdrun", "-deffnm", "em", "-nt", 1)
    call(lab, "gmx", "grompp", "-f", "md.mdp", "-c", "em.gro", "-o", "md.tpr", "-maxwarn", 2)
    lab.start_master("--lease-timeout", "5s")
    workers = {name: lab.start_worker(name, *ONE_SLOT) for name in WORKERS}
    run = start_recipe(lab, "checkpoints", {"-cpt 5": "-cpt 0.03", "--out": "--checkpoint-every 2s --out"})
    reached = []
    for eviction in (1, 2, 3):
        target = eviction * STEPS // 4
        holder = wait_until(
            lambda: next((name for name in WORKERS if step_reached(lab, name) > target), None),  # noqa: B023
            f"step {target}",
            600,
        )
        reached.append(step_reached(lab, holder))
        if eviction == 3:
            workers[holder].kill()
            break
        lab.run("worker", "disable", holder)
        wait_until(lambda: lab.ask("packs", 1)[0]["worker"] != holder, "the other worker")  # noqa: B023
        lab.run("worker", "enable", holder)
    if run.wait() != 0:
        raise SystemExit(lab.log("checkpoints"))

    log = (lab.folder / "md/1/md.log").read_text()
    restarts = [int(step) for step in re.findall(r"Reading checkpoint file.*?step: +(\d+)", log, re.S)]
    saves = [int(step) for step in re.findall(r"Writing checkpoint, step (\d+)", log)]
    print(f"GROMACS saved at the steps {saves}, and {'finished' if STEPS in saves else 'DID NOT FINISH'}")
    for left_at, restart in zip(reached, restarts, strict=True):
        print(f"  taken away at step {left_at}, it went on from {restart}")


def shared(lab: Lab) -> None:
    share = lab.folder / "server"
    lab.run("run", "--local", "simulate", "--box", 96, "--particles", 10_000, "--out", share / "ribosome")
    shutil.copy(share / "ribosome/true_map.mrc", share / "ribosome/start.mrc")
    data_bytes = sum(path.stat().st_size for path in share.rglob("Particles/*"))
    with Meter(lab) as meter:
        for mode in ("", ":rw"):
            workers = [lab.start_worker(name, *ONE_SLOT, "--share", f"{share}{mode}") for name in WORKERS]
            before = meter.bytes
            run_recipe(lab, "shared", {"/lab": str(share), "--shared": "--angle-step 15 --shared"})
            moved = meter.bytes - before
            print(
                f"align, --share DIR{mode}: {moved / 1e6:.2f} MB to and from the master, "
                f"{100 * moved / data_bytes:.2f} % of {data_bytes / 1e6:.0f} MB"
            )
            shutil.rmtree(share / "ribosome/aligned")
            for worker in workers:
                worker.terminate()
                worker.wait()


def main() -> None:
    trials = {trial.__name__: trial for trial in (software, checkpoints, shared)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=trials)
    args = parser.parse_args()
    for name in [args.only] if args.only else trials:
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
            lab.worker_defaults["--priority"] = "normal"
            trials[name](lab)


if __name__ == "__main__":
    main()
