"""Times a job of each app on one worker with all cores, and then on as many workers of one core."""

import argparse
import json
import queue
from concurrent.futures import ThreadPoolExecutor

from lab import Lab, Word
from support.grids import lab_in_memory, start_workers, timed_run
from support.jobs import JOBS
from support.programs import CORES

CURVES = ["refine", "fbp", "mlem", "rdf"]  # One of each science.
WIDTHS = [1 << power for power in range(CORES.bit_length())]


def group_of(width: int, worker: int) -> str:
    return f"of{width}-{worker // width}"


def compare(lab: Lab, app: str, words: list[Word]) -> None:
    whole, apart = (timed_run(lab, tag, *words) for tag in ("whole", "apart"))
    print(
        f"{app}: {whole.seconds:.1f} s on one worker and {apart.seconds:.1f} s on {CORES}, "
        f"{apart.seconds / whole.seconds:.2f} times; "
        f"{whole.moved_bytes / 1e9:.2f} and {apart.moved_bytes / 1e9:.2f} GB"
    )


def measure_curves(lab: Lab, jobs: dict[str, list[Word]]) -> dict[str, dict[int, float]]:
    """Gives the seconds by the number of workers. Narrow jobs run side by side, on workers of their own."""
    seconds: dict[str, dict[int, float]] = {app: {} for app in jobs}
    for width in WIDTHS:
        free: queue.Queue[str] = queue.Queue()
        for worker in range(0, CORES - width + 1, width):
            free.put(group_of(width, worker))

        def measure(app: str, width: int = width, free: queue.Queue[str] = free) -> None:
            seconds[app][width] = round(timed_run(lab, group := free.get(), *jobs[app]).seconds, 2)
            free.put(group)

        with ThreadPoolExecutor() as pool:
            list(pool.map(measure, jobs))
    return seconds


def start_grid(lab: Lab) -> None:
    lab.start_master()
    start_workers(lab, "whole", 1, CORES)
    start_workers(
        lab, "apart", CORES, further_tags=lambda worker: [group_of(width, worker) for width in WIDTHS]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--size", type=float, default=CORES / 16)
    parser.add_argument("--curves", action="store_true", help="time each science on 1, 2, 4 and more workers")
    args = parser.parse_args()
    with lab_in_memory() as lab:
        start_grid(lab)
        if args.curves:
            print(json.dumps(measure_curves(lab, {app: JOBS[app](lab, args.size) for app in CURVES})))
            return
        for app in args.only:
            compare(lab, app, JOBS[app](lab, args.size))


if __name__ == "__main__":
    main()
