"""A local run of an app writes its outputs once, beside where they are wanted."""

import os
import signal
import tempfile
from pathlib import Path

import pytest
from lab import wait_until
from phantom import Phantom

PHANTOM = Phantom(columns=512, rows=16, views=24, center=258.5)
OPTIONS = ["--center", PHANTOM.center, "--backend", "openmp", "--cpus", 2]


@pytest.fixture
def memory():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("volume.*")}


@pytest.mark.parametrize("volume_format", ["mrc", "tiff", "h5"])
def test_on_disk_and_in_memory_the_volumes_are_those_that_a_grid_makes(grid, memory, volume_format):
    for name in ("a.h5", "b.h5"):
        PHANTOM.save_scan(grid.folder / name)
    words = ["run", "fbp", "a.h5", "b.h5", "--rows", "1:15", "--format", volume_format, *OPTIONS]
    grid.run(*words, "--out", "grid")
    expected = contents(grid.folder / "grid")
    assert len(expected) == 2
    for out in (grid.folder / "on: disk", memory):
        grid.run(*words, "--local", "--out", out)
        assert contents(out) == expected
        assert sorted(os.listdir(out)) == [".fetched-by-traygrid", "a", "b", "job.json"]
        volume, model = (folder / "a" / f"volume.{volume_format}" for folder in (out, grid.folder / "grid"))
        assert (volume.stat().st_nlink, volume.stat().st_mode) == (1, model.stat().st_mode)


def test_an_interrupted_run_leaves_the_earlier_volume_and_no_draft(lab):
    Phantom(columns=1024, rows=64, views=600, center=512).save_scan(lab.folder / "scan.h5")
    out = lab.folder / "out"
    out.mkdir()
    (out / "volume.mrc").write_text("earlier")
    run = lab.start(
        "run", "traygrid", "run", "fbp", "scan.h5", "--backend", "serial", "--cpus", 1, "--out", out
    )
    wait_until(lambda: list(out.glob(".traygrid-run-*/outputs/.traygrid-job-1/drafts/*")), "the first slab")
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    assert os.listdir(out) == ["volume.mrc"]
    assert (out / "volume.mrc").read_text() == "earlier"


def test_a_folder_whose_name_is_not_utf_8_gets_its_outputs_too(lab):
    PHANTOM.save_scan(lab.folder / "scan.h5")
    out = lab.folder / os.fsdecode(b"r\xe9sultat")
    lab.run("run", "fbp", "scan.h5", "--rows", "0:2", *OPTIONS, "--out", out)
    assert sorted(os.listdir(out)) == [".fetched-by-traygrid", "job.json", "preview.png", "volume.mrc"]
