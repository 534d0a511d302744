"""Inputs that grow, through the example plug-in that adds up their bytes."""

import hashlib
import json
import subprocess

import numpy as np
import pytest
import traygrid
from api import Api, command, inline
from lab import BIN, ROOT, wait_until
from releases import edit_database, start_grid_with_key
from stored import count_rows, flip_in_blob, stored_blobs

pytestmark = pytest.mark.sandbox("on")
ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    library = tmp_path_factory.mktemp("tally") / "tally.plugin.so"
    flags = ["-std=c++20", "-shared", "-fPIC", "-I", BIN.parent / "include", "-o", library]
    subprocess.run(["c++", *flags, ROOT / "examples/tally/tally.cpp"], check=True)
    return library


def start(lab, tally, *options):
    master = start_grid_with_key(lab, *options)
    lab.run("app", "publish", tally, "--key", "release.key")
    return master, traygrid.connect(lab.invite_file("admin"), progress=False)


def await_tally(job, pieces):
    def is_waiting():
        status = job.status()
        assert not status.has_ended, status.error
        return status.waits_for_input and status.figures["pieces"] == pieces

    wait_until(is_waiting, f"the job to wait after {pieces} pieces")
    return int(job.outputs()["total.txt"].read_text())


def test_a_job_follows_its_feed_past_a_killed_master_and_a_killed_worker(lab, tally):
    master, grid = start(lab, tally)
    worker = lab.start_worker("w1", *ONE_SLOT)
    frames = np.random.default_rng(1).integers(0, 256, (12, 100, 100), dtype=np.uint8)
    job = grid.submit_app("tally", header=3, feed=True)
    with job.feed() as feed:
        assert await_tally(job, 0) == 0
        assert "waits for input" in job.why()
        feed.add(b"abc", frames[0], frames[1].T)
        assert await_tally(job, 1) == frames[:2].sum()
        assert "open, and the job waits for input" in lab.run("show", job.id).stdout

        master.kill()
        master.wait()
        for frame in frames[2:7]:
            feed.add(b"abc", frame)
        lab.start_master()
        assert await_tally(job, 6) == frames[:7].sum()
        worker.terminate()
        worker.wait()
        for frame in frames[7:]:
            feed.add(b"abc" + frame.tobytes())
    lab.start_worker("w2", *ONE_SLOT)
    lab.run("wait", job.id, "--out", "out")
    assert int((lab.folder / "out/total.txt").read_text()) == frames.sum()
    fed = {"pieces": 11, "bytes": frames.size + 33, "closed": True, "failure": None}
    assert json.loads((lab.folder / "out/job.json").read_text())["feed"] == fed
    assert job.status().warnings == []
    assert len(list(job.packs())) == job.status().packs.done
    assert "cannot be rerun" in lab.run("rerun", job.id, status=2).stderr

    assert grid.storage().used_bytes > frames.size
    job.delete()
    wait_until(lambda: grid.storage().used_bytes == 0 == count_rows(lab, "feed_pieces"), "the pieces to go")


def test_a_feed_that_is_cut_short_ends_its_job_with_what_had_arrived(lab, tally):
    _, grid = start(lab, tally)
    lab.start_worker("w1", *ONE_SLOT)
    patient, abandoned = (grid.submit_app("tally", feed=time) for time in (2, 3))
    with pytest.raises(OSError, match="lens"), patient.feed() as feed:
        feed.add(b"\x05")
        grid.request("POST", f"/jobs/{abandoned.id}/feed", {"first": 0, "pieces": [{"parts": [inline("A")]}]})
        abandoned.wait()
        feed.add(b"\x06")
        raise OSError("the lens fell off")
    for job, total, reason in (
        (abandoned, "65", "fell silent for 3"),
        (patient, "11", "the lens fell off"),
    ):
        (warning,) = job.wait().status().warnings
        assert reason in warning
        assert job.outputs()["total.txt"].read_text() == total
    with pytest.raises(traygrid.Conflict, match="fell silent"):
        abandoned.feed()

    shared = grid.submit_app("tally", feed=True)
    with pytest.raises(traygrid.Conflict, match="goes on with piece 1, not 0"), shared.feed():
        grid.request("POST", f"/jobs/{shared.id}/feed", {"first": 0, "pieces": [{"parts": []}]})
    assert "not 0" in shared.status().feed.failure

    cancelled = grid.submit_app("tally", feed=True)
    with pytest.raises(traygrid.Conflict, match="was cancelled"), cancelled.feed() as feed:
        cancelled.cancel()
        feed.add(b"late")


