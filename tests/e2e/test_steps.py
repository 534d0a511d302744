"""The steps of solve are jobs of their own, which follow it in all that a user does."""

import json
import shutil

import numpy as np
import pytest
import traygrid
from lab import Lab, wait_until
from particles import errors_in_any_frame
from playwright.sync_api import expect
from receivers import Hooks
from stored import count_rows

pytestmark = pytest.mark.sandbox("on")

STEPS = ["class2d", "select", "abinitio", "class3d", "select", "refine", "postprocess"]
SOLVE = ["solve", "data/particles.star", "--seeds", 1, "--classes", 2]
ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("simulated")) as lab:
        shape = ["--box", 24, "--pixel", 5, "--particles", 200, "--snr", 1, "--junk", 0.15]
        lab.run("run", "simulate", *shape, "--out", "data")
        return lab.folder / "data"


@pytest.fixture(autouse=True)
def data(lab, simulated):
    shutil.copytree(simulated, lab.folder / "data")


def step_of(lab, job):
    return wait_until(lambda: lab.ask("show", job)["awaited_child"], f"a step of job {job}")


def states(lab, *jobs):
    return [lab.ask("show", job)["state"] for job in jobs]


def test_each_step_is_one_job_whatever_is_killed_and_can_be_gone_on_from(lab, visitor):
    with Hooks() as hooks:
        master = lab.start_master("--notify-url", hooks.url)
        job = lab.submit(*SOLVE, "--priority", -3, "--needs", "em", "--notify", f"{hooks.url}/end")
        worker = lab.start_worker("a", *ONE_SLOT, "--tag", "em")
        lab.run("worker", "reserve", "a", job)
        wait_until(lambda: len(lab.ask("show", job)["children"]) >= 3, "the third step")
        for process in master, worker:
            process.kill()
            process.wait()
        lab.start_master("--notify-url", hooks.url)
        lab.start_worker("a", *ONE_SLOT, "--tag", "em")
        lab.run("wait", job, "--out", "solved")
        wait_until(lambda: lab.ask("show", job)["notices"][0]["state"] == "delivered", "the notice")
        assert count_rows(lab, "notices") == 1

    steps = [lab.ask("show", child) for child in lab.ask("show", job)["children"]]
    assert [step["app"] for step in steps] == STEPS and len(lab.ask("jobs")) == 8
    for step in steps:
        assert (step["parent"], step["priority"], step["submission"]["needs"]["tags"]) == (job, -3, ["em"])
    errors = errors_in_any_frame(lab.folder / "solved/refined.star", lab.folder / "data/particles.star")
    assert np.mean(errors < 10) > 0.8

    first, classes = steps[2]["id"], steps[3]["id"]
    lab.run("fetch", first, "--out", "first")
    assert (lab.folder / "first/map.mrc").read_bytes() == (
        lab.folder / "solved/abinitio/map.mrc"
    ).read_bytes()
    again = [f"job:{classes}/classified.star", "--reference", f"job:{first}/map.mrc", "--iterations", 3]
    other = lab.ask("run", "refine", *again, "--out", "again")["id"]

    visitor.log_in()
    visitor.open(f"jobs/{first}")
    visitor.page.get_by_role("link", name=f"job {job}", exact=True).click()
    expect(visitor.page.get_by_role("region", name="Summary")).to_contain_text("Step 5 of 5")
    visitor.page.close()

    lab.run("delete", job, first)
    assert [left["id"] for left in lab.ask("jobs")] == [other]


def test_orders_reach_the_step_and_a_retry_starts_a_cancelled_one_again(lab):
    lab.start_master()
    job = lab.submit(*SOLVE)
    step = step_of(lab, job)
    reason = f"its step class2d, job {step}, waits: no worker"
    wait_until(lambda: reason in lab.run("why", job).stdout, "the step to be planned")
    for one, other in (job, step), (step, job):
        lab.run("pause", one)
        assert states(lab, job, step) == ["paused", "paused"]
        lab.run("resume", other)
        assert states(lab, job, step) == ["running", "waiting"]
    lab.run("priority", job, 7)

    for undo in "cancel", "delete":
        assert lab.ask("show", step)["priority"] == 7
        lab.run(undo, step)
        assert f"its step class2d, job {step}, was cancelled" in lab.run("wait", job, status=1).stderr
        lab.run("retry", job)
        step += 1
        assert step_of(lab, job) == step
    lab.run("cancel", job)
    assert states(lab, job, step) == ["cancelled", "cancelled"]


def test_on_a_share_a_failed_step_fails_its_parent_and_a_retry_goes_on_from_there(lab):
    lab.start_master("--keep", "1s")
    data = lab.folder / "data"
    lab.start_worker("a", *ONE_SLOT, "--share", f"{data}:rw")
    job = lab.submit(*SOLVE, "--shared", data, "--out", "data/solved", "--retries", 0)
    wait_until(lambda: len(lab.ask("show", job)["children"]) >= 3, "the third step")
    lab.run("pause", job)
    (data / "Particles").rename(data / "away")
    lab.run("resume", job)
    said = lab.run("wait", job, status=1).stderr
    failed = step_of(lab, job)
    assert f"job {failed}, failed: " in said and "Particles" in said

    (data / "away").rename(data / "Particles")
    lab.run("retry", failed)
    status = traygrid.connect(lab.invite_file("admin")).job(job).wait().status()
    assert len(status.children) == len(STEPS)
    out = data / "solved"
    record = json.loads((out / "job.json").read_text())
    assert record["resolution_angstroms"] < 14 and record["backends"] == ["serial"]
    assert (out / "map.mrc").read_bytes() == (out / f"job-{status.children[5]}/map.mrc").read_bytes()

    lab.run("fetch", job, "--out", out)
    assert not list(out.glob("replaced*"))
    wait_until(lambda: lab.ask("jobs") == [], "the job to expire with its steps")
