"""How much a worker's packs slow a foreground program that is pinned to the same core."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from lab import Lab, wait_until

# Prints its share of the core, which unlike a count of its work does not move with the clock rate.
FOREGROUND = """
import sys, time
start, used = time.monotonic(), time.process_time()
while time.monotonic() - start < float(sys.argv[1]):
    pass
print((time.process_time() - used) / (time.monotonic() - start))
"""
CASES = {
    "a busy pack": ("idle", ["sha256sum", "/dev/zero"]),
    "one that starts a session": ("idle", ["setsid", "--wait", "sha256sum", "/dev/zero"]),
    "one at --priority normal": ("normal", ["sha256sum", "/dev/zero"]),
}


def foreground_share(pin: list[str], seconds: float) -> float:
    command = [*pin, sys.executable, "-c", FOREGROUND, str(seconds)]
    return float(subprocess.check_output(command, start_new_session=True))


def measure(priority: str, pack: list[str], pin: list[str], seconds: float) -> tuple[float, float]:
    """The foreground's share with no worker, and beside the worker and its pack."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.start_master()
        alone = foreground_share(pin, seconds)
        options = ["--cpus", "1", "--backends", "serial", "--when", "always", "--priority", priority]
        worker = psutil.Process(lab.start_worker("worker", *options, under=["setsid", *pin]).pid)
        lab.submit("--", *pack)
        wait_until(
            lambda: any(each.cpu_times().user > 0.5 for each in worker.children(recursive=True)), "the pack"
        )
        return alone, foreground_share(pin, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="how long the foreground program runs")
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    args = parser.parse_args()
    pin = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    print(f"{'beside':28} {'share alone':>12} {'share then':>11} {'slowed by':>10}")
    for name, (priority, pack) in CASES.items():
        rounds = [measure(priority, pack, pin, args.seconds) for _ in range(args.rounds)]
        alone, beside = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:28} {alone:12.1%} {beside:11.1%} {alone / beside - 1:10.1%}")


if __name__ == "__main__":
    main()
