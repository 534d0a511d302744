"""The owner's rules and commands, with a stand-in for logind."""

import json
import os
import shutil
import signal
import socket

import pytest
from gate import Gate
from lab import wait_until
from owner import Desk
from processes import named


@pytest.fixture
def desk(lab):
    return Desk(lab)


def test_a_pause_freezes_the_pack_and_resuming_goes_on_with_it(desk):
    desk.start()
    desk.begin_pack("--name", "folding")
    assert f"Job {desk.job} for admin: folding" in desk.tell("status").stdout
    wait_until(lambda: desk.logind.held_locks() == ["sleep"], "the lock on sleep")

    assert desk.tell("pause").stdout == "Paused until resumed\n"
    desk.await_frozen()
    desk.await_state("paused", "by its owner")
    assert "desk is paused" in desk.lab.run("why", desk.job).stdout
    wait_until(lambda: not desk.logind.held_locks(), "the lock to go")
    desk.lab.run("worker", "enable", "desk")
    assert desk.listed()["state"] == "paused"

    desk.tell("resume")
    assert desk.end_pack() == 1
    assert desk.status()["contributed"]["packs"] == 1


def test_pausing_and_resuming_need_no_master(desk):
    desk.start()
    desk.begin_pack()
    desk.lab.processes[-2].kill()
    desk.tell("pause", "1s")
    desk.await_frozen()
    desk.await_frozen(False)


def test_a_reboot_keeps_the_owners_will_and_spends_no_retry(desk):
    desk.start()
    desk.begin_pack()
    desk.tell("set", "memory", "1G")
    desk.tell("pause", "tomorrow")
    desk.worker.kill()
    wait_until(lambda: "no worker is running" in desk.tell("status", status=None).stderr, "its end")
    desk.start()
    desk.await_state("paused", "00:00")
    assert desk.listed()["memory_bytes"] == 1 << 30
    desk.tell("resume")
    assert desk.end_pack() == 2


def test_new_limits_hold_without_a_restart(desk):
    desk.start()
    desk.begin_pack("--array", "1-2")
    desk.tell("set", "cpus", 2)
    desk.gate.await_runs(2)
    desk.tell("reset")
    wait_until(lambda: desk.lab.ask("show", desk.job)["packs"]["running"] == 1, "a pack to go back")
    assert desk.listed()["cpus"] == 1
    assert "--cpus: 'many' is neither" in desk.tell("set", "cpus", "many", status=2).stderr
    assert desk.end_pack() == 3


def test_a_desktop_without_a_tray_is_unknown_until_it_declares_itself_idle(desk):
    session = desk.logind.log_in("wayland")
    desk.start()
    gate = Gate(desk.lab)
    job = desk.lab.submit(*gate.command)
    desk.await_state("in-use", "unknown: somebody is logged in to a desktop where traygrid-tray does not run")
    assert "desk is in use" in desk.lab.run("why", job).stdout
    assert gate.runs() == []
    session["IdleHint"] = ("b", True)
    gate.await_runs(1)
    desk.logind.inhibited = "sleep:idle"
    desk.await_state("in-use", "screen saver")


def test_typing_over_ssh_stops_the_pack(desk):
    keyboard, terminal = os.openpty()
    os.utime(terminal, (0, 0))
    desk.logind.log_in("tty", os.ttyname(terminal).removeprefix("/dev/"), seat="")
    desk.start()
    desk.tell("set", "idle-after", "10m")
    desk.begin_pack()
    os.write(keyboard, b"ls\n")
    os.read(terminal, 10)
    desk.await_frozen()
    desk.await_state("in-use", "terminal")


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGKILL])
def test_a_sensor_that_hangs_or_dies_is_replaced_and_holds_up_nothing(desk, blow):
    desk.start()
    desk.begin_pack()
    os.kill(named("traygrid-sensor", desk.worker)[0], blow)
    assert desk.status()["state"] in ("computing", "waiting")
    wait_until(lambda: "unknown: traygrid-sensor does not answer" in desk.lab.log("desk"), "the complaint")
    assert desk.end_pack() == 1


def call(path, line):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)
        client.sendall(line + b"\n")
        return json.loads(client.makefile().readline())


