"""`traygrid-worker doctor`, run by a desktop's owner who has no privileges."""

import json
import os

import pytest
from account import FORBID_NAMESPACES, as_account, need
from gate import Gate
from lab import wait_until
from owner import Desk

PROMISES = [
    "read the owner's files",
    "write to the owner's files",
    "change the modes of the owner's files",
    "read the worker's credential",
    "see the owner's programs",
    "lower the priority of the owner's programs",
    "signal the owner's programs",
    "reach the network",
    "reach the desktop's local sockets",
]
NEEDS = [
    "temporary folders",
    "shared memory",
    "a terminal",
    "loopback sockets of their own",
    "a named pipe",
    "the null device",
]
QUICK = ["--when", "always", "--backends", "serial"]


def lines(report, mark):
    return [line[8:] for line in report.splitlines() if line.startswith(f"  {mark} ")]


def examine(desktop, *options, status, under=()):
    home = ["env", "-i", f"HOME={desktop.home}", "PATH=/usr/bin:/bin"]
    program = desktop.home / "bin/traygrid-worker"
    under = [*as_account(desktop.account), *home, *under]
    done = desktop.lab.run("doctor", *options, program=program, under=under, status=None)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return done.stdout


@pytest.fixture(autouse=True)
def namespaces():
    need("namespaces")


def test_before_any_join_every_promise_holds_and_nothing_is_left_behind(desktop):
    before = set(desktop.home.rglob("*"))
    invite = desktop.lab.invite_file("worker").read_text().strip()
    report = examine(desktop, *QUICK, "--share", desktop.home / "scans", "--join", invite, status=0)

    good = lines(report, "ok")
    assert {f"packs cannot {deed}" for deed in [*PROMISES, "run as root"]} <= set(good)
    assert {f"packs can use {thing}" for thing in [*NEEDS, "the shared folders"]} <= set(good)
    assert len(os.sched_getaffinity(0)) == 1 or "packs cannot take more cores than they are given" in good
    assert "Sandbox: namespaces" in report and "accepts the invite" in report
    assert desktop.lab.token("worker") not in report and str(desktop.home) not in report
    assert set(desktop.home.rglob("*")) == before
    assert desktop.lab.ask("workers") == []


def test_without_a_sandbox_it_gets_at_every_decoy_and_blames_the_installed_settings(desktop):
    settings = desktop.home / ".config/traygrid/worker.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('sandbox = "off"\n')
    report = examine(desktop, *QUICK, status=1)
    assert {f"packs can {deed}" for deed in PROMISES} <= set(lines(report, "FAIL"))
    assert "settings from ~/.config/traygrid/worker.toml" in report
    assert "That comes of --sandbox off" in report and "has not joined" in report


def test_it_shows_what_landlock_leaves_open_and_breaks(desktop):
    need("landlock")
    report = examine(desktop, *QUICK, "--sandbox", "landlock", status=1)
    assert "packs cannot read the owner's files" in lines(report, "ok")
    assert any(line.startswith("packs cannot use shared memory: ") for line in lines(report, "FAIL"))
    assert "That comes of --sandbox landlock" in report


def test_without_namespaces_it_names_the_remedy_and_tries_the_sandbox_of_apps(desktop):
    need("landlock")
    report = examine(desktop, *QUICK, under=FORBID_NAMESPACES, status=1)
    [failure] = lines(report, "FAIL")
    assert "takes only built-in apps" in failure
    assert {f"packs cannot {deed}" for deed in PROMISES} <= set(lines(report, "ok"))
    assert "max_user_namespaces" in report.split("To mend that")[1]


def test_a_share_that_packs_cannot_list_is_a_failure(desktop):
    report = examine(desktop, *QUICK, "--share", desktop.home / "absent", status=1)
    [failure] = lines(report, "FAIL")
    assert "cannot list ~/absent" in failure


def test_beside_a_running_worker_it_disturbs_no_pack_and_tells_how_the_link_fails(lab):
    need("namespaces")
    master = lab.start_master()
    worker = lab.start_worker("w", "--cpus", 1, "--backends", "serial")
    gate = Gate(lab)
    job = lab.submit("--retries", 0, "--name", "unpublished", *gate.command)
    gate.await_runs(1)

    def doctor(status):
        return lab.run("doctor", "--data", "w", *QUICK, program="traygrid-worker", status=status).stdout

    report = doctor(0)
    assert "the running worker says: Computing" in report and "accepts this worker" in report
    credential = json.loads((lab.folder / "w/worker.json").read_text())["access"]["token"]
    assert credential not in report and "unpublished" not in report
    gate.open()
    lab.run("wait", job)
    assert len(gate.runs()) == 1 and lab.log("w").count("working for") == 1

    worker.terminate()
    worker.wait()
    lab.run("worker", "revoke", "w")
    assert "Ask the grid's admin for a new worker invite" in doctor(3)
    master.terminate()
    master.wait()
    assert "See whether the master runs" in doctor(3)


def test_a_desktop_whose_idleness_is_unknown_is_a_failure(lab):
    desk = Desk(lab)
    options = ["doctor", "--when", "idle", "--backends", "serial"]
    assert "0 logins at the machine" in desk.tell(*options, status=None).stdout

    desk.logind.log_in("x11")
    desk.start()
    wait_until(lambda: "traygrid-tray does not run" in desk.status()["reason"], "the blind spot")
    report = desk.tell(*options, status=1).stdout
    assert any("cannot tell whether somebody is at the desktop" in line for line in lines(report, "FAIL"))
    assert any("its idleness is unknown" in line for line in lines(report, "FAIL"))
    assert "traygrid-worker tray" in report


def test_a_card_is_tried_inside_the_sandbox_too(desktop):
    """Only the probe outside is answered by a script, so the card is missing inside."""
    runner = desktop.home / "bin/traygrid-app-runner"
    real = runner.rename(runner.with_name("real"))
    paths = [{"backend": "cuda", "device": "Ghost", "gpu": True, "identity": "GPU-0", "ordinal": 99}]
    answer = json.dumps({"paths": paths})
    runner.write_text(f"#!/bin/sh\n[ \"$2\" = cuda ] && exec echo '{answer}'\nexec '{real}' \"$@\"\n")
    runner.chmod(0o755)
    report = examine(desktop, "--when", "always", "--backends", "cuda,serial", status=1)
    [failure] = lines(report, "FAIL")
    assert failure.startswith("cuda on Ghost works, but not in the sandbox: ")
    assert any(line.startswith("serial on ") for line in lines(report, "ok"))
