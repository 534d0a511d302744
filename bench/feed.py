"""Times a feed over TLS on loopback: how fast clients can send, and how far a job's output lags behind."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import traygrid
from lab import BIN, Lab

PARTS = 8
PART_BYTES = 4 << 20
PIECE_BYTES = PARTS * PART_BYTES


def pieces_for(job: traygrid.Job, count: int, part_bytes: int = PART_BYTES) -> Iterator[list[bytes]]:
    for piece in range(count):
        yield [f"{job.id} {piece} {place}".encode().ljust(part_bytes, b"x") for place in range(PARTS)]


def measure_rates(lab: Lab, grid: traygrid.Grid, count: int) -> None:
    def from_the_command_line(job: traygrid.Job) -> None:
        words = [BIN / "bench-feed", lab.invite_file("admin"), job.id, count, PARTS, PART_BYTES]
        subprocess.run(list(map(str, words)), check=True)

    def from_python(job: traygrid.Job) -> None:
        with job.feed() as feed:
            for parts in pieces_for(job, count):
                feed.add(*parts)

    for send in (from_the_command_line, from_python):
        job = grid.submit_app("tally", feed=True).pause()
        start = time.monotonic()
        send(job)
        rate = count * PIECE_BYTES / (time.monotonic() - start)
        print(f"{send.__name__.replace('_', ' ')}: {rate / 1e9:.2f} GB/s")
        job.delete()


def measure_lag(grid: traygrid.Grid, count: int, part_bytes: int, rate: float) -> None:
    """A piece's lag runs from when the camera has it until the job's output counts it."""
    job = grid.submit_app("tally", feed=True)
    while not job.status().waits_for_input:
        time.sleep(0.01)
    period = PARTS * part_bytes / rate
    start = time.monotonic()

    def run_camera() -> None:
        with job.feed() as feed:
            for number, parts in enumerate(pieces_for(job, count, part_bytes), 1):
                time.sleep(max(0, start + number * period - time.monotonic()))
                feed.add(*parts)

    lags: list[float] = []
    with ThreadPoolExecutor() as threads:
        camera = threads.submit(run_camera)
        while len(lags) < count:
            status = job.status()
            while len(lags) < status.figures["pieces"]:
                lags.append(time.monotonic() - start - (len(lags) + 1) * period)
            if status.error or (camera.done() and camera.exception()):
                raise SystemExit(status.error or str(camera.exception()))
            time.sleep(0.005)
    print(
        f"{count} pieces of {PARTS * part_bytes / 1e6:.3g} MB at {rate / 1e6:.0f} MB/s: "
        f"a lag of {statistics.median(lags):.3f} s, and at most {max(lags):.3f} s"
    )
    job.delete()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["rates", "lag"])
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--rate", type=float, default=1, help="the camera's GB/s")
    parser.add_argument("--plugin", type=Path, default=BIN.parent / "tests/kernels/plugin/tally.plugin.so")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"))
    args = parser.parse_args()
    count = round(args.gigabytes * 1e9 / PIECE_BYTES)
    with tempfile.TemporaryDirectory(dir=args.folder) as folder, Lab(Path(folder)) as lab:
        lab.start_master()
        lab.run("release", "keygen", "release.key")
        lab.run("release", "publish", "release.key.pub")
        lab.run("app", "publish", args.plugin.resolve(), "--key", "release.key")
        lab.start_worker("worker", "--backends", "openmp", "--sandbox", "off")
        with traygrid.connect(lab.invite_file("admin"), progress=False) as grid:
            if args.only != "lag":
                measure_rates(lab, grid, count)
            if args.only != "rates":
                measure_lag(grid, 50, 12_500, 1e6)
                measure_lag(grid, count, PART_BYTES, args.rate * 1e9)


if __name__ == "__main__":
    main()
