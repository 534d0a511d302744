import os

import pytest
from api import Api, ScriptedWorker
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
    "users",
    "user",
    "revoke",
    "audit",
    "open",
    "pause",
    "resume",
    "priority",
    "retry",
    "worker",
]


def test_each_command_has_help_with_examples(lab):
    for words in [*([command] for command in COMMANDS), ["run", "fbp"], ["worker", "reserve"]]:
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
        (["--replicas", "0", "--", "true"], "replicas must be"),
        (["--max-failures", "-1", "--", "true"], "max_failures must be"),
        (["--needs", "laser", "--", "true"], "the tag 'laser'"),
        (["fbp", "absent.h5"], "absent.h5"),
        (["fbp", "scan.h5", "--energy", "high"], "must be a number"),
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
    (lab.folder / "worker.toml").write_text('\ufeffcache_size = "1G"\r\ntag = ["fast", "attic"]\r\n')
    lab.start_worker("box", "--config", "worker.toml")
    [worker] = lab.ask("workers")
    assert (worker["name"], worker["state"], worker["tags"]) == ("box", "ready", ["fast", "attic"])
    assert 1 <= worker["cpus"] <= len(os.sched_getaffinity(0))
    assert worker["memory_bytes"] > 1 << 28
    assert worker["vector_instructions"]
    assert {"openmp", "serial"} <= set(worker["backends"])
    for backend in {"cuda", "opencl"} - set(worker["backends"]):
        assert all(path["problem"] for path in worker["paths"] if path["backend"] == backend)
    cryoem = "abinitio align class2d class3d postprocess reconstruct refine select simulate solve"
    others = (
        "command contacts density dipole fbp ions ligands mlem orbital potential rdf render rmsf sasa surface"
    )
    assert {app["name"] for app in lab.ask("apps")} == {*cryoem.split(), *others.split()}


def test_submit_warns_when_no_worker_can_run_the_job(grid):
    assert "64 cores" in grid.run("submit", "--cpus", 64, "--", "true").stderr
    assert "64 cores" in grid.run("why", 1).stdout


def trail(lab):
    """What people have done, oldest first."""
    entries = [entry for entry in reversed(lab.ask("audit")) if entry["actor"] != "(master)"]
    return ["{actor} {action} {subject} {detail}".format(**entry).strip() for entry in entries]


def test_a_user_steers_their_job_and_leaves_a_trail(lab):
    lab.start_master()
    lab.env["TRAYGRID_INVITE"] = lab.run("invite", "--name", "ada").stdout
    worker = ScriptedWorker(lab, "w")
    job = lab.submit("--name", "sweep", "--retries", 0, "--", "false")
    assert lab.ask("pause", job)["state"] == "paused"
    assert lab.ask("resume", job)["state"] == "waiting"
    assert lab.ask("priority", job, -3)["priority"] == -3
    assert "only admins" in lab.run("priority", job, 1, status=3).stderr
    lab.run("priority", job, -2_000_000, status=2)
    worker.sync([{"attempt": worker.sync()["leases"][0]["attempt"], "outcome": "failed"}])
    assert "has already ended" in lab.run("pause", job).stderr
    assert lab.ask("retry", job)["packs"]["failed"] == 0
    lab.run("cancel", job)
    assert "was cancelled" in lab.run("retry", job, status=3).stderr
    lab.run("delete", job)

    lab.env["TRAYGRID_INVITE"] = str(lab.invite_file("admin"))
    assert trail(lab)[1:] == [
        "worker join worker 1",
        "ada submit job 1 sweep",
        "ada pause job 1",
        "ada resume job 1",
        "ada priority job 1 from 0 to -3",
        "ada retry job 1",
        "ada cancel job 1",
        "ada delete job 1 sweep",
    ]


