"""Grids as released versions left them, which scripts/make_released_grids.py has made."""

import hashlib
import json
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import mrcfile
import numpy as np
import pytest
from api import Api
from postgres import program

pytestmark = pytest.mark.disk

RELEASED = Path(__file__).parent / "released/0.1.0"
NUMBERS = [f"{number}\n" for number in range(3000)]


def unpack(lab, engine, request):
    with tarfile.open(RELEASED / f"{engine}.tar.xz") as archive:
        archive.extractall(lab.folder)
    lab.database = request.getfixturevalue("postgres").new_database() if engine == "postgresql" else None
    return ["--data", "master", *(["--database", lab.database] if lab.database else [])]


def start_grid(lab):
    """The master makes a new authority, at another port, so the worker is told of both."""
    token = lab.token("admin")
    lab.start_master()
    assert lab.token("admin") == token
    pin = parse_qs(urlsplit(lab.invite_file("admin").read_text().strip()).fragment)["pin"][0]
    identity = json.loads((lab.folder / "w/worker.json").read_text())
    identity["access"] |= {"urls": [f"https://127.0.0.1:{lab.port}"], "pin": pin}
    (lab.folder / "w/worker.json").write_text(json.dumps(identity))
    options = [word for pair in lab.worker_defaults.items() for word in pair]
    lab.start("w", "traygrid-worker", "--data", "w", "--cpus", 3, "--backends", "serial", *options)


def finish_and_fetch_all(lab):
    jobs = {job["name"]: job for job in lab.ask("jobs")}
    for name in ("paused", "paused app"):
        assert jobs[name]["state"] == "paused"
        lab.run("resume", jobs[name]["id"])
    out = lab.folder / "out"
    for name, job in jobs.items():
        lab.run("wait", job["id"], "--out", out / name)

    for name in ("finished", "paused", "half-run"):
        for index in (1, 2, 3):
            assert (out / f"{name}/{index}/stdout").read_text() == f"pack {index}\n"
            assert (out / f"{name}/{index}/copy").read_text() == "".join([f"{index}\n", *NUMBERS])
        assert lab.ask("packs", jobs[name]["id"])[0]["attempts"] == 1
    assert (out / "checkpoint/1/stdout").read_text() == "".join(reversed(NUMBERS))
    assert (out / "outbox/1/stdout").read_text() == "".join(["computed before the upgrade\n", *NUMBERS])
    for name, digest in json.loads((lab.folder / "finished app.json").read_text()).items():
        assert hashlib.sha256((out / "finished app" / name).read_bytes()).hexdigest() == digest
    reference = mrcfile.read(out / "reference/map.mrc")
    for name in ("paused app", "half-run app"):
        difference = mrcfile.read(out / name / "map.mrc") - reference
        assert np.linalg.norm(difference) < 1e-3 * np.linalg.norm(reference)
    assert [worker["name"] for worker in lab.ask("workers")] == ["w"]


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_released_grid_finishes_its_jobs_and_keeps_up_its_backup(lab, engine, request):
    place = unpack(lab, engine, request)
    if lab.database:
        load = [program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", lab.folder / "dump.sql"]
        subprocess.run([*load, lab.database], check=True, stdout=subprocess.DEVNULL)
    lab.run("backup", "before", *place, program="traygrid-master", status=None)
    assert (lab.folder / "before/backup.db").exists()
    start_grid(lab)
    finish_and_fetch_all(lab)
    for folder in ("backup", "before"):
        lab.run("backup", folder, *place, program="traygrid-master")
    lab.run("check", *place, program="traygrid-master")


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_released_backup_restores_and_no_other_grid_replaces_it(lab, engine, request):
    place = unpack(lab, engine, request)
    (lab.folder / "master").rename(lab.folder / "lost")
    database, lab.database = lab.database, None
    stranger = lab.start_master()
    refusal = lab.run("backup", "backup", "--data", "master", program="traygrid-master", status=2)
    assert "another grid" in refusal.stderr
    stranger.terminate()
    stranger.wait()
    (lab.folder / "master").rename(lab.folder / "stranger")

    lab.database = database
    lab.run("restore", "backup", *place, program="traygrid-master")
    start_grid(lab)
    finish_and_fetch_all(lab)
    lab.run("backup", "backup", *place, program="traygrid-master")


def test_a_released_worker_that_runs_on_through_the_upgrade_is_told_to_wait_for_a_release(lab, request):
    unpack(lab, "sqlite", request)
    with closing(sqlite3.connect(lab.folder / "backup/backup.db")) as database:
        [session] = database.execute("SELECT session FROM workers WHERE name = 'w'").fetchone()
    lab.start_master()
    worker = Api(lab, json.loads((lab.folder / "w/worker.json").read_text())["access"]["token"])
    reply = worker.post("worker/sync", {"session": session, "sequence": 10**6})
    assert (reply.status, "publish a release" in reply.json["detail"]) == (503, True)
