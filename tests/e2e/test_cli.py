import os

import pytest
from gate import Gate

COMMANDS = [
    "login",
    "submit",
    "run",
    "wait",
    "show",
    "packs",
    "logs",
    "fetch",
    "cancel",
    "jobs",
    "workers",
    "apps",
    "invite",
    "delete",
    "storage",
    "tokens",
    "revoke",
    "audit",
]


def test_each_command_has_help_with_examples(lab):
    for words in [*([command] for command in COMMANDS), ["run", "fbp"]]:
        assert "Examples:" in lab.run(*words, "--help").stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "name an app"),
        (["./sim.sh"], "goes after --"),
        (["--array", "9-1", "--", "true"], "runs backwards"),
        (["--array", "1-999999999999", "--", "true"], "the limit is"),
        (["--input", "absent", "--", "true"], "absent: there is no such file"),
        (["--array", "1-2", "--input", "in{index}", "--", "true"], "pack 1: --input in1"),
        (["--table", "absent.csv", "--", "true"], "absent.csv"),
        (["--collect", "../x", "--", "true"], "within the pack's working folder"),
        (["--env", "X", "--", "true"], "NAME=VALUE"),
        (["--memory", "lots", "--", "true"], "not a size"),
        (["--timeout", "soon", "--", "true"], "not a time"),
        (["--cpus", "0", "--", "true"], "cpus must be"),
        (["--needs", "laser", "--", "true"], "the tag 'laser'"),
        (["fbp", "absent.h5"], "absent.h5"),
        (["fbp", "scan.h5", "--center", "left"], "must be a number"),
        (["fbp", "scan.h5", "--array", "1-2"], "for commands"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(lab, words, complaint):
    assert complaint in lab.run("run", "--out", "r", *words, status=2).stderr


def test_a_master_that_is_away_exits_with_3(lab):
    assert "not logged in" in lab.run("jobs", status=3).stderr
    master = lab.start_master()
    master.terminate()
    assert master.wait(20) == 0
    assert "cannot reach" in lab.run("jobs", status=3).stderr


def test_a_login_is_remembered_privately(grid):
    invite = grid.run("invite", "--role", "user", "--name", "ada").stdout
    del grid.env["TRAYGRID_INVITE"]
    (grid.folder / "from mail.txt").write_text(f"\ufeff {invite.strip()}\r\n")
    assert "as ada" in grid.run("login", "from mail.txt").stderr
    assert (grid.folder / "config/traygrid/login.json").stat().st_mode & 0o777 == 0o600
    assert grid.ask("show", grid.submit("--", "true"))["owner"] == "ada"
    grid.run("logout")
    grid.run("jobs", status=3)


def test_listings_follow_a_job_from_running_to_cancelled(grid):
    gate = Gate(grid)
    job = grid.submit("--array", "1-3", "--name", "sweep", *gate.command)
    gate.await_runs(2)
    shown = grid.ask("show", job)
    assert (shown["id"], shown["name"], shown["state"], shown["priority"]) == (job, "sweep", "running", 0)
    assert shown["packs"] == {"total": 3, "waiting": 1, "running": 2, "done": 0, "failed": 0, "cancelled": 0}
    assert [
        (p["round"], p["index"], p["state"], p["attempts"], p["worker"], p["exit_code"])
        for p in grid.ask("packs", job)
    ] == [
        (1, 1, "running", 1, "w1", None),
        (1, 2, "running", 1, "w1", None),
        (1, 3, "waiting", 0, None, None),
    ]
    assert "computing" in grid.run("workers").stdout
    assert "sweep" in grid.run("jobs").stdout

    grid.run("cancel", job)
    grid.run("wait", job, status=1)
    assert {pack["state"] for pack in grid.ask("packs", job)} == {"cancelled"}
    grid.run("show", 99, status=2)


def test_a_long_list_comes_whole(lab):
    lab.start_master()
    job = lab.submit("--array", "1-25000", "--", "true")
    assert [pack["index"] for pack in lab.ask("packs", job)] == list(range(1, 25001))


def test_a_worker_reports_its_hardware_and_why_a_path_is_missing(lab):
    lab.start_master()
    (lab.folder / "worker.toml").write_text('tag = ["fast", "attic"]\n')
    lab.start_worker("box", "--config", "worker.toml")
    [worker] = lab.ask("workers")
    assert (worker["name"], worker["state"], worker["tags"]) == ("box", "ready", ["fast", "attic"])
    assert 1 <= worker["cpus"] <= len(os.sched_getaffinity(0))
    assert worker["memory_bytes"] > 1 << 28
    assert worker["vector_instructions"]
    assert {"openmp", "serial"} <= set(worker["backends"])
    for backend in {"cuda", "opencl"} - set(worker["backends"]):
        assert all(path["problem"] for path in worker["paths"] if path["backend"] == backend)
    assert [app["name"] for app in lab.ask("apps")] == ["command", "fbp"]


def test_submit_warns_when_no_worker_can_run_the_job(grid):
    assert "64 cores" in grid.run("submit", "--cpus", 64, "--", "true").stderr
    assert "64 cores" in grid.run("why", 1).stdout
