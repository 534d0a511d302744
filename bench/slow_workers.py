"""Times a job of each app on some workers, and then with one more that is slow, or behind a slow link."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

from lab import Lab, Word
from meter import Tap
from support.grids import lab_in_memory, start_workers, timed_run
from support.jobs import JOBS
from support.programs import CORES

SLOW_LINK = 1e6  # Bytes a second.
CROWD = 9
ON_LAST_CORE: list[Word] = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]


@contextmanager
def crowded(lab: Lab) -> Iterator[None]:
    """Busy loops share the last core, each with the weight of an idle worker's pack."""
    loop = "echo 19 >/proc/self/autogroup; while :; do :; done"
    loops = [lab.start("loop", "/bin/sh", "-c", loop, under=["setsid", *ON_LAST_CORE]) for _ in range(CROWD)]
    try:
        yield
    finally:
        for process in loops:
            process.kill()


def compare(lab: Lab, app: str, size: float) -> None:
    """Each slow worker is new to the master. The others have fetched the inputs in a first run."""
    words = JOBS[app](lab, size)
    lab.start_master()
    start_workers(lab, "usual", CORES - 1, further_tags=lambda _: ["slow", "far"])
    timed_run(lab, "usual", *words)
    usual = timed_run(lab, "usual", *words).seconds
    with crowded(lab):  # The loops slow the other cores a little too.
        beside_crowd = timed_run(lab, "usual", *words).seconds
        options: list[Word] = ["--tag", "slow", "--cpus", 1, "--backends", "serial", "--priority", "idle"]
        lab.start_worker("slow", *options, under=ON_LAST_CORE)
        slow = [timed_run(lab, "slow", *words).seconds / beside_crowd for _ in range(2)]
    with Tap(lab.port, SLOW_LINK) as tap:
        start_workers(lab, "far", 1, through=[tap])
        far = [timed_run(lab, "far", *words).seconds / usual for _ in range(2)]
    costs = [" and then ".join(f"{ratio - 1:+.0%}" for ratio in runs) for runs in (slow, far)]
    print(f"{app}: {usual:.1f} s; with a slow worker {costs[0]}; with a slow link {costs[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--size", type=float, default=CORES / 16)
    args = parser.parse_args()
    for app in args.only:
        with lab_in_memory() as lab:
            compare(lab, app, args.size)


if __name__ == "__main__":
    main()
