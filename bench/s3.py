"""Counts the master's traffic, to the bucket too, while command jobs move data with and without a bucket."""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from lab import Lab, Word
from meter import Meter, Tap
from seaweed import WEED, Bucket, Seaweed

GOAL_PERCENT = 1
TRANSFORM = "tr '\\0-\\377' '\\1-\\377\\0' < in/{index} > out"


def run_job(lab: Lab, packs: int, size: int) -> int:
    """Each pack turns an input of its own into a result of the same size. Returns the bytes of both."""
    (lab.folder / "in").mkdir()
    for index in range(1, packs + 1):
        (lab.folder / f"in/{index}").write_bytes(os.urandom(size))
    files = ["--input", "in/{index}", "--collect", "out", "--out", "results"]
    lab.run("run", "--array", f"1-{packs}", *files, "--", "sh", "-c", TRANSFORM)
    plus_one = bytes([*range(1, 256), 0])
    for index in range(1, packs + 1):
        expected = (lab.folder / f"in/{index}").read_bytes().translate(plus_one)
        if (lab.folder / f"results/{index}/out").read_bytes() != expected:
            raise SystemExit(f"the result of pack {index} is wrong")
    return 2 * packs * size


def measure(folder: Path, store: Seaweed | None, packs: int, size: int) -> float:
    """The master's traffic from its start to the end of the fetch, in per cent of the data."""
    with ExitStack() as stack:
        lab = stack.enter_context(Lab(folder))
        taps: list[Tap] = []
        if store:
            Bucket(lab, store)
            taps.append(stack.enter_context(Tap(store.port)))
            own_way: list[Word] = ["--s3-endpoint", f"http://127.0.0.1:{taps[0].port}"]
            lab.master_options += [*own_way, "--s3-public-endpoint", store.endpoint]
        taps.append(stack.enter_context(Meter(lab)))
        for name in ("w1", "w2"):
            lab.start_worker(name, "--cpus", 1, "--backends", "serial", "--priority", "normal")
        data = run_job(lab, packs, size)
        return 100 * sum(tap.bytes for tap in taps) / data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packs", type=int, default=20)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[20, 1, 0.1], help="of each input")
    args = parser.parse_args()
    if not WEED.exists():
        print("Skipped: SeaweedFS is not installed.")
        return
    print(f"The master's traffic, as a share of inputs and results; the goal is under {GOAL_PERCENT} %:")
    with tempfile.TemporaryDirectory() as scratch, Seaweed(Path(scratch) / "store") as store:
        for megabytes in args.megabytes:
            shares = []
            for choice in (None, store):
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    shares.append(measure(Path(folder), choice, args.packs, round(megabytes * 1e6)))
            print(f"  packs of {megabytes} MB: {shares[0]:.0f} % on disk, {shares[1]:.3f} % with a bucket")


if __name__ == "__main__":
    main()
