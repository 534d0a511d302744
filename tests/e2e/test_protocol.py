import base64

import pytest
from api import ScriptedWorker
from lab import wait_until


def done(attempt, text="out", **more):
    part = {"size": len(text), "data": base64.b64encode(text.encode()).decode()}
    return {
        "attempt": attempt,
        "outcome": "done",
        "exit_code": 0,
        "products": {"stdout_parts": [part], **more},
    }


def attempts(reply):
    return [lease["attempt"] for lease in reply.get("leases", [])]


def verdicts(reply):
    return [receipt["verdict"] for receipt in reply["receipts"]]


def test_a_lost_reply_is_made_up_for_by_the_same_leases(lab):
    lab.start_master()
    worker = ScriptedWorker(lab, "w", cpus=2)
    job = lab.submit("--array", "1-5", "--", "true")
    first, repeat = worker.sync(), worker.sync()
    assert [lease["index"] for lease in first["leases"]] == [1, 2]
    assert repeat == first
    assert [pack["attempts"] for pack in lab.ask("packs", job)] == [1, 1, 0, 0, 0]


def test_a_result_counts_once_and_only_from_its_own_worker(lab):
    lab.start_master()
    owner, other = ScriptedWorker(lab, "owner"), ScriptedWorker(lab, "other")
    job = lab.submit("--", "true")
    [attempt] = attempts(owner.sync())
    assert verdicts(other.sync([done(attempt, "forged")])) == ["not-yours"]
    assert verdicts(owner.sync([done(attempt, "first")])) == ["accepted"]
    assert verdicts(owner.sync([done(attempt, "again")])) == ["closed"]
    assert lab.run("logs", job, 1).stdout == "first"


def test_the_first_result_of_a_reissued_pack_wins_and_the_other_copy_is_stopped(lab):
    lab.start_master("--lease-timeout", "1s")
    slow = ScriptedWorker(lab, "slow")
    job = lab.submit("--", "true")
    [lapsed] = attempts(slow.sync())
    heir = ScriptedWorker(lab, "heir")
    [second] = wait_until(lambda: attempts(heir.sync()), "the pack to be reissued")
    assert verdicts(slow.sync([done(lapsed, "slow")])) == ["accepted"]
    assert heir.sync(running=[second])["stop"] == [second]
    assert lab.ask("show", job)["packs"]["done"] == 1


@pytest.mark.parametrize(
    "file",
    [
        {"name": "../escape"},
        {"name": "/etc/x"},
        {"name": "a\u001b[2J"},
        {"name": "x", "path": "/etc/passwd"},
    ],
)
def test_a_result_with_a_bad_file_fails_its_pack(lab, file):
    lab.start_master()
    worker = ScriptedWorker(lab, "w")
    job = lab.submit("--retries", 0, "--", "true")
    worker.sync([done(*attempts(worker.sync()), files=[file])])
    [pack] = lab.ask("packs", job)
    assert pack["state"] == "failed"
    assert "result is invalid" in pack["error"]
