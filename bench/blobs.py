"""Times a large file's way to the master and back, over TLS on loopback, and notes the memory that takes."""

import argparse
import filecmp
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from lab import Lab, Word
from numpy.typing import NDArray
from support.memory import peaks_during

PIECE_BYTES = 1 << 24
COPIES = 5  # The file, the master's, the worker's two, and the fetched one.


def save_noise(path: Path, size: int) -> None:
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        for _ in range(size // PIECE_BYTES):
            file.write(random.bytes(PIECE_BYTES))


def thread_seconds(pid: int) -> NDArray[np.float64]:
    tasks = sorted(Path(f"/proc/{pid}/task").iterdir())
    return np.array([int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks])


def report(lab: Lab, master_pid: int, label: str, size: int, *words: Word) -> None:
    start, before = time.monotonic(), thread_seconds(master_pid)
    peaks = peaks_during(lab, lab.start("run", "traygrid", *words))
    rate = size / 1e9 / (time.monotonic() - start)
    client, master = (peaks[name] / 1e6 for name in ("traygrid", "traygrid-master"))
    print(f"  {label}: {rate:.2f} GB/s; at most {client:.0f} MB in the client and {master:.0f} in the master")
    spent = (thread_seconds(master_pid) - before) * 1e9 / size
    print(f"    the master's processor s a GB: {spent.sum():.2f}, of which {spent.max():.2f} in one thread")


def measure(lab: Lab, size: int) -> None:
    save_noise(lab.folder / "noise", size)
    time.sleep(2)  # A file that has just been written is hashed twice.
    job = ["submit", "--input", "noise", "--collect", "copy", "--", "cp", "noise", "copy"]
    master = lab.start_master()
    report(lab, master.pid, "hashing, then upload", size, *job)
    worker = lab.start_worker("worker")
    lab.run("wait", 1)
    worker.terminate()
    worker.wait()
    report(lab, master.pid, "download", size, "fetch", 1, "--out", "out")
    if not filecmp.cmp(lab.folder / "noise", lab.folder / "out/1/copy", shallow=False):
        raise SystemExit("the file came back changed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[0.5, 2])
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"))
    args = parser.parse_args()
    for gigabytes in args.gigabytes:
        size = round(gigabytes * 1e9 / PIECE_BYTES) * PIECE_BYTES
        if shutil.disk_usage(args.folder).free < COPIES * size:
            print(f"{gigabytes} GB: skipped, as {args.folder} lacks {COPIES * size / 1e9:.0f} GB")
            continue
        print(f"{gigabytes} GB:")
        with tempfile.TemporaryDirectory(dir=args.folder) as folder, Lab(Path(folder)) as lab:
            measure(lab, size)


if __name__ == "__main__":
    main()
