"""A bit flips in what the master stores. Each job ends with the right bytes, or with the damage's name."""

import base64
import hashlib
import http.client
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from api import Api, ScriptedWorker
from lab import wait_until
from stored import flip_in_blob, flip_in_record, stored_blobs
from test_trajectories import EDGE, write_dcd

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
COUNTING = ["--", "seq", "{index}", 5000]


def counted(index):
    return "".join(f"{number}\n" for number in range(index, 5001))


def name_of(content):
    return hashlib.sha256(content).hexdigest()


def stdout_of(lab, index):
    return (lab.folder / f"r/{index}/stdout").read_text()


def attempts_of(lab, job):
    return [pack["attempts"] for pack in lab.ask("packs", job)]


def finished(lab, *words):
    job = lab.submit("--retries", 0, *words)
    lab.run("wait", job)
    return job


@pytest.mark.parametrize("harm", [flip_in_blob, lambda blob: blob.unlink()], ids=["flipped", "missing"])
def test_a_damaged_result_is_computed_again_and_no_other(grid, harm):
    job = finished(grid, "--array", "1-5", *COUNTING)
    harm(stored_blobs(grid)[name_of(counted(2).encode())])
    grid.run("wait", job, "--out", "r")
    assert [stdout_of(grid, index) for index in range(1, 6)] == [counted(index) for index in range(1, 6)]
    assert attempts_of(grid, job) == [1, 2, 1, 1, 1]
    assert f"result of pack 2 of job {job} is damaged" in grid.log("master")


@pytest.mark.parametrize("headers", [{}, {"Range": "bytes=0-9"}], ids=["whole", "a sound range"])
def test_no_byte_of_a_damaged_blob_is_served(grid, headers):
    job = finished(grid, *COUNTING)
    flip_in_blob(stored_blobs(grid)[name_of(counted(1).encode())])
    api = Api.as_role(grid, "admin")
    refusal = api.get(f"jobs/{job}/packs/1/stdout", headers=headers)
    assert (refusal.status, "damaged" in refusal.json["detail"]) == (404, True)
    grid.run("wait", job)
    assert api.get(f"jobs/{job}/packs/1/stdout").body.decode() == counted(1)


def test_a_download_breaks_off_at_a_damaged_blob(grid):
    job = finished(grid, "--", "sh", "-c", "head -c 16777216 /dev/zero; seq 5000")
    flip_in_blob(stored_blobs(grid)[name_of(counted(1).encode())])
    with pytest.raises(http.client.IncompleteRead):
        Api.as_role(grid, "admin").get(f"jobs/{job}/packs/1/stdout")


def test_a_damaged_inline_result_is_computed_again(grid):
    job = finished(grid, "--array", "1-3", "--", "echo", "value {index}")
    flip_in_record(grid, "packs", "products", base64.b64encode(b"value 2\n")[:8].decode(), "idx = 2")
    grid.run("wait", job, "--out", "r")
    assert [stdout_of(grid, index) for index in (1, 2, 3)] == ["value 1\n", "value 2\n", "value 3\n"]
    assert attempts_of(grid, job) == [1, 2, 1]


@pytest.mark.disk
def test_the_scrub_finds_damage_that_nobody_has_asked_for(lab):
    master = lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    bulky, small = finished(lab, *COUNTING), finished(lab, "--", "echo", "value")
    master.terminate()
    master.wait()
    blob = stored_blobs(lab)[name_of(counted(1).encode())]
    flip_in_blob(blob)
    flip_in_record(lab, "packs", "products", "dmFsdWUK")
    lab.start_master()
    wait_until(lambda: attempts_of(lab, bulky) + attempts_of(lab, small) == [2, 2], "both to run again")
    wait_until(lambda: blob.read_bytes().decode() == counted(1), "the blob to be mended")


def test_a_damaged_input_is_mended_by_sending_it_again(lab):
    lab.start_master()
    content = os.urandom(10_000)
    (lab.folder / "data").write_bytes(content)
    first = lab.submit("--input", "data", "--", "sha256sum", "data")
    flip_in_blob(stored_blobs(lab)[name_of(content)])
    lab.start_worker("w1", *ONE_SLOT)
    assert "the input data is damaged" in lab.run("wait", first, status=1).stderr

    lab.run("run", "--input", "data", "--out", "r", "--", "sha256sum", "data")
    assert stdout_of(lab, 1).startswith(name_of(content))
    lab.run("retry", first)
    lab.run("wait", first)


@pytest.mark.disk
def test_a_submission_finds_the_damage_in_an_input_that_the_master_has(lab):
    lab.start_master()
    content = os.urandom(10_000)
    (lab.folder / "data").write_bytes(content)
    lab.submit("--input", "data", "--", "true")
    flip_in_blob(stored_blobs(lab)[name_of(content)])
    lab.submit("--input", "data", "--", "true")
    assert stored_blobs(lab)[name_of(content)].read_bytes() == content


