"""Runs `fbp` and `align` on this machine alone, and then on its cores as workers behind a 1 Gbit/s link."""

import argparse
import os
import resource
import tempfile
import time
from pathlib import Path

from lab import Lab, Word
from meter import Meter
from phantom import Phantom

LINK_BYTES_PER_S = 117e6  # What TCP carries over gigabit Ethernet.
WORKERS = 2


def run(lab: Lab, *words: Word) -> tuple[float, float]:
    """Returns the wall time, and the processor time of the command and its own children."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start = time.monotonic()
    lab.run("run", *words, "--out", tempfile.mkdtemp(dir=lab.folder))
    return time.monotonic() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=128, help="of a scan of 1024 views and columns")
    parser.add_argument("--images", type=int, default=5000, help="of 64², for align")
    args = parser.parse_args()
    jobs: dict[str, list[Word]] = {
        "fbp": ["fbp", "scan.h5"],
        "align": ["align", "particles.star", "--references", "true_map.mrc", "--angle-step", 7.5],
    }
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        Phantom(columns=1024, rows=args.rows, views=1024, center=517.5).save_scan(lab.folder / "scan.h5")
        lab.run("run", "--local", "simulate", "--particles", args.images, "--out", ".")
        alone = {name: run(lab, "--local", *job) for name, job in jobs.items()}
        with Meter(lab, LINK_BYTES_PER_S) as meter:
            for index in range(WORKERS):
                lab.start_worker(f"worker{index}", "--cpus", max(1, len(os.sched_getaffinity(0)) // WORKERS))
            for name, job in jobs.items():
                before = meter.inward.bytes, meter.outward.bytes
                seconds = run(lab, *job)[0]
                inward, outward = meter.inward.bytes - before[0], meter.outward.bytes - before[1]
                print(f"{name}: {alone[name][0]:.1f} s alone ({alone[name][1]:.1f} s of processor time)")
                print(
                    f"  {seconds:.1f} s on the grid; {inward / 1e6:.0f} MB to the master and "
                    f"{outward / 1e6:.0f} from it, which take the link {inward / LINK_BYTES_PER_S:.1f} and "
                    f"{outward / LINK_BYTES_PER_S:.1f} s"
                )


if __name__ == "__main__":
    main()
