"""How much a worker's packs slow a foreground program that is pinned to the same core."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from lab import Lab, wait_until

SETTLING_S = 1
FOREGROUND = """
import sys, time
start = time.monotonic()
while time.monotonic() - start < float(sys.argv[1]):
    pass
print(time.process_time())
"""
CASES = {
    "a busy pack": ("idle", ["sha256sum", "/dev/zero"]),
    "one that starts a session": ("idle", ["setsid", "--wait", "sha256sum", "/dev/zero"]),
    "one at --priority normal": ("normal", ["sha256sum", "/dev/zero"]),
}


def processor_seconds(worker: psutil.Process) -> float:
    """From the scheduler's own count, in nanoseconds: the usual one moves in steps of 10 ms."""
    family = [worker, *worker.children(recursive=True)]
    files = [file for each in family for file in Path(f"/proc/{each.pid}/task").glob("*/schedstat")]
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def slowdown(priority: str, pack: list[str], seconds: float) -> float:
    """The core's time that went to the worker and its pack, over that which went to the foreground.

    Unlike two timings of the foreground, that moves neither with the clock rate nor with other load.
    """
    pinned = ["setsid", "taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.start_master()
        options = ["--cpus", "1", "--backends", "serial", "--when", "always", "--priority", priority]
        worker = psutil.Process(lab.start_worker("worker", *options, under=pinned).pid)
        lab.submit("--", *pack)
        wait_until(lambda: any(each.name() == "sha256sum" for each in worker.children(True)), "the pack")
        time.sleep(SETTLING_S)
        before = processor_seconds(worker)
        foreground = float(subprocess.check_output([*pinned, sys.executable, "-c", FOREGROUND, str(seconds)]))
        return (processor_seconds(worker) - before) / foreground


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long the foreground program runs")
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    args = parser.parse_args()
    for name, (priority, pack) in CASES.items():
        rounds = [slowdown(priority, pack, args.seconds) for _ in range(args.rounds)]
        print(f"beside {name:26} slowed by {statistics.median(rounds):6.1%}")


if __name__ == "__main__":
    main()
