"""A grid in PostgreSQL: the store's own tests, takeovers, outages, and the way there and back."""

import http.client
import json
import os
import shutil
import signal
import subprocess
from contextlib import closing, suppress

import pytest
import traygrid
from api import Api, ScriptedWorker, command, inline
from gate import Gate
from lab import BIN, SLOWDOWN, free_port, wait_until
from postgres import psql
from postgres_relay import Relay
from test_chaos import run_under_blows

TAKEOVER_S = 15


@pytest.fixture
def lab(lab, postgres):
    lab.database = postgres.new_database()
    yield lab
    assert all(postgres.password not in log.read_text() for log in lab.folder.glob("*.log"))


class Pair:
    """The lab's master and a second one, with a data folder of its own."""

    def __init__(self, lab):
        self.lab = lab
        self.ports = {"master": lab.port, "second": free_port()}
        self.urls = [word for port in self.ports.values() for word in ("--url", f"https://127.0.0.1:{port}")]

    def start(self, name, *options):
        place = ["--data", name, "--listen", f"127.0.0.1:{self.ports[name]}", *self.urls]
        blobs = self.lab.master_options or ["--blobs", self.lab.folder / "master/blobs"]
        shared = ["--database", self.lab.database, *blobs]
        return self.lab.start(name, "traygrid-master", *place, *shared, *options)

    def health(self, name):
        master = http.client.HTTPConnection("127.0.0.1", self.ports[name], timeout=1)
        with suppress(OSError, http.client.HTTPException), closing(master):
            master.request("GET", "/healthz")
            reply = master.getresponse()
            return "serving" if reply.status == 200 else json.load(reply)["title"]
        return None

    def await_standby(self, name):
        wait_until(lambda: self.health(name) == "Standing by", f"{name} to stand by")
        wait_until(lambda: "standing by for the master of" in self.lab.log(name), f"{name} to say so")

    def await_takeover(self, name):
        wait_until(lambda: self.health(name) == "serving", f"{name} to take over", TAKEOVER_S)


def run_master(lab, *words, status):
    done = lab.run(*words, program="traygrid-master", status=status)
    return done.stdout + done.stderr


def stop(master):
    master.terminate()
    assert master.wait() == 0


