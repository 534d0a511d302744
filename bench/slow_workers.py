"""Times a job of each app on some workers, and then with one more that is slow, or behind a slow link."""

import argparse
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lab import Lab
from meter import Tap
from support.grids import lab_in_memory, start_workers, timed_run
from support.jobs import JOBS
from support.programs import CORES

SLOW_LINK = 1e6  # Bytes a second.
AWAKE_S, ASLEEP_S = 0.005, 0.095


def runners_under(process: int) -> Iterator[int]:
    with suppress(OSError):
        for task in Path(f"/proc/{process}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                if Path(f"/proc/{child}/comm").read_text().startswith("traygrid-app"):
                    yield child
                yield from runners_under(child)


@contextmanager
def slowed(worker: int) -> Iterator[None]:
    """Lets the worker's packs run for a twentieth of the time. Its hardware looks as good as any other's."""
    ended = threading.Event()

    def throttle() -> None:
        while not ended.is_set():
            runners = list(runners_under(worker))
            for order, seconds in ((signal.SIGSTOP, ASLEEP_S), (signal.SIGCONT, AWAKE_S)):
                for runner in runners:
                    with suppress(ProcessLookupError):
                        os.kill(runner, order)
                ended.wait(seconds)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def compare(lab: Lab, app: str, size: float) -> None:
    """Each slow worker is new to the master. The others have fetched the inputs in a first run."""
    words = JOBS[app](lab, size)
    lab.start_master()
    start_workers(lab, "usual", CORES - 1, further_tags=lambda _: ["slow", "far"])
    timed_run(lab, "usual", *words)
    usual = timed_run(lab, "usual", *words).seconds
    start_workers(lab, "slow", 1)
    with slowed(lab.processes[-1].pid):
        slow = [timed_run(lab, "slow", *words).seconds for _ in range(2)]
    with Tap(lab.port, SLOW_LINK) as tap:
        start_workers(lab, "far", 1, through=[tap])
        far = [timed_run(lab, "far", *words).seconds for _ in range(2)]
    costs = [" and then ".join(f"{seconds / usual - 1:+.0%}" for seconds in runs) for runs in (slow, far)]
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
