"""Workers that have lived on since the backup from which their master is restored."""

import signal
import tempfile

import pytest
from api import ScriptedWorker
from gate import Gate
from lab import wait_until

pytestmark = pytest.mark.sqlite_only

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


def back_up(lab):
    lab.run("backup", "safe", "--data", "master", program="traygrid-master")


def restore(lab, master):
    master.kill()
    master.wait()
    (lab.folder / "master").rename(tempfile.mkdtemp(dir=lab.folder))  # Its planner may still be writing.
    lab.run("restore", "safe", "--data", "master", program="traygrid-master")
    lab.start_master()


def test_a_worker_that_has_restarted_is_the_same_worker(lab):
    master = lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    lab.run("worker", "disable", "w1")
    back_up(lab)
    worker.send_signal(signal.SIGTERM)
    worker.wait()
    lab.start_worker("w1", *ONE_SLOT, "--tag", "upgraded")
    restore(lab, master)

    wait_until(lambda: any(worker["tags"] for worker in lab.ask("workers")), "the worker's present profile")
    assert [(worker["id"], worker["state"]) for worker in lab.ask("workers")] == [(1, "paused")]


def test_a_result_whose_blobs_went_up_after_the_backup_is_asked_for_again(lab):
    master = lab.start_master()
    worker = ScriptedWorker(lab, "w")
    job = lab.submit("--retries", 0, "--", "true")
    [lease] = worker.sync()["leases"]
    back_up(lab)
    part = worker.upload(b"result")
    restore(lab, master)

    result = {"attempt": lease["attempt"], "outcome": "done", "products": {"stdout_parts": [part]}}
    reply = worker.sync([result])
    assert (reply["receipts"][0]["verdict"], reply.get("leases")) == ("incomplete", None)
    worker.upload(b"result")
    worker.sync([result])
    assert lab.run("logs", job, 1).stdout == "result"


def test_a_pack_that_runs_through_a_restore_runs_once(lab):
    master = lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    worker.terminate()
    worker.wait()
    gate = Gate(lab)
    job = lab.submit("--retries", 0, *gate.command)
    lab.start_worker("w1", *ONE_SLOT)
    gate.await_runs(1)
    back_up(lab)
    restore(lab, master)
    gate.open()
    lab.run("wait", job)
    assert gate.runs() == [1]
