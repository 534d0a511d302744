"""Idle machines run finished packs again, and one that computes wrongly is found out."""

import base64
import io
import json

import numpy as np
import pytest
from lab import wait_until
from proxies import Gateway, GatewayHandler

JOB = ["rmsf", "a.xyz", "--no-fit"]


class FaultyMemory(GatewayHandler):
    """Stands in for a machine that computes wrongly: it spoils the results of the worker named 'bad'."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/worker/hello") and json.loads(body)["profile"]["name"] == "bad":
            self.server.culprit = self.headers["Authorization"]
        if self.path.endswith("/worker/sync") and self.headers["Authorization"] == self.server.culprit:
            body = json.dumps(json.loads(body, object_hook=spoil)).encode()
            self.headers.replace_header("Content-Length", str(len(body)))
        connection, self.rfile = self.rfile, io.BytesIO(body)
        super().do_POST()
        self.rfile = connection


def spoil(record):
    """Flips a high bit in the last number of a file's part."""
    if record.get("data") and "size" in record:
        data = bytearray(base64.b64decode(record["data"]))
        data[-2] ^= 0x08
        record["data"] = base64.b64encode(data).decode()
    return record


@pytest.fixture
def pool(lab):
    frames = np.random.default_rng(1).uniform(0, 9, (6, 12, 3))
    text = ("12\n\n" + "".join(f"C {x} {y} {z}\n" for x, y, z in frame) for frame in frames.tolist())
    (lab.folder / "a.xyz").write_text("".join(text))
    with Gateway(lab) as gateway:
        gateway.RequestHandlerClass, gateway.culprit = FaultyMemory, None
        lab.master_options += ["--url", f"http://{gateway.address}"]
        yield lab


def start_machine(lab, name, backend="serial"):
    return lab.start_worker(name, "--cpus", 1, "--backends", backend, "--machine", name)


def workers(lab):
    return {worker["name"]: worker for worker in lab.ask("workers")}


def test_a_machine_that_spoils_results_is_benched_and_its_job_is_marked(pool):
    master = pool.start_master()
    start_machine(pool, "bad")
    start_machine(pool, "second", "openmp")
    pool.run("worker", "drain", "second")
    job = pool.ask("run", *JOB, "--out", "first")["id"]
    pool.run("worker", "enable", "second")

    wait_until(lambda: workers(pool)["second"]["reason"], "the two to disagree")
    assert "no third machine" in pool.run("workers").stdout
    assert "no third machine" in pool.run("show", job).stdout
    assert "benched" not in {worker["state"] for worker in workers(pool).values()}

    start_machine(pool, "third")
    wait_until(lambda: workers(pool)["bad"]["state"] == "benched", "the third to decide")
    master.terminate()
    master.wait()
    pool.start_master()
    wait_until(lambda: workers(pool)["bad"]["state"] == "benched", "it to come back")
    assert "second and third agree on another" in pool.run("workers").stdout
    assert "bench" in {entry["action"] for entry in pool.ask("audit")}
    pool.run("fetch", job, "--out", "first")
    warnings = json.loads((pool.folder / "first/job.json").read_text())["warnings"]
    assert [text for text in warnings if "bad" in text] == [
        "the worker bad computed a part of this job, and has since been shown to give wrong results: "
        "run the job again"
    ]

    later = pool.ask("run", *JOB, "--out", "later")["id"]
    assert "bad" not in {pack["worker"] for pack in pool.ask("packs", later)}
    pool.run("worker", "enable", "bad")
    assert workers(pool)["bad"]["state"] == "ready"
