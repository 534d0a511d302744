"""Sends a 4 GB scan through a master and two workers, and reports the peak memory of each program."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from lab import Lab
from phantom import Phantom
from support.memory import peaks_during

PHANTOM = Phantom(columns=1024, rows=2048, views=1024, center=517.5)
LIMIT_BYTES = 10**9
MRC_HEADER_BYTES = 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__ + " It needs about 35 GB free in TMPDIR.")
    parser.add_argument("--cpus", type=int, default=1, help="slots for each worker")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        scan = lab.folder / "scan.h5"
        PHANTOM.save_scan(scan)
        lab.start_master()
        for name in ("w1", "w2"):
            lab.start_worker(name, "--cpus", args.cpus)
        start = time.monotonic()
        peaks = peaks_during(lab, lab.start("run", "traygrid", "run", "fbp", scan, "--out", "out"))
        seconds = time.monotonic() - start

        shape = (PHANTOM.rows, PHANTOM.columns, PHANTOM.columns)
        volume = np.memmap(lab.folder / "out/volume.mrc", np.float32, "r", MRC_HEADER_BYTES, shape)
        error = max(PHANTOM.error(row, volume[row]) for row in range(700, 1400, 100))
        backends = sorted({pack["backend"] for pack in lab.ask("packs", 1)})
        print(
            f"{scan.stat().st_size / 1e9:.1f} GB in, {volume.nbytes / 1e9:.1f} GB out, "
            f"{seconds:.0f} s on {', '.join(backends)}"
        )
        print(f"error against the phantom: {error:.1%}")
        for name, peak in sorted(peaks.items()):
            print(
                f"{name:16} {peak / 1e6:5.0f} MB{'' if peak < LIMIT_BYTES else '  over the target of 1 GB'}"
            )


if __name__ == "__main__":
    main()
