"""Times empty Python calls through a durable, sandboxed grid, beside Dask on as many slots."""

import argparse
import logging
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lab import ROOT, Lab

sys.path.append(str(ROOT / "python/src"))
import traygrid

SLOTS = 2
LONE_CALLS = 300


class Pool(NamedTuple):
    map: Callable[[Callable[[int], int], range], Iterable[int]]
    submit: Callable[[Callable[[int], int], int], Any]


@contextmanager
def grid_of_two_slots() -> Iterator[Path]:
    """Gives its invite."""
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.start_master()
        lab.start_worker("worker", "--cpus", SLOTS, "--backends", "serial", "--sandbox", "on")
        yield lab.invite_file("admin")


@contextmanager
def grid() -> Iterator[Pool]:
    with grid_of_two_slots() as invite, traygrid.connect(invite, progress=False) as grid:
        executor = grid.executor()
        yield Pool(grid.map, executor.submit)
        executor.shutdown()


@contextmanager
def dask() -> Iterator[Pool]:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=SLOTS, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield Pool(
            lambda function, values: client.gather(client.map(function, values, pure=False)),
            lambda function, value: client.submit(function, value, pure=False),
        )


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(pool: Pool, count: int) -> tuple[float, float, float]:
    """Calls a second through `map` and through `submit`, and the median milliseconds for a lone call."""

    def echo(value: int) -> int:
        return value

    def mapped() -> None:
        assert list(pool.map(echo, range(count))) == list(range(count))

    def submitted() -> None:
        futures = [pool.submit(echo, value) for value in range(count)]
        assert [future.result() for future in futures] == list(range(count))

    pool.submit(echo, 0).result()  # It brings the environment.
    rates = count / seconds_for(mapped), count / seconds_for(submitted)
    lone = [seconds_for(lambda: pool.submit(echo, 0).result()) for _ in range(LONE_CALLS)]
    return *rates, 1000 * statistics.median(lone)


def peak_megabytes_for(invite: Path, count: int) -> float:
    with traygrid.connect(invite, progress=False) as grid:
        assert sum(grid.map(lambda value: value, range(count))) == sum(range(count))
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak_kib) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--most-calls", type=int, default=1_000_000, help="for the client's memory")
    args = parser.parse_args()

    print(f"{'':10} {'map, calls/s':>13} {'submit, calls/s':>16} {'lone call, ms':>14}")
    print(f"{'target':10} {5000:13} {1000:16} {10:14.1f}")
    for name, start in {"traygrid": grid, "dask": dask}.items():
        with start() as pool:
            print("{:10} {:13.0f} {:16.0f} {:14.1f}".format(name, *measure(pool, args.calls)))

    with grid_of_two_slots() as invite, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        fresh.submit(peak_megabytes_for, invite, 1).result()  # It brings the environment.
        for count in (args.calls, args.most_calls):
            peak = fresh.submit(peak_megabytes_for, invite, count).result()
            print(f"The client's peak memory for {count:,} calls: {peak:.0f} MB")


if __name__ == "__main__":
    main()
