"""How much one durable master bears over TLS: packs a second, huge jobs, many workers, a silent one."""

import argparse
import asyncio
import asyncio.sslproto
import http.client
import json
import resource
import signal
import ssl
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil
from lab import Lab, wait_until
from postgres import Postgres
from support import swarm
from support.memory import note_peaks

MILLION = 1_000_000
COMMAND = {"app": "command", "params": {"argv": ["/bin/true"]}}


class Grid:
    """A real master, its admin, and simulated workers."""

    admin: swarm.Connection

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.master = psutil.Process(lab.start_master().pid)
        self.tls = lab.tls()
        self.workers: list[asyncio.Task[None]] = []

    async def add_workers(self, count: int, cpus: int, runtime_s: float, fails: bool = False) -> None:
        async def add(number: int) -> None:
            connection = await swarm.Connection.open(self.lab, self.tls, "worker")
            await swarm.join(connection, number, cpus)
            self.workers.append(asyncio.create_task(swarm.work(connection, runtime_s, fails)))

        for first in range(0, count, 100):
            await asyncio.gather(*map(add, range(first, min(first + 100, count))))

    async def submit(self, packs: int, **options: object) -> Any:
        return await self.admin.call("POST", "jobs", COMMAND | {"array": f"1-{packs}"} | options)

    async def finish(self, job: Any) -> Any:
        while job["state"] in ("waiting", "running"):
            job = await self.admin.call("GET", f"jobs/{job['id']}?wait_ms=60000")
        return job

    async def seconds_for(self, packs: int) -> float:
        start = time.perf_counter()
        job = await self.finish(await self.submit(packs))
        assert job["packs"]["done"] == packs, job
        return time.perf_counter() - start

    def peak_mb(self) -> float:
        peaks: dict[str, int] = {}
        note_peaks(self.master.pid, peaks)
        return peaks["traygrid-master"] / 1e6


@asynccontextmanager
async def fresh_grid(database: str | None = None) -> AsyncIterator[Grid]:
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        lab.database = database
        grid = Grid(lab)
        grid.admin = await swarm.Connection.open(lab, grid.tls, "admin")
        yield grid
        grid.admin.close()
        assert all(worker.cancel() for worker in grid.workers), "a simulated worker has failed"
        await asyncio.gather(*grid.workers, return_exceptions=True)


async def packs_per_second(engine: str, database: str | None, packs: int, runtime_s: float) -> float:
    async with fresh_grid(database) as grid:
        await grid.add_workers(128, 8, runtime_s)
        per_second = packs / await grid.seconds_for(packs)
        print(
            f"  {engine}: {per_second:,.0f} packs/s; "
            f"master: {sum(grid.master.cpu_times()[:2]):.1f} processor s, {grid.peak_mb():.0f} MB"
        )
        return per_second


async def rate(packs: int = MILLION) -> None:
    """PostgreSQL has its default settings, and shares the machine and the disk."""
    for runtime_s, batch in ((1, 16), (0.125, 72)):
        print(f"{packs:,} packs, 128 workers, {batch} packs a request")
        on_sqlite = await packs_per_second("SQLite", None, packs, runtime_s)
        with Postgres() as server:
            on_postgres = await packs_per_second("PostgreSQL", server.new_database(), packs, runtime_s)
        print(f"  PostgreSQL has {on_postgres / on_sqlite:.2f} of SQLite's rate")


