"""Machines that cannot be had here, with stand-ins for their drivers."""

import json
import os
import socket
import subprocess
from pathlib import Path

import mrcfile
import pytest
from lab import BIN
from phantom import Phantom

PHANTOM = Phantom(columns=64, rows=4, views=90, center=31)


def stand_in(lab, name, file_name="stand-in.so"):
    library = lab.folder / file_name
    source = Path(__file__).with_name("stand_ins") / f"{name}.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def answer_of(program, *words, **variables):
    """The worker's helpers are spoken to over a socket."""
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([BIN / program, *words], env=os.environ | variables, stdin=theirs), ours:
        ours.sendall(b"\n")
        with ours.makefile() as lines:
            return json.loads(lines.readline())


def start_laptop(lab, gpu, *options):
    lab.start_master()
    scene = [
        "env",
        f"LD_PRELOAD={stand_in(lab, 'opencl')}",
        f"STAND_IN={gpu}",
        f"BUFFERS={lab.folder}/buffers",
    ]
    lab.start_worker(
        "laptop", "--cpus", 1, "--backends", "opencl,serial", "--sandbox", "off", *options, under=scene
    )
    assert [card["maker"] for card in lab.ask("workers")[0]["gpus"]] == ["intel"]


def reconstruct(lab, *options):
    """Returns the back ends that it took."""
    PHANTOM.save_scan(lab.folder / "scan.h5")
    lab.run("run", "fbp", "scan.h5", "--center", PHANTOM.center, "--retries", 0, *options, "--out", "out")
    assert PHANTOM.error(1, mrcfile.read(lab.folder / "out/volume.mrc")[1]) < 0.2
    return json.loads((lab.folder / "out/job.json").read_text())["backends"]


def test_each_card_is_listed_once_and_no_accelerator_is(lab):
    scene = {"LD_PRELOAD": stand_in(lab, "opencl"), "STAND_IN": "crowd"}
    paths = answer_of("traygrid-app-runner", "--probe", "opencl", "1", **scene)["paths"]
    assert [(path["device"], path["maker"]) for path in paths] == [
        ("GeForce", "nvidia"),
        ("second GeForce", "nvidia"),
        ("Radeon without a driver of its own", "amd"),
    ]


def test_a_gpu_that_is_slower_than_a_core_gets_only_jobs_that_ask_for_it(lab):
    start_laptop(lab, "slow")
    assert reconstruct(lab) == ["serial"]
    assert reconstruct(lab, "--backend", "opencl") == ["opencl"]


def test_a_job_that_a_gpu_cannot_run_falls_back_to_the_cores_at_no_cost_of_a_retry(lab):
    start_laptop(lab, "failing")
    assert reconstruct(lab) == ["serial"]
    assert "has failed under opencl" in lab.log("laptop")
    forced = lab.run("run", "fbp", "scan.h5", "--backend", "opencl", "--out", "forced", status=1)
    assert "OpenCL" in forced.stderr


def test_an_integrated_gpus_buffers_keep_within_the_memory_that_is_lent(lab):
    start_laptop(lab, "sound", "--memory", "800M")
    (lab.folder / "buffers").write_text("")
    Phantom(columns=2048, rows=2, views=16, center=1024).save_scan(lab.folder / "wide.h5")
    lab.run("run", "fbp", "wide.h5", "--center", 1024, "--backend", "opencl", "--out", "out")
    whole_slices_bytes = 16 * 4 * 2048**2
    assert 0 < sum(map(int, (lab.folder / "buffers").read_text().split())) < whole_slices_bytes


def test_a_command_gets_another_makers_gpu_only_if_it_asks_and_is_told_which(lab):
    start_laptop(lab, "sound")
    job = lab.submit("--gpus", 1, "--", "true")
    assert "1 GPU made by nvidia" in lab.run("why", job).stdout
    told = 'echo "$TRAYGRID_GPU_MAKER $TRAYGRID_GPUS [$CUDA_VISIBLE_DEVICES]"'
    lab.run("run", "--gpus", 1, "--gpu-maker", "intel", "--out", "out", "--", "sh", "-c", told)
    assert (lab.folder / "out/1/stdout").read_text() == "intel OpenCL-0 []\n"


def test_the_owners_use_of_a_card_is_seen_where_the_driver_gives_no_memory_for_each_process(lab):
    library = stand_in(lab, "nvml", "libnvidia-ml.so.1")
    alone, beside_pack = answer_of("traygrid-sensor", "--gpus", LD_LIBRARY_PATH=library.parent)
    assert (alone["others_bytes"], alone["percent"]) == (4 << 30, 3)
    assert beside_pack["percent"] == 60


@pytest.mark.sqlite_only
def test_a_database_on_a_file_server_is_refused_but_a_local_run_is_not(lab):
    scene = ["env", f"LD_PRELOAD={stand_in(lab, 'nfs')}"]
    with pytest.raises(RuntimeError, match="lies on NFS, where SQLite cannot"):
        lab.start_master(under=scene)
    lab.run("run", "--local", "--out", "out", "--", "true", under=scene)