def test_a_silent_or_garbled_caller_holds_up_nobody(desk, monkeypatch):
    desk.start()
    monkeypatch.chdir(desk.lab.folder)
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect("desk/agent.sock")
        silent.sendall(b"{")
        for line in (b"\xff{", b'{"verb": "dance"}', b'{"verb": "pause", "value": "soon"}'):
            assert call("desk/agent.sock", line)["refusal"]
        assert desk.status()["state"] == "waiting"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can call as another account")
def test_a_system_worker_takes_settings_from_whoever_sits_at_the_machine(desk, monkeypatch):
    guest = 65534
    run = desk.lab.folder / "run"
    run.mkdir(0o755)
    desk.place = ["--socket", run / "agent.sock"]
    desk.start(*desk.place)
    monkeypatch.chdir(run)

    def refusal(**request):
        os.seteuid(guest)
        try:
            return call("agent.sock", json.dumps(request).encode())["refusal"]
        finally:
            os.seteuid(0)

    assert not refusal(verb="pause")
    assert not refusal(verb="resume")
    desk.tell("pause")
    for verb in ("resume", "reset", "leave"):
        assert "sits at this machine" in refusal(verb=verb)
    desk.logind.log_in("x11", uid=guest)
    wait_until(lambda: not refusal(verb="set", name="hours", value="nights"), "the login to be seen")
    assert desk.status()["rules"]["hours"] == "nights"


def test_leaving_hands_the_pack_back_and_forgets_the_grid(desk):
    desk.start()
    desk.begin_pack()
    desk.tell("leave")
    assert desk.worker.wait(20) == 0
    assert not (desk.lab.folder / "desk" / "worker.json").exists()
    assert desk.lab.ask("workers") == []
    assert desk.lab.ask("show", desk.job)["packs"]["waiting"] == 1


def test_where_a_desktop_is_installed_the_worker_waits_for_idleness(desk):
    sessions = desk.lab.folder / "share" / "xsessions"
    sessions.mkdir(parents=True)
    (sessions / "any.desktop").touch()
    desk.lab.env["XDG_DATA_DIRS"] = str(sessions.parent)
    desk.lab.start("desk", "traygrid-worker", *desk.place, "--join", desk.lab.invite_file("worker"))
    wait_until(lambda: desk.tell("status", status=None).returncode == 0, "the worker")
    assert desk.status()["rules"].items() >= {"when": "idle", "idle-after": "10m", "cpus": "50%"}.items()


@pytest.mark.parametrize(("torn", "runs"), [(False, 1), (True, 2)])
def test_a_reboot_before_the_upload_ends_spends_no_retry(desk, torn, runs):
    lab = desk.lab
    master = lab.processes[-1]
    desk.start()
    gate = Gate(lab)
    gate.command[3] += "; seq 100000"
    job = lab.submit("--retries", 0, *gate.command)
    gate.await_runs(1)
    master.kill()
    gate.open()
    outbox = lab.folder / "desk" / "outbox"
    wait_until(lambda: any(each.stat().st_size for each in outbox.glob("*.json")), "the result")
    desk.worker.kill()
    if torn:
        os.truncate(next(outbox.glob("*/*")), 100)
    lab.start_master()
    desk.start()
    assert lab.run("wait", job).returncode == 0
    assert lab.run("logs", job, 1).stdout.endswith("\n100000\n")
    assert len(gate.runs()) == runs


def test_a_pack_that_outgrows_the_owners_memory_is_stopped_and_told(desk):
    desk.start("--memory", "100M")
    hog = "import time; kept = b'x' * (300 << 20); time.sleep(60)"
    failed = desk.lab.run("run", "--retries", 0, "--out", "r", "--", "python3", "-c", hog, status=1)
    assert "that this worker's owner allows" in failed.stderr


def test_a_pack_that_eats_into_the_owners_disk_goes_back_at_no_cost(desk):
    margin = 1 << 30
    desk.start()
    desk.tell("set", "disk-reserve", shutil.disk_usage(desk.lab.folder).free - margin)
    job = desk.lab.submit("--retries", 0, "--", "sh", "-c", f"fallocate -l {2 * margin} big; sleep 60")
    wait_until(lambda: "of the disk must stay free" in desk.lab.log("desk"), "the pack to be stopped")
    wait_until(lambda: not list(desk.lab.folder.glob("desk/scratch/*/pack/work/big")), "its file to go")
    assert desk.lab.ask("show", job)["packs"]["failed"] == 0
