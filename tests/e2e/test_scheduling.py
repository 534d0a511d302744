import json
import time
from pathlib import Path

import pytest
from gate import Gate, await_death
from lab import wait_until
from phantom import Phantom

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


def is_frozen(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] in "TD"


def start_with_tool(lab, name, script):
    """A worker on whose PATH `tool` is the given shell script, so that machines can differ."""
    folder = lab.folder / f"{name}-bin"
    folder.mkdir()
    (folder / "tool").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "tool").chmod(0o755)
    path = lab.env["PATH"]
    lab.env["PATH"] = f"{folder}:{path}"
    lab.start_worker(name, *ONE_SLOT, "--machine", name)
    lab.env["PATH"] = path


def test_a_paused_job_gives_its_slots_up_and_goes_on_where_it_was(lab):
    master = lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit("--array", "1-2", *gate.command)
    gate.await_runs(1)
    lab.run("pause", job)
    wait_until(lambda: is_frozen(gate.pids()[0]), "the pack to freeze")
    master.kill()
    master.wait()
    lab.start_master()
    gate.open()
    lab.run("run", "--out", "r", "--", "true")
    shown = lab.ask("show", job)
    assert (shown["state"], shown["packs"]["running"], shown["packs"]["done"]) == ("paused", 0, 0)
    lab.run("resume", job)
    lab.run("wait", job)
    assert gate.runs() == [1, 2]


def test_frozen_time_does_not_count_against_a_time_out(grid):
    gate = Gate(grid)
    job = grid.submit("--timeout", "3s", "--retries", 0, *gate.command)
    gate.await_runs(1)
    grid.run("pause", job)
    time.sleep(3.5)  # The passing of time is what is tested.
    gate.open()
    grid.run("resume", job)
    grid.run("wait", job)


def test_a_frozen_pack_dies_with_its_worker(lab):
    lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    lab.run("pause", job)
    wait_until(lambda: is_frozen(gate.pids()[0]), "the pack to freeze")
    worker.kill()
    await_death(gate.pids())


def test_an_urgent_job_does_not_wait_for_running_packs(grid):
    gate = Gate(grid)
    slow = grid.submit("--array", "1-2", *gate.command)
    gate.await_runs(2)
    grid.run("run", "--priority", 1, "--cpus", 2, "--out", "r", "--", "true")
    gate.open()
    grid.run("wait", slow)
    assert sorted(gate.runs()) == [1, 2]


def test_retry_runs_only_the_failed_packs(grid):
    runs, mended = grid.folder / "runs", grid.folder / "mended"
    script = f"echo {{index}} >> {runs}; [ {{index}} != 2 ] || [ -e {mended} ]"
    job = grid.submit("--array", "1-3", "--retries", 0, "--", "sh", "-c", script)
    successor = grid.submit("--after", job, "--", "true")
    assert f"after job {job}" in grid.run("wait", successor, status=1).stderr
    mended.touch()
    grid.run("retry", job)
    grid.run("retry", successor)
    grid.run("wait", successor)
    assert sorted(runs.read_text().split()) == ["1", "2", "2", "3"]
    assert grid.ask("show", job)["state"] == "done"


def test_a_worker_that_fails_everything_is_benched_and_every_pack_finishes(lab):
    lab.start_master()
    start_with_tool(lab, "bad", "echo no libfoo >&2; exit 1")
    for name in ("g1", "g2", "g3"):
        start_with_tool(lab, name, "sleep 0.1")
    lab.run("run", "--array", "1-40", "--out", "r", "--", "tool")
    bad, *good = lab.ask("workers")
    assert (bad["state"], "succeeded elsewhere" in bad["reason"]) == ("benched", True)
    assert {worker["state"] for worker in good} == {"ready"}


def test_a_hopeless_job_stops_early_and_shows_why(grid):
    grid.start_worker("w2", *ONE_SLOT)
    job = grid.submit("--array", "1-100000", "--", "sh", "-c", "echo no libfoo >&2; exit 1")
    assert "no libfoo" in grid.run("wait", job, status=1).stderr
    assert grid.ask("show", job)["packs"]["failed"] == 20
    assert {worker["state"] for worker in grid.ask("workers")} == {"ready"}


def test_a_pack_that_hangs_is_run_by_an_idle_worker(lab):
    lab.start_master("--lease-timeout", "4s")
    start_with_tool(lab, "stuck", f"echo $$ > {lab.folder}/pid; exec sleep 600")
    start_with_tool(lab, "idle", "true")
    lab.run("run", "--array", "1-2", "--out", "r", "--", "tool")
    assert [pack["worker"] for pack in lab.ask("packs", 1)] == ["idle", "idle"]
    await_death([int((lab.folder / "pid").read_text())])


@pytest.mark.parametrize(("answers", "status"), [(["41", "42", "42"], 0), (["40", "41", "42"], 1)])
def test_replicas_need_a_majority(lab, answers, status):
    lab.start_master()
    for number, answer in enumerate(answers):
        start_with_tool(lab, f"w{number}", f"echo {answer}")
    done = lab.run("run", "--replicas", 3, "--out", "r", "--", "tool", status=status)
    assert (lab.folder / "r/1/stdout").read_text() == ("" if status else "42\n")
    assert ("no majority" in done.stderr) == bool(status)


def test_a_worker_that_keeps_being_outvoted_is_benched(lab):
    lab.start_master()
    for name, answer in [("wrong", 41), ("r1", 42), ("r2", 42)]:
        start_with_tool(lab, name, f"echo {answer}")
    lab.run("run", "--replicas", 3, "--array", "1-8", "--out", "checked", "--", "tool")
    wrong, *right = lab.ask("workers")
    assert (wrong["state"], "outvoted" in wrong["reason"]) == ("benched", True)
    assert {worker["state"] for worker in right} == {"ready"}
    lab.run("run", "--array", "1-8", "--out", "plain", "--", "tool")
    assert {path.read_text() for path in lab.folder.glob("plain/*/stdout")} == {"42\n"}


def test_replicas_of_an_app_agree_across_compute_paths(lab):
    Phantom(columns=64, rows=2, views=90, center=31).save_scan(lab.folder / "scan.h5")
    lab.start_master()
    lab.start_worker("cpu", *ONE_SLOT)
    lab.start_worker("cl", "--cpus", 1, "--backends", "opencl", "--machine", "another")
    if "opencl" not in lab.ask("workers")[1]["backends"]:
        pytest.skip("there is no OpenCL device")
    lab.run("run", "fbp", "scan.h5", "--replicas", 2, "--out", "r")
    assert {pack["attempts"] for pack in lab.ask("packs", 1)} == {2}
    assert json.loads((lab.folder / "r/job.json").read_text())["center"] == pytest.approx(31, abs=0.5)


def test_a_clone_leaves_the_original_its_pack(lab):
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    (lab.folder / "clone").mkdir()
    (lab.folder / "clone/worker.json").write_bytes((lab.folder / "w1/worker.json").read_bytes())
    lab.start_worker("clone", *ONE_SLOT)
    gate.open()
    lab.run("wait", job)
    assert [(worker["id"], worker["name"]) for worker in lab.ask("workers")] == [(1, "w1"), (2, "clone")]
    assert gate.runs() == [1]
