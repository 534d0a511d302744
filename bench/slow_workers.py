"""Times a job of each app on some workers, and then with one more that is slow, or behind a slow link."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager

from lab import Lab, Word
from meter import Tap
from modelled_pool import GIGABIT, play
from speedups import DESKTOP, jobs
from support.grids import lab_in_memory, start_workers, timed_run
from support.jobs import JOBS
from support.programs import CORES

SLOW_LINK = 1e6  # Bytes a second.
CROWD = 9
*OTHER_CORES, LAST_CORE = sorted(os.sched_getaffinity(0))
ON_LAST_CORE: list[Word] = ["taskset", "--cpu-list", LAST_CORE]
ON_OTHER_CORES: list[Word] = ["taskset", "--cpu-list", ",".join(map(str, OTHER_CORES))]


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
    start_workers(lab, "usual", CORES - 1, further_tags=lambda _: ["slow", "far"], under=ON_OTHER_CORES)
    timed_run(lab, "usual", *words)
    usual = timed_run(lab, "usual", *words).seconds
    with crowded(lab):  # The loops slow the other cores a little too.
        beside_crowd = timed_run(lab, "usual", *words).seconds
        options: list[Word] = ["--tag", "slow", "--cpus", 1, "--backends", "serial", "--priority", "idle"]
        lab.start_worker("slow", *options, under=ON_LAST_CORE)
        slow = [timed_run(lab, "slow", *words).seconds / beside_crowd for _ in range(2)]
    with Tap(lab.port, SLOW_LINK) as tap:
        start_workers(lab, "far", 1, through=[tap], under=ON_LAST_CORE)
        far = [timed_run(lab, "far", *words).seconds / usual for _ in range(2)]
    costs = [" and then ".join(f"{ratio - 1:+.0%}" for ratio in runs) for runs in (slow, far)]
    print(f"{app}: {usual:.1f} s; with a slow worker {costs[0]}; with a slow link {costs[1]}")


def compare_modelled() -> None:
    """One desktop more joins each pool, and the master knows nothing of it."""
    newcomers = [DESKTOP | {"core_speed": 0.1}, DESKTOP | {"link_bytes_per_second": SLOW_LINK}]
    for title, costs in jobs().items():
        for count in (1, 8, 32):
            usual, slow, far = (
                play(costs, [DESKTOP] * count + more, 10 * GIGABIT)["seconds"]
                for more in ([], newcomers[:1], newcomers[1:])
            )
            print(
                f"{title} on {count}: {usual:.0f} s; with a slow worker {slow / usual - 1:+.0%}; "
                f"with a slow link {far / usual - 1:+.0%}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--size", type=float, default=CORES / 16)
    parser.add_argument("--modelled", action="store_true", help="play large jobs on modelled pools instead")
    args = parser.parse_args()
    if args.modelled:
        compare_modelled()
        return
    for app in args.only:
        with lab_in_memory() as lab:
            compare(lab, app, args.size)


if __name__ == "__main__":
    main()
