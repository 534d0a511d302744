"""`fbp --follow`, and frames from Python, on scans that the tests write as beamlines do."""

import json
import os
import signal
import subprocess
import sys

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
import traygrid
from lab import wait_until
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom
from playwright.sync_api import expect

PHANTOM = Phantom(columns=64, rows=40, views=60, center=33.3)
IMAGE = (PHANTOM.rows, PHANTOM.columns)
DEGREES = np.arange(PHANTOM.views) * 180 / PHANTOM.views
NOISE = np.random.default_rng(1).integers(0, 30, (PHANTOM.views + 6, *IMAGE), np.uint16)
VIEWS = np.stack([PHANTOM.counts(angle) for angle in np.radians(DEGREES)]) + NOISE[6:]
FLATS = DARK_COUNTS + BEAM_COUNTS + NOISE[:4]
DARKS = DARK_COUNTS + NOISE[4:6]


def follow(lab, *words):
    return lab.start("follow", "traygrid", "run", "fbp", *words, "--follow", "--out", "live")


def await_views(lab, count):
    wait_until(lambda: f"views {count}" in lab.log("follow"), f"slices of {count} views", 20)


def result_of(lab, command=None, out="live"):
    """Gives the volume and the warnings."""
    assert command is None or command.wait() == 0
    record = json.loads((lab.folder / out / "job.json").read_text())
    return mrcfile.read(lab.folder / out / "volume.mrc"), record["warnings"]


def offline(lab, *words):
    lab.run("run", "fbp", *words, "--out", "offline")
    return result_of(lab, out="offline")[0]


def save_tiffs(folder, name, frames, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, first):
        tifffile.imwrite(folder / f"{name}_{number}.tif", frame)


def save_exchange(path, views=PHANTOM.views):
    with h5py.File(path, "w") as file:
        file["exchange/data"], file["exchange/theta"] = VIEWS[:views], DEGREES[:views]
        file["exchange/data_white"], file["exchange/data_dark"] = FLATS, DARKS


def growing(file, name, shape=IMAGE, dtype=np.uint16):
    return file.create_dataset(name, (0, *shape), dtype, maxshape=(None, *shape), chunks=(1, *shape))


def append(dataset, values):
    dataset.resize(len(dataset) + len(values), axis=0)
    dataset.flush()  # For a moment, the dataset is longer than what is written.
    dataset[-len(values) :] = values
    dataset.flush()


def test_a_folder_with_half_written_files_and_late_flats_and_angles_gives_the_offline_volume(grid):
    scan = grid.folder / "scan"
    command = follow(grid, "scan", "--angles", "angles.txt", "--rings", "--linger", "0.2")
    save_tiffs(scan, "dark", DARKS)
    save_tiffs(scan, "view", VIEWS[:20])
    await_views(grid, 20)
    picture = grid.folder / "live" / "live.png"
    first = wait_until(lambda: picture.exists() and picture.read_bytes(), "a picture")

    save_tiffs(grid.folder, "whole", VIEWS[20:21])
    whole = (grid.folder / "whole_0.tif").read_bytes()
    with (scan / "view_20.tif").open("wb", buffering=0) as file:
        file.write(whole[:-2000] + bytes(2000))
        save_tiffs(scan, "view", VIEWS[21:], 21)
        await_views(grid, 59)
        wait_until(lambda: picture.read_bytes() != first, "another picture")
        file.seek(0)
        file.write(whole)
    np.savetxt(grid.folder / "angles.txt", DEGREES)
    save_tiffs(grid.folder / "flats", "image", FLATS)
    (grid.folder / "flats").rename(scan / "flats")

    volume, warnings = result_of(grid, command)
    assert warnings == []
    assert np.array_equal(volume, offline(grid, "scan", "--angles", "angles.txt", "--rings"))
    assert not list((grid.folder / "live").glob("replaced-*"))