def test_a_piece_that_the_master_has_lost_fails_its_job(lab, tally):
    _, grid = start(lab, tally)
    content = b"precious" * 1000
    job = grid.submit_app("tally", feed=True)
    with job.feed() as feed:
        feed.add(content)
    flip_in_blob(stored_blobs(lab)[hashlib.sha256(content).hexdigest()])
    lab.start_worker("w1", *ONE_SLOT)
    assert "fed to the job is damaged" in job.wait(check=False).status().error


@pytest.mark.sqlite_only
def test_a_feed_whose_list_is_full_takes_no_more_and_can_be_closed(lab, tally):
    master, grid = start(lab, tally)
    job = grid.submit_app("tally", feed=True)
    edit_database(lab, master, "UPDATE feeds SET list_bytes = ?", (128 << 20) - 100)
    with pytest.raises(traygrid.BadInput, match="fewer and larger parts"), job.feed() as feed:
        feed.add(b"x" * 100)
    assert job.status().feed.closed


def test_requests_can_be_repeated_and_bad_ones_change_nothing(lab, tally):
    start(lab, tally, "--quota", "20M")
    ada, bob, admin = Api.as_role(lab, "user"), Api.as_role(lab, "user", "bob"), Api.as_role(lab, "admin")
    asked = {"app": "tally", "params": {}, "feed": {}}
    route = f"jobs/{ada.submit(asked)}/feed"

    def words(first, *texts, **more):
        return {"first": first, "pieces": [{"parts": [inline(text)]} for text in texts], **more}

    def refusal(body, caller=ada, to=route):
        reply = caller.post(to, body)
        return f"{reply.status} {reply.json['detail']}"

    for body, pieces in ((words(0, "a", "b"), 2), (words(0, "a", "b"), 2), (words(1, "b", "c"), 3), ({}, 3)):
        assert ada.post(route, body).json["pieces"] == pieces
    secret = bob.call("PUT", f"blobs/{hashlib.sha256(b'secret').hexdigest()}", b"secret").json
    assert "uploaded no blob" in refusal({"first": 3, "pieces": [{"parts": []}, {"parts": [secret]}]})
    assert "does not share" in refusal({"first": 3, "pieces": [{"path": "/a", "parts": [{"size": 1}]}]})
    assert "not that of its data" in refusal({"first": 3, "pieces": [{"parts": [{"size": 1}]}]})
    assert "first must give" in refusal({"pieces": [{"parts": []}]})
    assert "409 the feed of job 1 has another piece 2" in refusal(words(2, "x", "y"))
    assert "goes on with piece 3, not 4" in refusal(words(4, "e"))
    assert "goes on with piece 3, not 2" in refusal(words(2, close=True))
    assert "goes with" in refusal({"failure": "oops"})
    assert refusal({}, bob).startswith("404")
    assert refusal({}, admin).startswith("403")
    for _ in range(2):
        closed = ada.post(route, words(3, "d", close=True, failure="red\x1b")).json
        assert closed == {"pieces": 4, "bytes": 4, "closed": True, "failure": "red\\x1b"}
    assert "was closed" in refusal(words(4, "e"))

    assert "without a feed" in refusal({}, to=f"jobs/{ada.submit(command())}/feed")
    assert "is for apps" in refusal(command(feed={}), to="jobs")
    assert "from a second to a day" in refusal(asked | {"feed": {"timeout": 0}}, to="jobs")
    assert "both a feed and replicas" in refusal(asked | {"replicas": 2}, to="jobs")

    route = f"jobs/{ada.submit(asked)}/feed"
    assert ada.post(route, words(0, "x" * 9_000_000)).status == 200
    assert "quota" in refusal(words(1, "y" * 9_000_000), to=route)
    assert ada.post(route, {"close": True}).json["pieces"] == 1
