"""Apps whose outputs cannot fit on the master."""

import os

import pytest
from lab import wait_until
from test_housekeeping import start_master_on_small_disk

SMALL = ["simulate", "--box", 16, "--particles", 200]  # Its images take 200 KiB.


def test_a_plan_beyond_the_quota_fails_before_any_pack_and_runs_once_there_is_room(lab):
    lab.start_master("--quota", "500K")
    (lab.folder / "ballast").write_bytes(os.urandom(400_000))
    ballast = lab.submit("--needs", "nothing", "--input", "ballast", "--", "true")
    job = lab.submit(*SMALL)
    said = lab.run("wait", job, status=1, under=["timeout", 30]).stderr
    assert "would take 200" in said and "quota of 500" in said

    lab.run("delete", ballast)
    wait_until(lambda: lab.ask("storage")["used_bytes"] < 100_000, "the room to come back")
    lab.start_worker("w", "--backends", "serial")
    lab.run("retry", job)
    lab.run("wait", job)


@pytest.mark.disk
def test_a_plan_beyond_the_disk_fails(lab):
    start_master_on_small_disk(lab)
    job = lab.submit("simulate", "--box", 32, "--particles", 25_600)
    said = lab.run("wait", job, status=1, under=["timeout", 30]).stderr
    assert "would take 100" in said and "disk has room for" in said


def test_outputs_that_go_to_a_share_need_no_quota(lab):
    lab.start_master("--quota", "100K")
    (share := lab.folder / "share").mkdir()
    lab.start_worker("w", "--backends", "serial", "--share", f"{share}:rw")
    lab.run("run", *SMALL, "--shared", share, "--out", share / "project")
    assert (share / "project/particles.star").exists()
