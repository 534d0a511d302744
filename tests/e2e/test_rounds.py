"""What the grid does for an app of many rounds."""

import json
import re
from pathlib import Path

import pytest
from api import Api
from lab import wait_until
from stored import stored_blobs

pytestmark = pytest.mark.sandbox("on")

SIRT = ["reconstruct", "project/particles.star", "--method", "sirt"]


@pytest.fixture
def project(lab):
    lab.run("run", "simulate", "--particles", 60, "--box", 32, "--backend", "serial", "--out", "project")


def blobs_in(files):
    return {part["sha256"] for file in files for part in file["parts"] if "sha256" in part}


def children_of(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return {pid for task in tasks for pid in task.read_text().split()}


def test_a_finished_job_keeps_only_its_inputs_and_outputs_and_is_fetched_once(project, grid):
    grid.run("run", *SIRT, "--iterations", 3, "--out", "out")
    inputs = json.loads((grid.folder / "out/job.json").read_text())["inputs"].values()
    outputs = Api.as_role(grid, "admin").get("jobs/1/outputs").json["items"]
    needed = blobs_in(inputs) | blobs_in(outputs)
    wait_until(lambda: set(stored_blobs(grid)) == needed, "the working files to go")

    [volume] = (grid.folder / "out").glob("*.mrc")
    whole = volume.read_bytes()
    assert "Wrote" not in grid.run("fetch", 1, "--out", "out").stderr
    volume.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert grid.run("fetch", 1, "--out", "out").stderr.count("Wrote") == 1
    assert volume.read_bytes() == whole


def test_one_runner_serves_all_rounds_and_the_residual_shows_as_progress(project, lab):
    lab.start_master()
    worker = lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    lab.start("run", "traygrid", "run", *SIRT, "--iterations", 1000, "--out", "out")

    def iterations():
        return re.findall(r"iteration (\d+)/1000, residual [\d.]+", lab.log("run"))

    wait_until(iterations, "an iteration")
    runners = children_of(worker)
    wait_until(lambda: len(set(iterations())) > 1, "a later iteration")
    assert len(runners) == 1
    assert children_of(worker) == runners


def test_the_maps_of_a_refinement_can_be_fetched_after_it_is_cancelled(project, grid):
    options = ["--reference", "project/true_map.mrc", "--iterations", 50]
    job = grid.submit("refine", "project/particles.star", *options)
    api = Api.as_role(grid, "admin")
    wait_until(lambda: api.get(f"jobs/{job}/outputs").json["items"], "the first outputs")
    grid.run("cancel", job)
    grid.run("fetch", job, "--out", "out")
    assert list((grid.folder / "out").rglob("*.mrc"))
