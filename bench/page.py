"""How fast the page opens on a busy grid, and what open pages cost the master."""

import asyncio
import itertools
import resource
import statistics
import time
from typing import Any

from browser import chromium
from lab import Lab
from support import swarm

from master import MILLION, Grid, fresh_grid

WORKERS = 1000
PAGES = 20
OPENINGS = 5
RECORDED_S = 12
WINDOW_PAIRS = 6

# Each screen, and what it shows once it is complete.
SCREENS = {
    "jobs/1": ["[aria-label=Packs] tbody tr", ".track rect", "[aria-label=Summary] .meter"],
    "workers": ["tbody tr"],
    "": ["[aria-label=Queue] tbody tr", ".curve"],
    "jobs": ["tbody tr"],
}
# Resolves with the milliseconds from the start of navigation to the first frame that has them all.
PAINTED = """wanted => new Promise(function check(resolve) {
  const isThere = wanted.every(selector => document.querySelector(selector));
  requestAnimationFrame(() => isThere ? setTimeout(() => resolve(performance.now())) : check(resolve));
})"""

Recording = list[tuple[float, str]]  # Seconds from its start, and a route.


class Paced(swarm.Connection):
    """While Chromium is timed, the workers rest between requests, to leave it a share of the cores."""

    rest_s = 0.0

    async def exchange(self, method: str, route: str, payload: bytes = b"") -> bytes:
        if Paced.rest_s:
            await asyncio.sleep(Paced.rest_s * (0.5 + int(self.token) / WORKERS))
        return await super().exchange(method, route, payload)


def visit_screens(lab: Lab) -> list[Recording]:
    """Times each screen's opening, and records what it asks for while it stays open."""
    recordings = []
    with chromium() as browser:
        context = browser.new_context(ignore_https_errors=True)
        context.new_page().goto(lab.invite_file("admin").read_text().strip(), wait_until="networkidle")
        context.pages[0].close()
        for screen, wanted in SCREENS.items():
            times_ms = []
            for _ in range(OPENINGS):
                for page in context.pages:
                    page.close()
                page = context.new_page()
                page.goto(f"https://127.0.0.1:{lab.port}/#/{screen}", wait_until="commit")
                times_ms.append(page.evaluate(PAINTED, wanted))
            recordings.append(record(page))
            print(
                f"#/{screen}: opens in {statistics.median(times_ms):.0f} ms (slowest {max(times_ms):.0f}); "
                f"then {len(recordings[-1]) / RECORDED_S:.1f} requests a second"
            )
    return recordings


def record(page: Any) -> Recording:
    start = time.monotonic()
    requests: Recording = []
    page.on(
        "request", lambda sent: requests.append((time.monotonic() - start, sent.url.partition("/v1/")[2]))
    )
    page.wait_for_timeout(1000 * RECORDED_S)
    return [(at_s, route) for at_s, route in requests if route]  # Not the page's own files.


async def replay(grid: Grid, recording: Recording, phase: float) -> None:
    """Repeats a page's requests at their times, without the longer rests that it takes under load."""
    connection = await swarm.Connection.open(grid.lab, grid.tls, "admin")
    shifted = sorted(((at_s + phase * RECORDED_S) % RECORDED_S, route) for at_s, route in recording)
    try:
        for lap_start in itertools.count(time.monotonic(), RECORDED_S):
            for at_s, route in shifted:
                await asyncio.sleep(lap_start + at_s - time.monotonic())
                await connection.exchange("GET", route)
    finally:
        connection.close()


async def packs_done(grid: Grid, job: int) -> int:
    return int((await grid.admin.call("GET", f"jobs/{job}"))["packs"]["done"])


async def leasing_rate(grid: Grid, recordings: list[Recording], pages: int) -> float:
    replays = [
        asyncio.create_task(replay(grid, recordings[n % len(recordings)], n / pages)) for n in range(pages)
    ]
    before, start = await packs_done(grid, 2), time.monotonic()
    await asyncio.sleep(RECORDED_S / 2)
    rate = (await packs_done(grid, 2) - before) / (time.monotonic() - start)
    assert all(task.cancel() for task in replays), "a replayed page has failed"
    await asyncio.gather(*replays, return_exceptions=True)
    return rate


async def measure() -> None:
    async with fresh_grid() as grid:
        for number in range(WORKERS):
            connection = await Paced.open(grid.lab, grid.tls, "worker")
            await swarm.join(connection, number, cpus=8)
            grid.workers.append(asyncio.create_task(swarm.work(connection, runtime_s=1)))
        await grid.submit(MILLION)
        while await packs_done(grid, 1) < 0.6 * MILLION:
            await asyncio.sleep(0.1)
        Paced.rest_s = 8
        print(f"{WORKERS:,} workers; {await packs_done(grid, 1):,} of a million packs are done")
        grid.admin.close()  # The master would close it for being idle so long.
        recordings = await asyncio.to_thread(visit_screens, grid.lab)
        grid.admin = await swarm.Connection.open(grid.lab, grid.tls, "admin")

        # The job's screen moves on to a job that will outlast the measurement.
        await grid.admin.call("POST", "jobs/1/cancel")
        await grid.submit(100 * MILLION)
        recordings[0] = [(at_s, route.replace("jobs/1", "jobs/2")) for at_s, route in recordings[0]]
        Paced.rest_s = 0
        while await packs_done(grid, 2) < MILLION:
            await asyncio.sleep(0.1)
        rates: dict[int, list[float]] = {0: [], PAGES: []}
        for pages in [0, PAGES, PAGES, 0] * (WINDOW_PAIRS // 2):
            rates[pages].append(await leasing_rate(grid, recordings, pages))
        for pages, samples in rates.items():
            spread = f"{min(samples):,.0f} to {max(samples):,.0f}"
            print(f"With {pages} open pages: {statistics.mean(samples):,.0f} packs/s ({spread})")
        print(f"Leasing slows by {100 * (1 - sum(rates[PAGES]) / sum(rates[0])):.1f} %")


if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    asyncio.run(measure())
