"""What a pack printed comes back: whole, across checkpoints, and from attempts that failed."""

import subprocess

import pytest
import traygrid
from api import Api, ScriptedWorker, inline
from lab import BIN, wait_until
from processes import named
from stored import stored_blobs

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
OFTEN = ["--checkpoint-every", "0.2s"]


def numbers_to(last):
    return subprocess.check_output(["seq", str(last)])


@pytest.mark.sandbox("on")
def test_a_long_stdout_comes_back_whole(grid):
    grid.run("run", "--out", "r", "--", "seq", 3_000_000)
    assert (grid.folder / "r/1/stdout").read_bytes() == numbers_to(3_000_000)
    assert grid.run("logs", 1, 1).stdout.encode() == numbers_to(3_000_000)


def test_a_follower_of_a_long_stdout_gets_just_the_rest_at_the_end(grid):
    script = "seq 3000000; until [ -e $0 ]; do sleep 0.02; done; echo end"
    job = grid.submit("--", "sh", "-c", script, grid.folder / "go")
    command = [BIN / "traygrid", "logs", str(job), "1", "--follow"]
    with subprocess.Popen(command, env=grid.env, stdout=subprocess.PIPE) as follower:
        while follower.stdout.readline() != b"3000000\n":
            pass
        (grid.folder / "go").touch()
        assert follower.stdout.read() == b"end\n"


def test_a_pack_that_prints_without_end_fails_once_and_takes_little_memory(grid):
    job = grid.submit("--memory", "150M", "--", "cat", "/dev/zero")
    assert "printed more than 1 GB" in grid.run("wait", job, status=1).stderr
    pack = Api.as_role(grid, "admin").get(f"jobs/{job}/packs/1").json
    assert pack["attempts"] == 1
    assert sum(part["size"] for part in pack["products"]["stdout_parts"]) == 10**9


@pytest.mark.sandbox("on")
def test_a_pack_that_is_taken_away_keeps_what_it_printed(grid):
    script = (
        "if [ -e stdout ]; then ls -A; echo second >&2; exit; fi; "
        'trap "mkdir -p stderr; touch stdout; echo saved; exit" TERM; '
        "seq 3000000; echo first >&2; sleep 60 & wait"
    )
    job = grid.submit("--checkpoint", "std*", "--", "sh", "-c", script)
    wait_until(lambda: named("sleep", grid.processes[1]), "the pack to have printed")
    grid.run("worker", "disable", "w1")
    grid.run("worker", "enable", "w1")
    grid.run("wait", job, "--out", "r")
    assert (grid.folder / "r/1/stdout").read_bytes() == numbers_to(3_000_000) + b"saved\nstderr\nstdout\n"
    assert (grid.folder / "r/1/stderr").read_text() == "first\nsecond\n"


def test_after_a_failure_stdout_goes_on_from_the_save_and_files_keep_their_times(grid):
    script = (
        "if [ -e state ]; then stat -c %Y state; exit; fi; seq 300000; "
        "yes good | head -c 9000 > new; touch -d @1500000000 new; mv new state; "
        "until [ -e $0 ]; do sleep 0.02; done; echo undone; exit 1"
    )
    job = grid.submit("--checkpoint", "state", *OFTEN, "--", "sh", "-c", script, grid.folder / "go")
    wait_until(lambda: len(stored_blobs(grid)) == 2, "the checkpoint's blobs")
    wait_until(lambda: not list(grid.folder.glob("w1/scratch/*-checkpoint-*")), "the checkpoint")
    (grid.folder / "go").touch()
    grid.run("wait", job, "--out", "r")
    assert (grid.folder / "r/1/stdout").read_bytes() == numbers_to(300_000) + b"1500000000\n"


def test_a_checkpoint_without_streams_resumes(lab):
    lab.start_master("--lease-timeout", "1s")
    earlier = ScriptedWorker(lab, "earlier")
    job = lab.submit("--checkpoint", "*", "--", "cat", "a", "b", "c")
    attempt = earlier.sync()["leases"][0]["attempt"]
    files = [{"name": name, "parts": [inline(name)]} for name in "abc"]
    assert earlier.api.post("worker/checkpoint", {"attempt": attempt, "files": files}).json["wanted"]
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", job)
    assert lab.run("logs", job, 1).stdout == "abc"


