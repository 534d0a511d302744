"""Times `traygrid run fbp --follow --local` behind a simulated camera, beside an offline run."""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import tifffile
from lab import Lab, Word
from numpy.typing import NDArray
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom
from support.memory import note_peaks

Frame = NDArray[np.uint16]

MRC_HEADER_BYTES = 1024
ROOM_OVER_SCAN = 5  # The scan and two volumes, or the scan, its feed and one volume.
HEAD_START_S = 4  # The command is started before the scan.


@dataclass
class Camera:
    phantom: Phantom
    rows: int
    bytes_per_second: float

    @property
    def degrees(self) -> NDArray[np.float64]:
        return np.arange(self.phantom.views) * 180 / self.phantom.views

    def field(self, counts: int) -> Frame:
        return np.full((self.rows, self.phantom.columns), counts, np.uint16)

    def expose(self, save: Callable[[int, Frame], object]) -> list[float]:
        """Gives the time at which each view was saved. All rows show one slice, under their own noise."""
        lines = [self.phantom.counts(angle) for angle in np.radians(self.degrees)]
        noise = np.random.default_rng(1).integers(0, 16, (self.rows + len(lines), lines[0].size), np.uint16)
        frame = self.field(0)
        start, times = time.monotonic(), []
        for view, line in enumerate(lines):
            time.sleep(max(0, start + view * frame.nbytes / self.bytes_per_second - time.monotonic()))
            save(view, np.add(line, noise[view : view + self.rows], out=frame))
            times.append(time.monotonic())
        return times

    def write_hdf5(self, path: Path) -> list[float]:
        image = (self.rows, self.phantom.columns)
        with h5py.File(path, "w", libver="latest") as file:
            file["exchange/theta"] = self.degrees
            file["exchange/data_dark"] = [self.field(DARK_COUNTS)]
            file["exchange/data_white"] = [self.field(DARK_COUNTS + BEAM_COUNTS)]
            data = file.create_dataset(
                "exchange/data", (0, *image), np.uint16, maxshape=(None, *image), chunks=(1, *image)
            )
            file.swmr_mode = True

            def save(view: int, frame: Frame) -> None:
                data.resize(view + 1, axis=0)
                data.id.write_direct_chunk((view, 0, 0), frame)
                data.flush()

            return self.expose(save)

    def write_tiffs(self, folder: Path) -> list[float]:
        folder.mkdir()
        np.savetxt(folder / "angles.txt", self.degrees)
        tifffile.imwrite(folder / "dark.tif", self.field(DARK_COUNTS))
        tifffile.imwrite(folder / "flat.tif", self.field(DARK_COUNTS + BEAM_COUNTS))
        return self.expose(lambda view, frame: tifffile.imwrite(folder / f"view_{view:05}.tif", frame))


@dataclass
class Run:
    started_at: float
    volume_at: float
    ended_at: float
    shown: list[tuple[float, int]]  # When the command reported live slices, and of how many views.
    peaks: dict[str, int]


def watch(lab: Lab, command: subprocess.Popen[str], out: Path) -> Run:
    run = Run(time.monotonic(), 0, 0, [], {})
    while command.poll() is None:
        note_peaks(command.pid, run.peaks)
        views = max(map(int, re.findall(r"views (\d+)", lab.log(out.name))), default=0)
        if views > (run.shown[-1][1] if run.shown else 0):
            run.shown.append((time.monotonic(), views))
        if not run.volume_at and (out / "volume.mrc").exists():
            run.volume_at = time.monotonic()
        time.sleep(0.02)
    if command.returncode != 0:
        raise RuntimeError(lab.log(out.name))
    run.ended_at = time.monotonic()
    run.volume_at = run.volume_at or run.ended_at
    return run


def lags(run: Run, saved_at: list[float]) -> Iterator[float]:
    """For each picture, how old the first view was that it lacked, when the next picture came."""
    shown = 0
    for at, views in run.shown:
        if at > saved_at[-1] and views == len(saved_at):  # That may be the finished job's figure.
            at = saved_at[-1]
        yield at - saved_at[shown]
        shown = views


def count_unequal_slices(one: Path, other: Path, rows: int) -> int:
    volumes = [np.memmap(path, np.float32, "r", MRC_HEADER_BYTES).reshape(rows, -1) for path in (one, other)]
    with ThreadPoolExecutor() as threads:
        return rows - sum(threads.map(np.array_equal, *volumes))


def measure(lab: Lab, camera: Camera, kind: str, method: str) -> None:
    data = lab.folder / kind
    data.mkdir()
    scan = data / ("scan.h5" if kind == "hdf5" else "tiffs")
    words: list[Word] = ["run", "fbp", scan, "--local", "--method", method]
    words += [] if kind == "hdf5" else ["--angles", scan / "angles.txt"]
    live, offline = data / f"{kind}-live", data / f"{kind}-offline"

    with ProcessPoolExecutor(1) as beamline:
        beamline.submit(time.sleep, HEAD_START_S)
        exposure = beamline.submit(camera.write_hdf5 if kind == "hdf5" else camera.write_tiffs, scan)
        run = watch(lab, lab.start(live.name, "traygrid", *words, "--follow", "--out", live), live)
        saved_at = exposure.result()
    plain = watch(lab, lab.start(offline.name, "traygrid", *words, "--out", offline), offline)

    gigabytes = len(saved_at) * camera.field(0).nbytes / 1e9
    behind = list(lags(run, saved_at))
    unequal = count_unequal_slices(live / "volume.mrc", offline / "volume.mrc", camera.rows)
    print(f"{kind}: {gigabytes:.2f} GB at {gigabytes / (saved_at[-1] - saved_at[0]):.2f} GB/s")
    print(f"  {len(behind)} pictures, {np.median(behind):.2f} s behind, at worst {max(behind):.2f} s")
    print(
        f"  the volume is there {run.volume_at - saved_at[-1]:.1f} s after the last view, "
        f"and the command ends after {run.ended_at - saved_at[-1]:.1f} s"
    )
    print(f"  offline: {plain.ended_at - plain.started_at:.1f} s; {unequal} of {camera.rows} slices differ")
    print("  peak memory:", ", ".join(f"{name} {size / 1e6:.0f} MB" for name, size in run.peaks.items()))
    shutil.rmtree(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=2048)
    parser.add_argument("--rows", type=int, default=1024)
    parser.add_argument("--columns", type=int, default=2048)
    parser.add_argument("--rate", type=float, default=1, help="the camera's, in GB/s")
    parser.add_argument("--kinds", nargs="+", default=["hdf5", "tiff"], choices=["hdf5", "tiff"])
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"))
    parser.add_argument("--method", default="direct", help="without a GPU, 'fourier' shows the most")
    args = parser.parse_args()
    room = ROOM_OVER_SCAN * 2 * args.rows * args.columns * max(args.views, args.columns)
    if shutil.disk_usage(args.folder).free < room:
        print(f"skipped: {args.folder} lacks {room / 1e9:.0f} GB; try fewer --rows")
        return

    phantom = Phantom(args.columns, 1, args.views, args.columns / 2 + 6.5)
    with tempfile.TemporaryDirectory(dir=args.folder) as folder, Lab(Path(folder)) as lab:
        # The first run on a machine has the drivers compile their kernels.
        Phantom(64, 4, 64, 32).save_scan(lab.folder / "small.h5")
        lab.run("run", "fbp", "small.h5", "--local", "--out", "small")
        for kind in args.kinds:
            measure(lab, Camera(phantom, args.rows, args.rate * 1e9), kind, args.method)


if __name__ == "__main__":
    main()