def test_a_local_run_outlasts_a_pause_of_a_living_writer(lab):
    frames = np.concatenate([DARKS, FLATS[:2], VIEWS, FLATS[2:]])
    keys = np.repeat([2, 1, 0, 1], [2, 2, PHANTOM.views, 2])
    degrees = np.concatenate([np.zeros(4), DEGREES, np.zeros(2)])
    command = follow(lab, "scan.nx", "--local", "--quiet", "0.1", "--backend", "openmp")
    with h5py.File(lab.folder / "scan.nx", "w", libver="latest") as file:
        datasets = [
            growing(file, "entry/instrument/detector/data"),
            growing(file, "entry/instrument/detector/image_key", ()),
            growing(file, "entry/sample/rotation_angle", (), float),
        ]
        file.swmr_mode = True
        for part, views in (slice(0, 24), 20), (slice(24, 44), 40), (slice(44, None), 60):
            for dataset, values in zip(datasets, (frames, keys, degrees), strict=True):
                append(dataset, values[part])
            await_views(lab, views)
    volume, warnings = result_of(lab, command)
    assert warnings == []
    assert np.array_equal(volume, offline(lab, "scan.nx", "--local", "--backend", "openmp"))
    assert not list((lab.folder / "live").glob(".traygrid-run-*"))


DYING_WRITER = """
import h5py, os, sys
with h5py.File("whole.h5") as whole, h5py.File("scan.h5", "w", libver="latest") as file:
    for name in "theta", "data_white", "data_dark":
        file[f"exchange/{name}"] = whole[f"exchange/{name}"][()]
    views = whole["exchange/data"]
    data = file.create_dataset("exchange/data", views.shape, views.dtype, chunks=(4, *views.shape[1:]))
    file.swmr_mode = True
    data[:45] = views[:45]
    data.flush()
    sys.stdin.read()
    os._exit(1)
"""


def test_a_writer_that_dies_leaves_the_volume_of_what_had_arrived(grid):
    save_exchange(grid.folder / "whole.h5")
    command = follow(grid, "scan.h5", "--quiet", "1h", "--center", PHANTOM.center)
    with subprocess.Popen([sys.executable, "-c", DYING_WRITER], stdin=subprocess.PIPE, cwd=grid.folder):
        await_views(grid, 45)
    volume, warnings = result_of(grid, command)
    assert "broke off after 45 of 60 views (its writer has gone" in warnings[0]
    save_exchange(grid.folder / "part.h5", 45)
    assert np.array_equal(volume, offline(grid, "part.h5", "--center", PHANTOM.center))


def test_a_scan_that_is_begun_again_under_its_name_has_nothing_of_the_aborted_one(grid):
    with h5py.File(grid.folder / "scan.h5", "w") as file:
        file["exchange/data"], file["exchange/theta"] = VIEWS[:40, :, ::-1], DEGREES
        file["exchange/data_white"], file["exchange/data_dark"] = FLATS // 2, DARKS * 2
    command = follow(grid, "scan.h5", "--linger", "0")
    await_views(grid, 40)
    save_exchange(grid.folder / "scan.h5")
    volume, warnings = result_of(grid, command)
    assert warnings == []
    assert np.array_equal(volume, offline(grid, "scan.h5"))


def test_a_folder_that_falls_silent_keeps_each_view_at_its_own_angle(grid):
    scan = grid.folder / "scan"
    for name, frames in {"dark": DARKS, "flat": FLATS, "view": VIEWS[:41]}.items():
        save_tiffs(scan, name, frames)
    os.truncate(scan / "view_40.tif", 3000)
    options = ["--center", PHANTOM.center]
    command = follow(grid, "scan", "--angles", "0:177", "--views", 60, "--quiet", "0.2", *options)
    volume, warnings = result_of(grid, command)
    assert "view_40.tif is truncated" in warnings[0]
    assert "broke off after 40 of 60 views (nothing came" in warnings[1]
    save_exchange(grid.folder / "part.h5", 40)
    assert np.allclose(volume, offline(grid, "part.h5", *options), atol=1e-6)


@pytest.mark.parametrize("ending", ["silence", "interruption"])
def test_a_range_of_angles_is_not_stretched_over_a_scan_that_may_be_short(grid, ending):
    scan = grid.folder / "scan"
    for name, frames in {"dark": DARKS, "flat": FLATS, "view": VIEWS[:20]}.items():
        save_tiffs(scan, name, frames)
    command = follow(grid, "scan", "--angles", "0:180", "--quiet", "3" if ending == "silence" else "60")
    await_views(grid, 20)
    save_tiffs(scan, "view", VIEWS[20:40], first=20)
    await_views(grid, 40)
    if ending == "interruption":
        command.send_signal(signal.SIGINT)
    assert command.wait() != 0
    wait_until(lambda: grid.ask("jobs")[0]["state"] == "failed", "the job to fail")
    assert "their angles are unknown" in grid.ask("jobs")[0]["error"]