@pytest.mark.sandbox("on")
def test_a_pack_that_is_stopped_for_memory_returns_what_it_printed(grid):
    script = (
        "seq 500000; echo allocating >&2; python3 -c 'import time; x = b\"x\" * (200 << 20); time.sleep(60)'"
    )
    job = ["run", "--memory", "100M", "--retries", 0, "--out", "r", "--", "sh", "-c", script]
    assert "ran out of memory" in grid.run(*job, status=1).stderr
    assert (grid.folder / "r/1/stdout").read_bytes() == numbers_to(500_000)
    assert (grid.folder / "r/1/stderr").read_text() == "allocating\n"


def submit_failing(lab, failures, padding=0):
    """Each attempt prints its number, and the first `failures` of them fail."""
    script = (
        f"echo >> $0; n=$(wc -l < $0); echo out $n; {{ seq {padding}; echo trouble $n; }} >&2; "
        f"[ $n -gt {failures} ] || exit $((n + 10))"
    )
    return lab.submit("--retries", failures, "--", "sh", "-c", script, lab.folder / "count")


def test_failed_attempts_can_be_read_after_a_later_one_has_succeeded(grid, capsys):
    job = submit_failing(grid, 2)
    grid.run("wait", job)
    last = grid.run("logs", job, 1)
    assert last.stdout == grid.run("logs", job, 1, "--attempt", 3).stdout == "out 3\ntrouble 3\n"
    assert "attempt 1 failed on w1: exited with status 11" in last.stderr
    assert "--attempt 2" in last.stderr
    assert grid.run("logs", job, 1, "--attempt", 1).stdout == "out 1\ntrouble 1\n"
    assert "these are kept: 1, 2" in grid.run("logs", job, 1, "--attempt", 4, status=2).stderr

    admin, stranger = Api.as_role(grid, "admin"), Api.as_role(grid, "user", "bob")
    assert admin.get(f"jobs/{job}/packs/1/stderr?attempt=2").body == b"trouble 2\n"
    assert admin.get(f"jobs/{job}/packs/1/stderr?attempt=4").status == 404
    assert stranger.get(f"jobs/{job}/packs/1/failed-attempts").status == 404

    in_python = traygrid.connect(grid.invite_file("admin")).job(job)
    assert [
        (each.number, each.worker, each.exit_code, each.stderr) for each in in_python.failed_attempts(1)
    ] == [
        (1, "w1", 11, "trouble 1\n"),
        (2, "w1", 12, "trouble 2\n"),
    ]
    in_python.logs(1, attempt=2)
    assert capsys.readouterr() == ("out 2\n", "trouble 2\n")


def test_the_last_ten_failures_are_kept_counted_and_deleted_with_their_job(grid):
    job = submit_failing(grid, 12, padding=2000)
    grid.run("wait", job)
    attempts = Api.as_role(grid, "admin").get(f"jobs/{job}/packs/1/failed-attempts").json["items"]
    assert [(each["number"], each["exit_code"]) for each in attempts] == [(n, n + 10) for n in range(3, 13)]
    assert grid.run("logs", job, 1, "--attempt", 3).stdout.endswith("2000\ntrouble 3\n")
    assert grid.ask("storage")["used_bytes"] > 11 * len(numbers_to(2000))
    grid.run("delete", job)
    wait_until(lambda: grid.ask("storage")["used_bytes"] == 0 and not stored_blobs(grid), "all to go")


def test_a_failure_outlasts_a_retry_of_its_job(grid):
    job = grid.submit("--retries", 0, "--", "cat", grid.folder / "late")
    grid.run("wait", job, status=1)
    (grid.folder / "late").touch()
    grid.run("retry", job)
    grid.run("wait", job)
    assert "No such file" in grid.run("logs", job, 1, "--attempt", 1).stdout
