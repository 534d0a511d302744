"""Which files come along with an app's input."""

import os
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from traygrid import BadInput
from traygrid._submit.companions import files_of


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, content=b""):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def found(path, is_helped=False):
    return {os.path.relpath(file) for file in files_of(path, is_helped)}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_stacks_are_found_in_each_place_that_the_apps_look_in(line_end):
    stacks = ["p/job/a b.mrcs", "here.mrcs", "p/Extract/c.mrcs", "p/job/moved.mrcs", "p/job/data_1/d.mrc"]
    make(*stacks, "p/a b.mrcs")
    star = """\ufeff# version 30001
data_classes
loop_
_rlnReferenceImage #1
1@not_needed.mrcs

data_particles
loop_
_RLNIMAGENAME #1
_rlnAngleRot #2
"1@a b.mrcs" 0
000002@here.mrcs:mrcs\t0 # a comment
3@Extract/c.mrcs 0
4@/on/the/cluster/moved.mrcs 0
data_1/d.mrc 0
"""
    make("p/job/run.txt", content=star.replace("\n", line_end).encode())
    assert found("p/job/run.txt") == {"p/job/run.txt", *stacks}


def test_a_missing_stack_is_named_with_its_line():
    make("model.star", content=b"data_\nloop_\n_rlnReferenceImage\n1@gone.mrcs\n")
    with pytest.raises(BadInput, match=r"model.star line 4: cannot find the stack 'gone.mrcs'"):
        found("model.star")


def test_a_tilt_series_brings_its_angles():
    make("a.mrc", "a.rawtlt", "b.tlt")
    assert found("a.mrc") == {"a.mrc", "a.rawtlt"}


def test_a_folder_brings_its_tiffs_flats_and_darks_and_nothing_else():
    wanted = {"scan/p1.tif", "scan/p2.TIFF", "scan/Flats/f.tif", "scan/dark_field/d.tif"}
    make(*wanted, "scan/._p1.tif", "scan/volume.mrc", "scan/recon/slice.tif")
    assert found("scan") == wanted
    with pytest.raises(BadInput, match=r"holds no \.tif"):
        found(".")


def test_hdf5_links_and_virtual_datasets_are_followed_as_far_as_they_are_used():
    Path("raw").mkdir()
    for name in ("raw/frames.h5", "raw/unused.h5", "moved.h5"):
        with h5py.File(name, "w") as file:
            file["data"] = [1, 2]
    with h5py.File("raw/detector.h5", "w") as file:
        layout = h5py.VirtualLayout((2,), int)
        layout[:] = h5py.VirtualSource("frames.h5", "data", (2,))
        file.create_virtual_dataset("real/data", layout)
        file["entry"] = h5py.SoftLink("/real")
        file["other"] = h5py.ExternalLink("unused.h5", "/data")
    with h5py.File("scan.nxs", "w", userblock_size=1024) as file:
        file["entry/data"] = h5py.ExternalLink("raw/detector.h5", "/entry/data")
        file["entry/flat"] = h5py.ExternalLink("/at/the/beamline/moved.h5", "/data")
        file["entry/gone"] = h5py.ExternalLink("gone.h5", "/")
        file["entry/itself"] = file["entry"]
        file["entry/loop"] = h5py.SoftLink("loop")
        file["entry/back"] = h5py.ExternalLink("./scan.nxs", "/entry")
    assert found("scan.nxs") == {"scan.nxs", "raw/detector.h5", "raw/frames.h5", "moved.h5"}


def test_without_h5py_the_user_must_say_what_a_file_links_to(monkeypatch):
    h5py.File("scan.h5", "w").close()
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(BadInput, match="pip install h5py, or list them in inputs="):
        found("scan.h5")
    assert found("scan.h5", is_helped=True) == {"scan.h5"}


def test_the_stacks_of_a_cryosparc_file_come_along():
    make("J1/a.mrc", "J1/b.mrc", "J1/unused.mrc", "J2/damaged.cs")
    columns = [("uid", "<u8"), ("blob/shape", "<u4", (2,)), ("blob/path", "S12"), ("blob/idx", "<u4")]
    with open("J2/particles.cs", "wb") as file:
        np.save(file, np.array([(1, (8, 8), b">J1/a.mrc", 0), (2, (8, 8), b"J1/b.mrc", 7)], columns))
    assert found("J2/particles.cs") == {"J2/particles.cs", "J1/a.mrc", "J1/b.mrc"}
    assert found("J2/damaged.cs") == {"J2/damaged.cs"}