def test_flats_that_come_after_the_end_make_the_run_begin_again(grid):
    scan = grid.folder / "scan"
    for name, frames in {"dark": DARKS, "flat": FLATS[:2], "view": VIEWS}.items():
        save_tiffs(scan, name, frames)
    np.savetxt(grid.folder / "angles.txt", DEGREES)
    grid.run("worker", "disable", "w1")
    command = follow(grid, "scan", "--angles", "angles.txt", "--linger", "0", "--quiet", "0.5")
    wait_until(lambda: "has ended with 60 views, 2 flats" in grid.log("follow"), "the first end")
    save_tiffs(scan, "flat_after", FLATS[2:] // 10 * 9)
    grid.run("worker", "enable", "w1")
    volume, _ = result_of(grid, command)
    assert "reconstructed again" in grid.log("follow")
    assert np.array_equal(volume, offline(grid, "scan", "--angles", "angles.txt"))
    assert not list((grid.folder / "live").glob("replaced-*"))


def test_a_finished_scan_is_submitted_with_any_options_and_bad_input_is_named(grid):
    save_exchange(grid.folder / "scan.h5")
    os.utime(grid.folder / "scan.h5", (0, 1))
    options = [
        "--bin",
        2,
        "--rows",
        "8:30",
        "--paganin",
        50,
        "--energy",
        20,
        "--distance",
        20,
        "--pixel-size",
        1,
    ]
    grid.run("wait", grid.submit("fbp", "scan.h5", "--follow", *options), "--out", "live")
    assert np.array_equal(result_of(grid)[0], offline(grid, "scan.h5", *options))

    def complaint(*words):
        done = grid.run("run", "fbp", *words, "--follow", "--out", "bad", status=None)
        assert done.returncode != 0
        return done.stderr

    tifffile.imwrite(grid.folder / "stack.tif", VIEWS)
    assert "a folder of TIFFs or an HDF5 file" in complaint("stack.tif")
    assert "takes one scan" in complaint("scan.h5", "stack.tif")
    assert "flat.tif is not there" in complaint("scan.h5", "--flat", "flat.tif", "--quiet", "0.1")
    # The scan would never end, so this must be said as soon as the frames show it.
    assert "off the detector" in complaint("scan.h5", "--center", 99, "--views", 99, "--quiet", "1h")


def test_python_feeds_frames_from_memory_and_the_page_shows_their_slices(grid, visitor):
    python = traygrid.connect(grid.invite_file("admin"), progress=False)
    with python.feed_scan(DEGREES) as scan:
        scan.add_darks(DARKS)
        scan.add_views(VIEWS[:30].astype(">u2"))
        with pytest.raises(traygrid.BadInput, match="shape"):
            scan.add_views(VIEWS[30, :, 1:])
        visitor.log_in()
        visitor.open(f"jobs/{scan.job.id}")
        expect(visitor.card("Live slices")).to_contain_text("From 30 views")
        scan.add_flats(FLATS)
        for frame in VIEWS[30:]:
            scan.add_views(frame.astype(np.float32))
        expect(visitor.card("Live slices")).to_contain_text("From 60 views")
        expect(visitor.card("Live slices").get_by_role("img")).to_have_js_property("naturalWidth", 3 * 256)
    scan.job.fetch(grid.folder / "live", wait=True)
    save_exchange(grid.folder / "scan.h5")
    assert np.array_equal(result_of(grid)[0], offline(grid, "scan.h5"))

    with (
        pytest.raises(OSError, match="shutter"),
        python.feed_scan(center=PHANTOM.center, values="transmission") as scan,
    ):
        for frame, angle in zip(VIEWS[:40], DEGREES, strict=False):
            scan.add_views(frame, angle)
        raise OSError("the shutter is stuck")
    assert "broke off after 40 views (OSError: the shutter is stuck)" in scan.job.wait().status().warnings[0]
