"""The files that a command's pack begins with and brings back, and what it can do to its runner."""

import shutil
import time

import pytest
from api import Api, command
from lab import wait_until


@pytest.fixture
def admin(grid):
    return Api.as_role(grid, "admin")


def finished_pack(grid, admin, script, **spec):
    job = admin.submit(command("sh", "-c", script, retries=0, **spec))
    grid.run("wait", job, status=None)
    return admin.get(f"jobs/{job}/packs/1").json | {"printed": grid.run("logs", job, 1).stdout}


def test_times_travel_to_a_pack_and_back(grid, admin):
    inputs = [
        {"name": "a", "modified_us": 1_600_000_000_000_002},
        {"name": "b", "modified_us": 1_500_000_000_000_001},
    ]
    script = "stat -c %.6Y a b; touch -d @1400000000.000003 c"
    pack = finished_pack(grid, admin, script, inputs=inputs, collect=["c"])
    assert pack["printed"] == "1600000000.000002\n1500000000.000001\n"
    assert pack["products"]["files"][0]["modified_us"] == 1_400_000_000_000_003


def test_inputs_of_unknown_age_are_equally_old(grid, admin):
    inputs = [{"name": f"{number}/file"} for number in range(500)]
    assert finished_pack(grid, admin, "stat -c %.9Y */file | uniq | wc -l", inputs=inputs)["printed"] == "1\n"


def test_inputs_from_a_clock_that_is_ahead_keep_their_order_and_look_older_than_new_files(grid, admin):
    ahead_us = int(time.time() + 3600) * 10**6
    inputs = [{"name": "a", "modified_us": ahead_us + 10**6}, {"name": "b", "modified_us": ahead_us}]
    assert finished_pack(grid, admin, "touch c; ls -t", inputs=inputs)["printed"] == "c\na\nb\n"


def test_empty_folders_are_collected_and_optional_patterns_need_not_match(grid, admin):
    script = "mkdir -p empty full/hollow; touch full/file extra"
    pack = finished_pack(
        grid, admin, script, collect=["empty", "full"], collect_optional=["extra", "absent*"]
    )
    assert pack["state"] == "done"
    assert [file["name"] for file in pack["products"]["files"]] == [
        "empty/",
        "extra",
        "full/file",
        "full/hollow/",
    ]
    outside = admin.post("jobs", command(collect_optional=["../x"]))
    assert (outside.status, outside.json["field"]) == (400, "collect_optional")


# The names alone stay within the limit, but in JSON each quote takes two bytes.
LONG_LIST = """
import os, sys, time
folder = "out/" + ('"' * 250 + "/") * 8
os.makedirs(folder)
os.chdir(folder)
for number in range(8400):
    open(str(number), "w").close()
print("made", flush=True)
time.sleep(int(sys.argv[1]))
"""


@pytest.mark.parametrize(
    ("options", "seconds"),
    [(["--collect", "out"], 0), (["--checkpoint", "out", "--checkpoint-every", "1s"], 60)],
)
def test_a_list_of_files_that_is_too_long_fails_its_pack_and_not_the_worker(grid, options, seconds):
    job = grid.submit("--retries", 0, *options, "--", "python3", "-c", LONG_LIST, seconds)
    assert "the list of its files is longer than the limit" in grid.run("wait", job, status=1).stderr
    grid.run("run", "--retries", 0, "--out", "r", "--", "true")


@pytest.mark.parametrize(
    ("signal", "reason"),
    [("KILL", "runner was killed"), ("TERM", "runner was ended by a signal"), ("STOP", "runner was stopped")],
)
def test_a_pack_that_signals_its_runner_fails_and_the_next_runs(grid, signal, reason):
    script = f"[ {{index}} = 2 ] || {{ kill -{signal} $PPID; sleep 60; }}"
    job = grid.submit("--array", "1-2", "--cpus", 2, "--retries", 0, "--", "sh", "-c", script)
    assert reason in grid.run("wait", job, status=1).stderr
    assert [pack["state"] for pack in grid.ask("packs", job)] == ["failed", "done"]


def test_a_pack_may_close_its_descriptors_and_remove_its_folders(grid):
    script = 'echo before; exec <&- >&- 2>&-; rm -r "$HOME" "$TMPDIR" "$PWD"'
    grid.run("run", "--array", "1-3", "--cpus", 2, "--retries", 0, "--out", "r", "--", "sh", "-c", script)
    assert (grid.folder / "r/3/stdout").read_text() == "before\n"


@pytest.mark.sandbox("on")
def test_a_waiting_runner_whose_folder_was_removed_is_replaced(grid):
    grid.run("run", "--out", "r", "--", "true")
    wait_until(lambda: len(list(grid.folder.glob("w1/scratch/*/tmp/dev/shm"))) == 2, "the spare runner")
    shutil.rmtree(grid.folder / "w1/scratch")
    grid.run("run", "--retries", 0, "--out", "s", "--", "touch", "file")


def test_local_sockets_work_in_a_local_run_under_a_long_tmpdir(lab):
    (lab.folder / ("long" * 30)).mkdir()
    lab.env["TMPDIR"] = str(lab.folder / ("long" * 30))
    script = "import multiprocessing; print(multiprocessing.Manager().list([1]))"
    lab.run("run", "--retries", 0, "--out", "r", "--", "python3", "-c", script)
    assert (lab.folder / "r/1/stdout").read_text() == "[1]\n"