def test_a_damaged_input_is_mended_from_a_workers_cache(lab):
    lab.start_master()
    lab.start_worker("holder", *ONE_SLOT)
    content = os.urandom(10_000)
    (lab.folder / "data").write_bytes(content)
    finished(lab, "--input", "data", "--", "true")
    job = lab.submit("--retries", 0, "--needs", "new", "--input", "data", "--", "sha256sum", "data")
    flip_in_blob(stored_blobs(lab)[name_of(content)])
    lab.start_worker("newcomer", *ONE_SLOT, "--tag", "new")
    lab.run("wait", job, "--out", "r")
    assert stdout_of(lab, 1).startswith(name_of(content))


@pytest.mark.disk
def test_results_stay_listed_while_the_disk_with_their_inputs_is_away(lab):
    lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    (lab.folder / "data").write_text(counted(7))
    job = finished(lab, "--input", "data", "--", "cat", "data", "data")
    worker.terminate()
    worker.wait()
    contents = {blob: blob.read_bytes() for blob in stored_blobs(lab).values()}
    for blob in contents:
        blob.unlink()
    assert "damaged or missing" in lab.run("logs", job, 1, status=None).stderr
    for blob, content in contents.items():
        blob.write_bytes(content)
    assert lab.run("logs", job, 1).stdout == 2 * counted(7)


@pytest.mark.parametrize("size", [10, 10_000], ids=["inline", "blob"])
def test_a_pack_whose_checkpoint_is_damaged_starts_from_the_beginning(lab, size):
    lab.start_master()
    saver = ScriptedWorker(lab, "saver")
    script = "cat state 2>/dev/null || echo afresh"
    job = lab.submit("--retries", 0, "--checkpoint", "state", "--", "sh", "-c", script)
    [lease] = saver.sync()["leases"]
    state = b"x" * size
    part = saver.upload(state) if size > 4096 else {"size": size, "data": base64.b64encode(state).decode()}
    saved = {"files": [{"name": "state", "parts": [part]}]}
    saver.sync([{"attempt": lease["attempt"], "outcome": "returned", "products": saved}], leaving=True)
    if size > 4096:
        flip_in_blob(stored_blobs(lab)[part["sha256"]])
    else:
        flip_in_record(lab, "checkpoints", "files", part["data"])
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", job, "--out", "r")
    assert stdout_of(lab, 1) == "afresh\n"


@pytest.mark.parametrize(
    ("table", "column", "text", "damage"),
    [("briefs", "brief", "greeting", "description"), ("table_pages", "rows", "world", "table")],
)
def test_a_job_whose_own_record_is_damaged_fails_and_holds_up_no_other(lab, table, column, text, damage):
    master = lab.start_master()
    (lab.folder / "t.csv").write_text("name\nworld\n")
    job = lab.submit("--table", "t.csv", "--", "echo", "greeting {name}")
    master.terminate()
    master.wait()
    flip_in_record(lab, table, column, text)
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    assert f"stored {damage} of job {job} is damaged" in lab.run("wait", job, status=1).stderr
    finished(lab, "--", "true")


class Rdf:
    """A job whose packs return blobs for the plan step to add up."""

    def __init__(self, lab):
        self.lab = lab
        write_dcd(lab.folder / "t.dcd", np.random.default_rng(1).random((120, 50_000, 3), np.float32) * EDGE)
        self.words = ["rdf", "t.dcd", "--select", "index 0-199", "--max", 20, "--bins", 2000]
        lab.run("run", "--local", *self.words, "--out", "right")

    def is_right(self, job):
        self.lab.run("wait", job, "--out", "r")
        return (self.lab.folder / "r/rdf.csv").read_text() == (self.lab.folder / "right/rdf.csv").read_text()


def test_the_planner_adds_up_no_damaged_result(lab):
    rdf = Rdf(lab)
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    laggard = ScriptedWorker(lab, "laggard", apps={"rdf": 2}, paths=[{"backend": "serial"}])
    job = lab.submit(*rdf.words, "--retries", 0, "--no-duplicates")
    wait_until(lambda: laggard.sync().get("leases"), "a pack that keeps the round open")

    def results():
        packs = Api.as_role(lab, "admin").get(f"jobs/{job}/packs?details=true&state=done").json["items"]
        return [part["sha256"] for pack in packs for part in pack["products"]["files"][0]["parts"]]

    [result, *_] = wait_until(results, "a result")
    flip_in_blob(stored_blobs(lab)[result])
    laggard.sync(leaving=True)
    assert rdf.is_right(job)
    assert "so it is computed again" in lab.log("master")


def test_an_apps_damaged_output_is_made_again(grid):
    rdf = Rdf(grid)
    job = finished(grid, *rdf.words)
    flip_in_blob(stored_blobs(grid)[name_of((grid.folder / "right/rdf.csv").read_bytes())])
    assert rdf.is_right(job)


@pytest.mark.sqlite_only
def test_a_zeroed_page_of_the_database_shows_in_the_masters_health(lab):
    master = lab.start_master()
    master.terminate()
    master.wait()
    file = lab.folder / "master/traygrid.db"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [page] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'history'").fetchone()
        [size] = database.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * size)
        opened.write(bytes(size))

    lab.start_master()
    wait_until(lambda: Api(lab).get("/healthz").status == 503, "the damage to show")
    assert "traygrid-master restore" in Api(lab).get("/healthz").json["detail"]
    wait_until(lambda: "its file is damaged" in lab.log("master"), "the log to name it")
