import signal
from pathlib import Path

import pytest
from api import Api
from gate import Gate
from lab import wait_until

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
JUMPS = ["+30d", "-30d"]


class WallClock:
    """The date as programs see it that are started under `faked`."""

    def __init__(self, lab):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if not library:
            pytest.skip("libfaketime is not installed")
        self.file = lab.folder / "clock"
        self.set("+0")
        self.faked = [
            "env",
            f"LD_PRELOAD={library}",
            f"FAKETIME_TIMESTAMP_FILE={self.file}",
            "FAKETIME_NO_CACHE=1",
        ]
        self.faked += ["FAKETIME_DONT_FAKE_MONOTONIC=1", "ASAN_OPTIONS=verify_asan_link_order=0"]

    def set(self, offset):
        draft = self.file.with_suffix(".new")
        draft.write_text(offset)
        draft.replace(self.file)


@pytest.fixture
def clock(lab):
    return WallClock(lab)


def job_ids(lab):
    return [job["id"] for job in lab.ask("jobs")]


@pytest.mark.parametrize("jump", JUMPS)
def test_a_jump_of_the_workers_clock_disturbs_nothing(lab, clock, jump):
    master = lab.start_master()
    lab.start_worker("w1", *ONE_SLOT, under=clock.faked)
    gate = Gate(lab)
    job = lab.submit("--retries", 0, "--timeout", "1h", *gate.command)
    gate.await_runs(1)
    master.kill()
    master.wait()
    wait_until(lambda: "packs run on" in lab.log("w1"), "the worker to start waiting")

    clock.set(jump)
    lab.start_master()
    wait_until(lambda: "back in touch" in lab.log("w1"), "the worker to return")
    gate.open()
    lab.run("wait", job)
    assert gate.runs() == [1]
    dates = [line.split()[0] for line in lab.log("w1").splitlines()]
    assert dates[0] != dates[-1], "the clock must have jumped"


@pytest.mark.parametrize("jump", JUMPS)
@pytest.mark.sqlite_only
def test_a_jump_of_the_masters_clock_ends_no_lease_and_expires_nothing(lab, clock, jump):
    lab.start_master("--keep", "7d", under=clock.faked)
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("run", "--out", "r", "--", "true")
    api = Api.as_role(lab, "admin")
    [upload] = api.post("files", b"for a job to come").json["parts"]
    gate = Gate(lab)
    running = lab.submit(*gate.command)
    gate.await_runs(1)

    clock.set(jump)
    lab.start_worker("w2", *ONE_SLOT)
    (lab.folder / "input").write_text("soon gone")
    lab.run("delete", lab.submit("--input", "input", "--cpus", 64, "--", "true"))
    wait_until(lambda: lab.ask("storage")["used_bytes"] <= upload["size"], "a turn of housekeeping")
    gate.open()
    lab.run("wait", running)
    assert (gate.runs(), job_ids(lab)) == ([1], [running, 1])
    assert api.get(f"blobs/{upload['sha256']}").status == 200
    assert len({entry["at"][:10] for entry in lab.ask("audit")}) > 1, "the clock must have jumped"


def test_leases_and_jobs_still_expire_after_the_masters_clock_went_back(lab, clock):
    lab.start_master("--keep", "2s", "--lease-timeout", "2s", under=clock.faked)
    worker = lab.start_worker("w1", *ONE_SLOT)
    lab.run("run", "--out", "r", "--", "true")
    worker.send_signal(signal.SIGSTOP)
    clock.set("-30d")
    wait_until(lambda: not job_ids(lab), "the job to expire")
    wait_until(lambda: lab.ask("workers")[0]["state"] == "offline", "the worker to be missed")


def test_a_master_that_slept_for_many_lease_terms_takes_no_pack_away(lab):
    master = lab.start_master("--lease-timeout", "3s")
    for name in ("w1", "w2"):
        lab.start_worker(name, *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    master.send_signal(signal.SIGSTOP)
    wait_until(lambda: all("packs run on" in lab.log(name) for name in ("w1", "w2")), "calls to time out")
    master.send_signal(signal.SIGCONT)
    wait_until(lambda: all("back in touch" in lab.log(name) for name in ("w1", "w2")), "calls to get through")
    gate.open()
    lab.run("wait", job)
    assert (gate.runs(), lab.ask("packs", job)[0]["attempts"]) == ([1], 1)