async def users(packs: int = MILLION // 2) -> None:
    """The same packs in so many jobs of so many users. All jobs wait from the start."""
    for user_count, job_count in ((1, 1), (1000, 1), (1, 1000), (30, 30), (1000, 1000)):
        async with fresh_grid() as grid:
            jobs = []
            invites = [
                await grid.admin.call("POST", "invites", {"role": "user", "name": f"user {number}"})
                for number in range(user_count)
            ]
            for number in range(job_count):
                admins_token, grid.admin.token = grid.admin.token, invites[number % user_count]["token"]
                jobs.append(await grid.submit(packs // job_count))
                grid.admin.token = admins_token
            start, cpu_s = time.perf_counter(), sum(grid.master.cpu_times()[:2])
            await grid.add_workers(128, 8, 0.125)
            done = sum([(await grid.finish(job))["packs"]["done"] for job in jobs])
            rate, cpu_s = done / (time.perf_counter() - start), sum(grid.master.cpu_times()[:2]) - cpu_s
            print(
                f"users {user_count:,}, jobs {job_count:,}: {rate:,.0f} packs/s; "
                f"master: {1e6 * cpu_s / done:.1f} processor µs a pack"
            )


async def blocked() -> None:
    async def thousand_packs_ms(grid: Grid) -> float:
        return 1000 * statistics.median([await grid.seconds_for(1000) for _ in range(21)])

    async with fresh_grid() as grid:
        await grid.add_workers(16, 8, 1)
        print(f"A thousand packs, alone: {await thousand_packs_ms(grid):.0f} ms")
        gpu_jobs = [await grid.submit(1000, priority=1, needs={"gpus": 1}) for _ in range(1000)]
        for _ in range(1000):
            job = await grid.submit(1000, priority=1, after=gpu_jobs[0]["id"])
            await grid.admin.call("POST", f"jobs/{job['id']}/pause")
        print(f"Behind a million paused and a million GPU packs: {await thousand_packs_ms(grid):.0f} ms")


async def huge() -> None:
    for packs in (MILLION, 10 * MILLION):
        rows = ",".join(f'["{row}","0.{row % 1000}"]' for row in range(packs))
        table = f'"table":{{"columns":["seed","alpha"],"rows":[{rows}]}}'
        for kind, field in (("An array", f'"array":"1-{packs}"'), ("A table", table)):
            body = f"{json.dumps(COMMAND)[:-1]},{field}}}".encode()
            async with fresh_grid() as grid:
                start = time.perf_counter()
                assert (await grid.admin.call("POST", "jobs", body))["packs"]["total"] == packs
                seconds = time.perf_counter() - start
                print(f"{kind} of {packs:,}: accepted in {seconds:.3f} s; master: {grid.peak_mb():.0f} MB")


def time_calls_ms(port: int, authority: Path, token: str) -> list[float]:
    master = http.client.HTTPSConnection(
        "127.0.0.1", port, context=ssl.create_default_context(cafile=authority)
    )
    times_ms: list[float] = []

    def timed(method: str, route: str, body: bytes | None = None) -> Any:
        time.sleep(0.01)
        start = time.perf_counter()
        master.request(method, f"/api/v1/{route}", body, {"Authorization": f"Bearer {token}"})
        reply = master.getresponse()
        assert reply.status < 300
        text = reply.read()
        times_ms.append(1000 * (time.perf_counter() - start))
        return json.loads(text)

    for _ in range(400):
        job = timed("POST", "jobs", json.dumps(COMMAND | {"array": "1-10"}).encode())
        for route in (f"jobs/{job['id']}", "jobs?limit=20", "workers?limit=20"):
            timed("GET", route)
    return times_ms


async def crowd() -> None:
    async with fresh_grid() as grid:
        await grid.add_workers(10_000, 4, 1)
        lab = grid.lab
        # In a process of its own, so that it does not wait behind the simulated workers.
        with ProcessPoolExecutor(max_tasks_per_child=1) as apart:
            times_ms = await asyncio.wrap_future(
                apart.submit(time_calls_ms, lab.port, lab.folder / "master" / "ca.pem", lab.token("admin"))
            )
        print(
            f"10,000 connected workers: master {grid.peak_mb():.0f} MB; API median "
            f"{statistics.median(times_ms):.1f} ms, p99 {statistics.quantiles(times_ms, n=100)[-1]:.1f} ms"
        )


async def silence() -> None:
    async with fresh_grid() as grid:
        lab = grid.lab
        options = ("--cpus", 1, "--backends", "serial", "--when", "always")
        first = lab.start_worker("first", *options)
        job = lab.submit("--", "sleep", 100)
        wait_until(lambda: lab.ask("packs", job)[0]["state"] == "running", "the first run")
        lab.start_worker("second", *options)
        first.send_signal(signal.SIGSTOP)
        start = time.perf_counter()
        wait_until(lambda: lab.ask("packs", job)[0]["worker"] == "second", "the second run")
        print(f"From a worker's silence to its pack's rerun: {time.perf_counter() - start:.1f} s")


async def reports() -> None:
    routes = ["jobs/1", "jobs/1/timeline", "jobs/1/failures", "jobs/1/packs?state=failed&limit=100"]
    routes += ["jobs/1/packs?limit=100", "jobs", "overview", "workers"]
    for fails in (False, True):
        async with fresh_grid() as grid:
            await grid.add_workers(1000, 4, 0.125, fails)
            job = await grid.finish(await grid.submit(MILLION, max_failures=0))
            assert job["packs"][job["state"]] == MILLION, job
            print(f"A million packs {job['state']}, 1,000 workers; the first answer to:")
            for route in routes:
                start = time.perf_counter()
                await grid.admin.exchange("GET", route)
                print(f"  {route}: {1000 * (time.perf_counter() - start):.1f} ms")


async def watch(grid: Grid, job: int, delay_s: float) -> None:
    """Holds an event stream, and asks for three reports every 3 s."""
    stream, asking = [await swarm.Connection.open(grid.lab, grid.tls, "admin") for _ in range(2)]
    try:
        stream.send("GET", "events")
        await asyncio.sleep(delay_s)
        while True:
            for route in ("overview", f"jobs/{job}/timeline", f"jobs/{job}/why"):
                await asking.exchange("GET", route)
            await asyncio.sleep(3)
    finally:
        stream.close()
        asking.close()


async def watched() -> None:
    async with fresh_grid() as grid:
        await grid.add_workers(128, 8, 0.125)
        job = (await grid.submit(100 * MILLION))["id"]

        async def progress() -> tuple[int, float, float]:
            done = (await grid.admin.call("GET", f"jobs/{job}"))["packs"]["done"]
            return done, time.perf_counter(), sum(grid.master.cpu_times()[:2])

        turns: dict[int, list[tuple[float, float]]] = {0: [], 20: []}
        for count in (0, 20, 20, 0) * 3:
            watchers = [asyncio.create_task(watch(grid, job, 3 * n / count)) for n in range(count)]
            await asyncio.sleep(0.5)
            before = await progress()
            await asyncio.sleep(3)
            packs, seconds, cpu_s = (now - then for now, then in zip(await progress(), before, strict=True))
            turns[count].append((packs / seconds, 1e6 * cpu_s / packs))
            assert all(watcher.cancel() for watcher in watchers), "a watcher has failed"
        for count, figures in turns.items():
            rate, cost_us = map(statistics.median, zip(*figures, strict=True))
            print(f"{count} watchers: {rate:,.0f} packs/s; master: {cost_us:.1f} processor µs a pack")


TRIALS = {trial.__name__: trial for trial in (rate, users, blocked, huge, crowd, silence, reports, watched)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=TRIALS)
    args = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    asyncio.sslproto.SSLProtocol.max_size = 32 << 10  # The buffer of each connection.
    for name in args.only:
        asyncio.run(TRIALS[name]())


if __name__ == "__main__":
    main()
