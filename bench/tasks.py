"""Times trivial packs through a durable grid over TLS, beside xargs and three task farms on as many slots."""

import argparse
import http.client
import json
import logging
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

import psutil
from lab import Lab

SLOTS = 2
PROGRAM = "/bin/true"
LATENCY_TRIAL_S = 2
PEERS = ["hyperqueue", "dask", "taskvine"]
TASKVINE = Path(sys.prefix) / "taskvine"

# Runs so many tasks, and returns when all have ended.
Farm = Callable[[int], None]


@contextmanager
def xargs(folder: Path) -> Iterator[Farm]:
    def farm(count: int) -> None:
        subprocess.run(["xargs", f"-P{SLOTS}", "-I{}", PROGRAM], input=b"x\n" * count, check=True, cwd=folder)

    yield farm


@contextmanager
def traygrid(folder: Path, *options: str) -> Iterator[Farm]:
    with Lab(folder) as lab:
        lab.start_master()
        lab.start_worker("worker", "--cpus", SLOTS, "--backends", "serial", *options)
        token = lab.token("admin")
        master = http.client.HTTPSConnection("127.0.0.1", lab.port, context=lab.tls())

        def call(method: str, route: str, body: bytes | None = None) -> Any:
            master.request(method, f"/api/v1/{route}", body, {"Authorization": f"Bearer {token}"})
            return json.load(master.getresponse())

        def farm(count: int) -> None:
            request = {"app": "command", "params": {"argv": [PROGRAM]}, "array": f"1-{count}"}
            job = call("POST", "jobs", json.dumps(request).encode())
            while job["state"] in ("waiting", "running"):
                job = call("GET", f"jobs/{job['id']}?wait_ms=60000")
            assert job["packs"]["done"] == count, job

        with closing(master):
            yield farm


def unconfined(folder: Path) -> AbstractContextManager[Farm]:
    """Traygrid as on a cluster node, which is how the peers run."""
    return traygrid(folder, "--sandbox", "off", "--priority", "normal")


def run_program(_index: int) -> None:
    subprocess.run([PROGRAM], check=True)


@contextmanager
def dask(folder: Path) -> Iterator[Farm]:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=SLOTS, threads_per_worker=1, local_directory=folder, **options) as cluster,
        Client(cluster) as client,
    ):
        yield lambda count: client.gather(client.map(run_program, range(count), pure=False))


@contextmanager
def hyperqueue(folder: Path) -> Iterator[Farm]:
    from hyperqueue import Job
    from hyperqueue.cluster import LocalCluster, WorkerConfig

    with LocalCluster(str(folder), WorkerConfig(cores=SLOTS)) as cluster:
        client = cluster.client()

        def farm(count: int) -> None:
            job = Job(default_workdir=folder)
            for _ in range(count):
                job.program([PROGRAM], stdout=None, stderr=None)
            with redirect_stderr(StringIO()):
                client.wait_for_jobs([client.submit(job)])

        yield farm


@contextmanager
def taskvine(folder: Path) -> Iterator[Farm]:
    sys.path.append(str(next(TASKVINE.glob("lib/python3*/site-packages"))))
    import ndcctools.taskvine as vine

    manager = vine.Manager(port=0, run_info_path=str(folder), staging_path=str(folder))
    command: list[str | Path] = [
        TASKVINE / "bin/vine_worker",
        f"--cores={SLOTS}",
        "-s",
        folder,
        "127.0.0.1",
        str(manager.port),
    ]

    def farm(count: int) -> None:
        for _ in range(count):
            manager.submit(vine.Task(PROGRAM, cores=1))
        while not manager.empty():
            manager.wait(5)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as worker:
        try:
            yield farm
        finally:
            worker.terminate()


def install_taskvine() -> bool:
    """It comes from conda-forge alone."""
    if not (TASKVINE / "bin/vine_worker").exists() and shutil.which("micromamba"):
        packages = ["ndcctools=7.16", f"python={sys.version_info.major}.{sys.version_info.minor}"]
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", TASKVINE, "-c", "conda-forge", *packages], check=True
        )
    return (TASKVINE / "bin/vine_worker").exists()


FARMS: dict[str, Callable[[Path], AbstractContextManager[Farm]]] = {
    farm.__name__: farm for farm in (xargs, traygrid, unconfined, hyperqueue, dask, taskvine)
}


def processor_seconds() -> float:
    """Of this process and all its descendants, living or reaped."""
    us = psutil.Process()
    return float(sum(sum(process.cpu_times()[:4]) for process in [us, *us.children(recursive=True)]))


def seconds_for(farm: Farm, count: int) -> float:
    start = time.perf_counter()
    farm(count)
    return time.perf_counter() - start


def lone_task_seconds(farm: Farm) -> float:
    times: list[float] = []
    while sum(times) < LATENCY_TRIAL_S:
        times.append(seconds_for(farm, 1))
    return statistics.median(times)


def measure(name: str, count: int) -> tuple[float, float, float]:
    """Tasks a second, processor milliseconds a task, and the median milliseconds for a lone task."""
    with tempfile.TemporaryDirectory() as folder, FARMS[name](Path(folder)) as farm:
        farm(SLOTS)
        before = processor_seconds()
        rate = count / seconds_for(farm, count)
        cost_ms = 1000 * (processor_seconds() - before) / count
        return rate, cost_ms, 1000 * lone_task_seconds(farm)


def measure_apart(name: str, count: int) -> tuple[float, float, float]:
    """The peers run their servers within the calling process, so each turn gets a fresh one."""
    with ProcessPoolExecutor(max_tasks_per_child=1) as fresh:
        return fresh.submit(measure, name, count).result()


def enter_private_network() -> None:
    """Some peers listen on every interface, so this script starts again where there is only loopback."""
    if list(psutil.net_if_addrs()) != ["lo"]:
        unshare = [
            "unshare",
            "-Urnu",
            "sh",
            "-c",
            'ip link set lo up && hostname localhost && exec "$@"',
            "sh",
        ]
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each; the median is shown")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    args = parser.parse_args()
    if "taskvine" in args.peers and not install_taskvine():
        parser.error("TaskVine needs micromamba: install that, or name the other peers with --peers")
    if args.peers:
        enter_private_network()

    names = ["xargs", "traygrid", "unconfined", *args.peers]
    rounds = [{name: measure_apart(name, args.tasks) for name in names} for _ in range(args.rounds)]
    print(f"{'':10} {'tasks/s':>8} {'range':>12} {'x xargs':>8} {'CPU ms a task':>14} {'lone task, ms':>14}")
    for name in names:
        rates, costs, latencies = zip(*(figures[name] for figures in rounds), strict=True)
        ratio = statistics.median(figures[name][0] / figures["xargs"][0] for figures in rounds)
        spread = f"{min(rates):.0f}-{max(rates):.0f}"
        print(
            f"{name:10} {statistics.median(rates):8.0f} {spread:>12} {ratio:8.2f} "
            f"{statistics.median(costs):14.2f} {statistics.median(latencies):14.1f}"
        )


if __name__ == "__main__":
    main()
