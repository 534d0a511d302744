"""No reply of the master ends or wedges a worker, but its revocation."""

import io
import json

import pytest
from gate import Gate
from lab import wait_until
from proxies import Gateway, GatewayHandler
from test_networks import ONE_SLOT, start_behind


class Meddler(Gateway):
    """Answers in the master's place whenever `answer(path, body)` returns a status and a body."""

    def __init__(self, lab):
        super().__init__(lab)
        self.RequestHandlerClass = MeddlerHandler
        self.answer = lambda path, body: None


class MeddlerHandler(GatewayHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if answer := self.server.answer(self.path, body):
            self.server.refused.append(self.path)
            self.pass_on(*answer)
            return
        stream, self.rfile = self.rfile, io.BytesIO(body)
        try:
            self.do_GET()
        finally:
            self.rfile = stream

    do_PUT = do_POST


def problem(status):
    return status, json.dumps({"title": "No", "status": status, "detail": "it will not do"}).encode()


@pytest.fixture
def meddler(lab):
    with Meddler(lab) as meddler:
        yield meddler


@pytest.mark.parametrize(
    ("status", "route", "mark", "options"),
    [
        pytest.param(413, "/sync", b"unwanted", ["--collect", "unwanted"], id="a result"),
        pytest.param(400, "/blobs/", b"\n9999\n", ["--collect", "unwanted"], id="a blob"),
        pytest.param(
            413,
            "/checkpoint",
            b"unwanted",
            ["--checkpoint", "unwanted", "--checkpoint-every", "0.2s"],
            id="a checkpoint",
        ),
    ],
)
@pytest.mark.disk
def test_what_the_master_refuses_fails_its_pack_with_the_reason(lab, meddler, status, route, mark, options):
    worker = start_behind(lab, meddler)
    meddler.answer = lambda path, body: route in path and mark in body and problem(status)
    script = "seq 10000 > unwanted" + ("; sleep 600" if "--checkpoint" in options else "")
    refused = lab.submit("--retries", 0, *options, "--", "sh", "-c", script)
    wait_until(lambda: lab.ask("show", refused)["state"] == "failed" or worker.poll(), "the failure")
    assert "it will not do" in lab.ask("packs", refused)[0]["error"]
    lab.run("run", "--out", "r", "--", "true")


def test_a_refused_result_that_outlives_its_worker_does_not_end_the_next(lab, meddler):
    worker = start_behind(lab, meddler)
    meddler.answer = lambda path, body: b"unwanted" in body and problem(503)
    refused = lab.submit("--retries", 0, "--collect", "unwanted", "--", "touch", "unwanted")
    wait_until(lambda: any(each.stat().st_size for each in lab.folder.glob("w1/outbox/*.json")), "the result")
    worker.kill()
    worker.wait()
    meddler.answer = lambda path, body: b"unwanted" in body and problem(413)
    worker = lab.start_worker("w1", *ONE_SLOT)
    wait_until(lambda: lab.ask("show", refused)["state"] == "failed" or worker.poll(), "the failure")
    assert worker.poll() is None


def test_a_worker_outlasts_any_replies_and_keeps_its_result(lab, meddler):
    def endure(answer):
        before = len(meddler.refused)
        meddler.answer = lambda path, body: answer
        wait_until(lambda: len(meddler.refused) > before or worker.poll(), "a request")

    worker = start_behind(lab, meddler)
    gate = Gate(lab)
    job = lab.submit("--retries", 0, *gate.command)
    gate.await_runs(1)
    answers = [problem(400), problem(404), (200, b"<html>"), (200, b"{}"), problem(403)]
    meddler.answer = lambda path, body: answers[0]
    gate.open()
    for answer in answers:
        endure(answer)
    worker.terminate()
    assert worker.wait(20) == 0

    words = ["--data", "w1", "--join", lab.invite_file("worker"), "--updates", "off", "--when", "always"]
    meddler.answer = lambda path, body: answers[0]
    worker = lab.start("w1", "traygrid-worker", *words, *ONE_SLOT)
    for answer in [problem(400), problem(400), problem(404), (200, b"<html>"), (200, b"{}")]:
        endure(answer)
    meddler.answer = lambda path, body: None
    assert worker.poll() is None
    lab.run("wait", job)
    assert gate.runs() == [1]


@pytest.mark.disk
def test_results_that_wait_for_room_on_the_master_hold_up_no_small_one(lab, meddler):
    start_behind(lab, meddler)
    meddler.answer = lambda path, body: len(body) > 100_000 and problem(503)
    large = lab.submit("--retries", 0, "--array", "1-6", "--", "seq", "{index}", 100_000)
    wait_until(lambda: len(set(meddler.refused)) >= 2, "the uploads to be refused")
    small = lab.submit("--retries", 0, "--", "seq", 3000)
    wait_until(lambda: lab.ask("show", small)["state"] == "done", "the small result", 20)
    meddler.answer = lambda path, body: None
    lab.run("wait", large)
    assert [pack["attempts"] for pack in lab.ask("packs", large)] == [1] * 6
