"""Times `traygrid run fbp` from a 16-bit scan to its volume, both in memory-backed storage."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from lab import Lab, Word
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom

PHANTOM = Phantom(columns=2048, rows=1, views=2048, center=1030.5)
MRC_HEADER_BYTES = 1024
ENCODINGS = ["--roi 768:1280,768:1280", "--dtype uint16", "--format zarr", "--format zarr --dtype uint16"]
ROOM_OVER_SCAN = 6  # The scan, the volume, and on a share its slabs.


def save_scan(path: Path, rows: int) -> None:
    """All rows show one slice under their own noise, since the grid would keep equal blobs only once."""
    frame = (1, rows, PHANTOM.columns)
    noise = np.random.default_rng(1).integers(0, 16, (rows + PHANTOM.views, PHANTOM.columns), np.uint16)
    degrees = np.arange(PHANTOM.views) * 180 / PHANTOM.views
    with h5py.File(path, "w") as file:
        file["exchange/theta"] = degrees
        file["exchange/data_dark"] = np.full(frame, DARK_COUNTS, np.uint16)
        file["exchange/data_white"] = np.full(frame, DARK_COUNTS + BEAM_COUNTS, np.uint16)
        data = file.create_dataset("exchange/data", (PHANTOM.views, *frame[1:]), np.uint16)
        for view, angle in enumerate(np.radians(degrees)):
            data[view] = PHANTOM.counts(angle) + noise[view : view + rows]


def report(lab: Lab, rows: int, label: str, *options: Word) -> None:
    scan, out = lab.folder / "data" / "scan.h5", lab.folder / "data" / "out"
    start = time.monotonic()
    lab.run("run", "fbp", scan, "--out", out, *options)
    seconds = time.monotonic() - start
    shape = (rows, PHANTOM.columns, PHANTOM.columns)
    error = PHANTOM.error(0, np.memmap(out / "volume.mrc", np.float32, "r", MRC_HEADER_BYTES, shape)[-1])
    gigabytes = scan.stat().st_size / 1e9
    print(
        f"{label}: {gigabytes:.1f} GB in {seconds:.1f} s, {gigabytes / seconds:.2f} GB/s, error {error:.1%}"
    )
    shutil.rmtree(out)


def report_encodings(lab: Lab, *options: Word) -> None:
    """What a region, 16 bits and OME-Zarr take, beside the plain volume."""
    scan, out = lab.folder / "data" / "scan.h5", lab.folder / "data" / "out"
    for words in ENCODINGS:
        start = time.monotonic()
        lab.run("run", "fbp", scan, "--out", out, *options, *words.split())
        seconds = time.monotonic() - start
        sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
        print(f"--local {words}: {sum(sizes) / 1e9:.1f} GB in {len(sizes)} files, {seconds:.1f} s")
        shutil.rmtree(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1024)
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"))
    parser.add_argument("--method", default="direct", help="without a GPU, 'fourier' shows the most")
    args = parser.parse_args()
    room = ROOM_OVER_SCAN * 2 * args.rows * PHANTOM.views * PHANTOM.columns
    if shutil.disk_usage(args.folder).free < room:
        print(f"skipped: {args.folder} lacks {room / 1e9:.0f} GB; try fewer --rows")
        return

    with tempfile.TemporaryDirectory(dir=args.folder) as folder, Lab(Path(folder)) as lab:
        data = lab.folder / "data"
        data.mkdir()
        save_scan(data / "scan.h5", args.rows)
        for label in ("--local, before the drivers have cached their kernels", "--local"):
            report(lab, args.rows, label, "--local", "--method", args.method)
        report_encodings(lab, "--local", "--method", args.method)
        lab.start_master()
        lab.start_worker("worker", "--share", f"{data}:rw")
        report(lab, args.rows, "--shared, one worker", "--shared", f"{data}:rw", "--method", args.method)


if __name__ == "__main__":
    main()