def test_an_admin_steers_a_worker_and_leaves_a_trail(lab):
    lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    gate = Gate(lab)
    job = lab.submit("--name", "gated", *gate.command)
    gate.await_runs(1)
    assert lab.ask("worker", "drain", "w1")["state"] == "draining"
    assert lab.ask("worker", "disable", 1)["state"] == "paused"
    assert lab.ask("worker", "enable", "w1")["state"] in ("ready", "computing")
    lab.run("worker", "reserve", "w1", job)
    assert f"reserved for job {job}" in lab.run("workers").stdout
    assert lab.ask("worker", "release", "w1")["reserved_for"] is None
    lab.run("worker", "reserve", "w1", 99, status=2)
    lab.run("worker", "drain", "w2", status=2)
    assert trail(lab) == [
        "worker join worker 1",
        "admin submit job 1 gated",
        "admin drain worker 1 w1",
        "admin disable worker 1 w1",
        "admin enable worker 1 w1",
        "admin reserve worker 1 w1 for job 1",
        "admin release worker 1 w1",
    ]


def test_a_revoked_worker_is_shut_out_and_its_packs_wait_again(lab):
    lab.start_master()
    worker = lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    lab.run("worker", "revoke", "w1")
    assert worker.wait(30) == 3
    assert (lab.ask("workers"), lab.ask("show", job)["packs"]["waiting"]) == ([], 1)
    assert trail(lab)[2:] == ["admin revoke worker 1 w1"]


def test_revoking_a_worker_revokes_its_clones_and_theirs(lab):
    lab.start_master()
    original, bystander = ScriptedWorker(lab, "original"), ScriptedWorker(lab, "bystander")
    clone = ScriptedWorker(lab, "clone", sponsor=original.api)
    unheard = Api(lab, "u" * 40)
    assert clone.api.post("worker/join", {"credential": unheard.token}).status == 200
    lab.run("worker", "revoke", "original")
    assert [worker["id"] for worker in lab.ask("workers")] == [bystander.id]
    for api in (original.api, clone.api, unheard):
        assert api.post("worker/join", {"credential": "n" * 40}).status == 401
    assert trail(lab)[3:] == [
        "worker join worker 4 a clone of worker 3",
        "admin revoke worker 4 a clone of worker 1",
        "admin revoke worker 3 a clone of worker 1",
        "admin revoke worker 1 original",
    ]


def test_nobody_can_pass_for_the_master_in_the_trail(lab):
    lab.start_master()
    assert "choose another" in lab.run("invite", "--name", "(master)", status=2).stderr


def test_an_owner_cannot_undo_what_an_admin_decided(lab):
    master = lab.start_master()
    ada = Api.as_role(lab, "user")
    job = ada.post("jobs", {"app": "command", "params": {"argv": ["true"]}}).json["id"]
    lab.run("pause", job)
    lab.run("priority", job, -5)
    master.kill()
    master.wait()
    lab.start_master()
    assert ada.post(f"jobs/{job}/pause").status == 200
    refusal = ada.post(f"jobs/{job}/resume")
    assert (refusal.status, "only an admin can resume" in refusal.json["detail"]) == (403, True)
    assert [ada.post(f"jobs/{job}/priority", {"priority": n}).status for n in (0, -9, -5)] == [403, 200, 200]
    assert lab.ask("show", job)["state"] == "paused"

    lab.run("resume", job)
    assert [ada.post(f"jobs/{job}/{order}").json["state"] for order in ("pause", "resume")] == [
        "paused",
        "waiting",
    ]


def test_the_scheduling_options_reach_the_master(lab):
    lab.start_master()
    worker = ScriptedWorker(lab, "w")
    first = lab.submit("--", "true")
    lab.submit("--after", first, "--replicas", 2, "--max-failures", 5, "--no-duplicates", "--", "true")
    other = ScriptedWorker(lab, "other")
    worker.sync([{"attempt": worker.sync()["leases"][0]["attempt"], "outcome": "done"}])
    [brief] = other.sync()["jobs"]
    assert [brief[field] for field in ("after", "replicas", "max_failures", "duplicates")] == [
        [first],
        2,
        5,
        False,
    ]