@pytest.mark.parametrize("program", ["test-store", "test-simulation"])
def test_the_stores_own_tests_pass(postgres, program):
    settings = {"TRAYGRID_TEST_DATABASE": postgres.new_database(), "TRAYGRID_SEEDS": "4"}
    done = subprocess.run([BIN / program], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0 and "| 0 skipped" in done.stdout, done.stdout


def test_every_output_is_right_after_kills(lab):
    run_under_blows(lab, packs=400, kills=8)


def test_the_standby_takes_over_from_a_killed_master_and_then_from_a_frozen_one(lab):
    pair, gate = Pair(lab), Gate(lab)
    first = lab.start_master(*pair.urls)
    second = pair.start("second")
    pair.await_standby("second")
    (lab.folder / "input").write_bytes(data := os.urandom(50_000))
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial", "--tag", "held")
    early = lab.submit("--input", "input", "--", "cat", "input")
    lab.run("wait", early)
    run = lab.start(
        "run", "traygrid", "run", "--array", "1-4", "--needs", "held", "--out", "r", *gate.command
    )
    gate.await_runs(2)
    lab.start_worker("w2", "--cpus", 1, "--backends", "serial", "--tag", "free")
    script = 'echo {index} >> "$0"; sleep 0.02'
    busy = lab.submit("--array", "1-100", "--needs", "free", "--", "sh", "-c", script, lab.folder / "runs")
    wait_until(lambda: lab.ask("show", busy)["packs"]["done"] >= 10, "results to be acknowledged")

    first.kill()
    late = lab.submit("--", "true")
    pair.await_takeover("second")
    assert late == busy + 1
    lab.run("wait", busy)
    assert sorted(map(int, (lab.folder / "runs").read_text().split())) == list(range(1, 101))
    lab.run("fetch", early, "--out", "early")
    assert (lab.folder / "early/1/stdout").read_bytes() == data

    pair.start("master")
    pair.await_standby("master")
    client = traygrid.connect(lab.invite_file("admin"), progress=False)
    second.send_signal(signal.SIGSTOP)
    gate.open()
    pair.await_takeover("master")
    second.send_signal(signal.SIGCONT)
    wait_until(lambda: pair.health("second") == "Standing by", "the deposed master to stand by")
    assert client.job(late).wait().status().state == "done"
    assert run.wait(60 * SLOWDOWN) == 0
    assert sorted(gate.runs()) == [1, 2, 3, 4]
    assert [(lab.folder / f"r/{index}/stdout").read_text() for index in (1, 4)] == [
        "result 1\n",
        "result 4\n",
    ]


@pytest.mark.bucket
def test_a_standby_shares_the_blobs_through_a_bucket(lab):
    pair = Pair(lab)
    first = lab.start_master(*pair.urls)
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    lab.run("run", "--out", "a", "--", "head", "-c", 50_000, "/dev/urandom")
    alone = ["--data", "third", "--listen", "127.0.0.1:0", "--database", lab.database]
    assert lab.start("third", "traygrid-master", *alone).wait() == 2
    assert "add --blobs s3://" in lab.log("third")
    pair.start("second")
    pair.await_standby("second")
    stop(first)
    lab.run("fetch", 1, "--out", "b")
    assert (lab.folder / "b/1/stdout").read_bytes() == (lab.folder / "a/1/stdout").read_bytes()


def test_the_page_leads_to_the_master_that_has_taken_over(lab, visitor):
    pair = Pair(lab)
    first = lab.start_master(*pair.urls)
    pair.start("second")
    pair.await_standby("second")
    visitor.log_in()
    visitor.expected_errors = "Failed to load resource|Failed to fetch"
    first.kill()
    pair.await_takeover("second")
    second = f"127.0.0.1:{pair.ports['second']}"
    visitor.button(f"Try {second}").click()
    visitor.page.wait_for_url(f"https://{second}/**")
    visitor.button("Log out").wait_for()


def test_an_unanswered_commit_counts_once_and_a_master_that_is_cut_off_steps_down(lab, postgres):
    pair, direct = Pair(lab), lab.database
    with Relay(postgres) as relay:
        lab.database = relay.route(direct)
        lab.start_master(*pair.urls)
        lab.database = direct
        pair.start("second")
        admin, worker = Api.as_role(lab, "admin"), ScriptedWorker(lab, "one", cpus=2)

        relay.doomed = b"in doubt"
        job, key = command(array="1-2", name="in doubt"), {"Idempotency-Key": "once"}
        assert "may have been stored" in admin.post("jobs", job, headers=key).json["detail"]
        assert admin.post("jobs", job, headers=key).json["id"] == 1
        ada = Api.as_role(lab, "user")
        relay.doomed = b"revoke"
        assert admin.call("DELETE", f"tokens/{lab.ask('tokens')[-1]['id']}").status == 503
        assert ada.get("jobs").status == 401

        first, second = worker.sync()["leases"]
        result = {
            "attempt": first["attempt"],
            "outcome": "done",
            "products": {"stdout_parts": [inline("kept")]},
        }
        assert worker.sync([result], running=[second["attempt"]])["receipts"]
        pair.await_standby("second")
        relay.is_open.clear()
        pair.await_takeover("second")
        wait_until(lambda: pair.health("master") == "Standing by", "the master to step down")
        relay.is_open.set()
        pair.await_standby("master")
        assert lab.run("logs", 1, first["index"]).stdout == "kept"
        assert len(lab.ask("jobs")) == 1


def test_an_outage_longer_than_a_lease_costs_no_attempt(lab, postgres):
    gate = Gate(lab)
    lab.start_master("--lease-timeout", "5s")
    for name in ("w1", "w2"):
        lab.start_worker(name, "--cpus", 1, "--backends", "serial")
    job = lab.submit("--array", "1-3", "--retries", 0, "--no-duplicates", *gate.command)
    gate.await_runs(2)
    waiting = lab.start("wait", "traygrid", "wait", job)
    postgres.crash()
    try:
        assert Api.as_role(lab, "admin").post("jobs", command()).status == 503
        gate.open()
        wait_until(lambda: "standing by" in lab.log("master"), "the master to step down")
    finally:
        postgres.start()
    assert waiting.wait(60 * SLOWDOWN) == 0
    assert sorted(gate.runs()) == [1, 2, 3]
    assert [pack["attempts"] for pack in lab.ask("packs", job)] == [1, 1, 1]


@pytest.mark.disk
def test_a_grid_moves_over_whole_and_its_backup_restores(lab, postgres):
    database, lab.database = lab.database, None
    move = ["move", "--data", "master", "--database", database]
    master, gate = lab.start_master(), Gate(lab)
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    lab.run("run", "--name", "née", "--array", "1-3", "--out", "a", "--", "head", "-c", 9000, "/dev/urandom")
    lab.run("run", "--retries", 0, "--out", "f", "--", "false", status=1)
    running = lab.submit(*gate.command)
    gate.await_runs(1)
    lab.run("delete", deleted := lab.submit("--needs", "nothing", "--", "true"))
    admin = Api.as_role(lab, "admin")
    routes = ["jobs/1", "jobs/1/packs?details=true", "jobs/2/failures", "jobs?search=N%C3%A9"]
    admin.post("invites", {"name": "ada"})
    admin.post("users/ada", {"weight": 0.3, "max_gpus": 2, "sign_on": "lovelace"})
    routes.append("tokens?after=3")  # The admin's own changes with each use.
    before = [admin.get(route).json for route in routes]

    assert "another master is using" in run_master(lab, *move, status=3)
    stop(master)
    psql(occupied := postgres.new_database(), "CREATE TABLE theirs ()")
    assert "not empty" in run_master(lab, *move[:-1], occupied, status=2)
    assert "traygrid-master move" in run_master(lab, *move[1:], "--listen", "127.0.0.1:0", status=2)
    stranger = ["--data", "new", "--database", database, "--blobs", "master/blobs"]
    assert "blobs of another grid" in run_master(lab, *stranger, status=2)
    source = (lab.folder / "master/traygrid.db").read_bytes()
    assert "verified" in run_master(lab, *move, status=0)
    assert (lab.folder / "master/traygrid.db").read_bytes() == source
    assert "out of date" in run_master(lab, "--data", "master", "--listen", "127.0.0.1:0", status=2)
    assert "moved already" in run_master(lab, *move[:-1], postgres.new_database(), status=2)

    lab.database = database
    master = lab.start_master()
    assert [admin.get(route).json for route in routes] == before
    assert lab.submit("--", "true") == deleted + 1
    run_master(lab, "backup", "safe", *move[1:], status=0)
    stop(master)
    line = (lab.folder / "master/worker.install").read_text()
    shutil.rmtree(lab.folder / "master")
    lab.database = postgres.new_database()
    elsewhere = ["--blobs", "shared"]
    run_master(lab, "restore", "safe", "--data", "master", "--database", lab.database, *elsewhere, status=0)
    (lab.folder / "master/worker.install").write_text(line)  # Or the master would issue another token for it.
    lab.start_master(*elsewhere)
    assert [admin.get(route).json for route in routes] == before
    gate.open()
    lab.run("wait", running)
    lab.run("fetch", 1, "--out", "b")
    assert (lab.folder / "b/3/stdout").read_bytes() == (lab.folder / "a/3/stdout").read_bytes()
    assert gate.runs() == [1]


@pytest.mark.disk
def test_a_master_that_would_do_harm_is_refused_and_no_password_is_shown(lab, postgres):
    master = lab.start_master()
    with open(f"/proc/{master.pid}/cmdline") as words:
        assert postgres.password not in words.read()
    nowhere = lab.database.replace(f":{postgres.port}/", f":{free_port()}/")
    blobs = lab.folder / "master/blobs"
    for complaint, *options in [
        ("is not the folder that holds this grid's blobs", "--database", lab.database),
        ("blobs of a grid in another database", "--database", postgres.new_database(), "--blobs", blobs),
        ("password authentication failed", "--database", lab.database.replace("@", "x@")),
        ("write @ as %40", "--database", lab.database.replace("grid:", "grid:x@")),
        ("Connection refused", "--database", nowhere),
        ("not expected", "--databse", lab.database),
        ("needs --database", "--blobs", blobs),
    ]:
        said = run_master(lab, "--data", complaint, "--listen", "127.0.0.1:0", *options, status=2)
        assert complaint in said.replace(str(lab.folder / complaint), "") and postgres.password not in said
    stop(master)
    assert "holds no grid" in run_master(
        lab, "--data", "master", "--database", postgres.new_database(), status=2
    )
