"""Pilots in a real Slurm."""

import base64
import json
import os
import re
import shutil
import signal
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from cluster import Cluster
from doorway import Doorway
from gate import Gate, await_death
from lab import free_port, wait_until

BRISK = ["--poll", "0.3s", "--idle", "2s", "--data", "pilots"]


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder, Cluster(Path(folder)) as cluster:
        yield cluster


@pytest.fixture
def slurm(cluster, lab):
    lab.env |= cluster.env
    yield cluster
    lab.__exit__()
    cluster.clear()


def start_pilots(lab, *words):
    return lab.start("pilot", "traygrid", "pilot", "slurm", *BRISK, "--sandbox", "off", *words)


def await_message(lab, text):
    wait_until(lambda: text in lab.log("pilot"), repr(text))


def processes_with(text):
    """The folders in /proc of those whose command line holds it."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if text.encode() in path.read_bytes():
                yield path.parent


def agents_of(lab):
    return list(processes_with(f"--pilot-group\0{orders_of(lab)['group']}"))


def orders_of(lab):
    return json.loads((lab.folder / "pilots" / "orders.json").read_text())


def test_a_job_raises_pilots_survives_scancel_of_one_and_they_leave(lab, slurm):
    lab.start_master()
    words = ["--max-pilots", 2, "--wall-time", "10m", "--", "-c2", "--mem", "300M", "-J", "a b;$c"]
    watcher = start_pilots(lab, *words)
    gate = Gate(lab)
    job = lab.submit("--array", "1-8", "--retries", 0, *gate.command)
    gate.await_runs(4)
    first, second = sorted(slurm.jobs(), key=int)
    assert slurm.run("squeue", "-h", "-j", first, "-o", "%j|%l") == "a b;$c|10:00"
    assert {(w["name"], w["cpus"], w["memory_bytes"], len(w["gpus"])) for w in lab.ask("workers")} == {
        (f"pilot-{number}", 2, 300 << 20, 0) for number in (first, second)
    }

    token = orders_of(lab)["access"]["token"]
    assert list(processes_with(token)) == []
    assert token not in slurm.run("scontrol", "write", "batch_script", first, "-")
    assert (lab.folder / "pilots" / "orders.json").stat().st_mode & 0o077 == 0
    assert [b"TRAYGRID_INVITE" in (agent / "environ").read_bytes() for agent in agents_of(lab)] == [False] * 2

    watcher.kill()
    watcher.wait()
    (lab.folder / "pilot.log").write_text("")
    start_pilots(lab, *words)
    await_message(lab, "2 running, 0 queued; work waits")
    assert orders_of(lab)["access"]["token"] == token

    slurm.run("scancel", first)
    gate.await_runs(6)
    assert lab.log("pilot").count("is submitted") == 1
    gate.open()
    lab.run("wait", job, "--out", "out")
    for index in range(1, 9):
        assert (lab.folder / "out" / str(index) / "stdout").read_text() == f"result {index}\n"
    wait_until(lambda: not slurm.jobs(), "the pilots to leave")
    assert lab.ask("workers") == []
    assert list((lab.folder / "tmp").iterdir()) == []


def test_pilots_queue_only_for_work_that_they_could_take_and_go_with_it(lab, slurm):
    lab.start_master()
    others = slurm.run("sbatch", "--parsable", "-p", "closed", "-J", "traygrid-pilot", "--wrap", "true")
    for unfit in (["--gpus", 2], ["--needs", "desk"], ["--os", "windows"], ["--timeout", "1h"]):
        last_unfit = lab.submit("--array", "1-9", *unfit, "--", "true")
    job = lab.submit("--array", "1-9", "--gpus", 1, "--", "true")
    lab.run("pause", job)
    words = ["--join", lab.invite_file("worker"), "--max-queued", 2]
    watcher = start_pilots(lab, *words, "--", "-p", "closed", "--gres=gpu:1", "-t", 30)
    await_message(lab, "0 queued; no work waits for more; job")
    assert slurm.jobs() == [others]
    assert "needs 1h00m for a pack before the wall time" in lab.run("why", last_unfit).stdout

    lab.run("resume", job)
    await_message(lab, "2 queued (PartitionDown)")
    assert "waits for the cluster to start a pilot" in lab.run("why", job).stdout
    assert len(slurm.jobs()) == 3
    lab.run("pause", job)
    wait_until(lambda: slurm.jobs() == [others], "the queued pilots to be cancelled")

    lab.run("resume", job)
    wait_until(lambda: len(slurm.jobs()) == 3, "new pilots")
    watcher.terminate()
    assert watcher.wait() == 0
    assert slurm.jobs() == [others]
    assert "without finishing" not in lab.log("pilot")


@pytest.mark.parametrize(
    ("words", "reason", "delay"),
    [
        (["--", "-p", "none"], "invalid partition specified: none", r"trying again in ([\d.]+)s"),
        (["--scratch", "/dev/null/x"], "cannot make the data folder /dev/null/x", r"waiting ([\d.]+)s"),
    ],
    ids=["rejected", "dying at once"],
)
def test_failing_pilots_back_off_and_show_the_reason(lab, slurm, words, reason, delay):
    lab.start_master()
    lab.submit("--", "true")
    start_pilots(lab, *words)
    wait_until(lambda: len(re.findall(delay, lab.log("pilot"))) >= 3, "three tries")
    assert re.findall(delay, lab.log("pilot"))[:3] == ["0.6", "1.2", "2.4"]
    assert lab.log("pilot").count(reason) >= 3


def test_slurm_clusters_may_name_one_cluster(lab, slurm):
    """Real Slurm needs its accounting daemon for that, so sbatch here only says that it has the option."""
    (lab.folder / "sbatch").write_text(
        f'#!/bin/sh\necho "sbatch: clusters : $SLURM_CLUSTERS" >&2\nunset SLURM_CLUSTERS\n'
        f'exec {shutil.which("sbatch", path=lab.env["PATH"])} "$@"\n'
    )
    for name in ("squeue", "scancel"):
        real = shutil.which(name, path=lab.env["PATH"])
        (lab.folder / name).write_text(
            f'#!/bin/sh\necho CLUSTER: test\nunset SLURM_CLUSTERS\nexec {real} "$@"\n'
        )
    for name in ("sbatch", "squeue", "scancel"):
        (lab.folder / name).chmod(0o755)
    lab.start_master()
    lab.env |= {"PATH": f"{lab.folder}:{lab.env['PATH']}", "SLURM_CLUSTERS": "test,other"}
    assert "must name one cluster" in lab.run("pilot", "slurm", *BRISK, status=2).stderr
    lab.env["SLURM_CLUSTERS"] = "test"
    start_pilots(lab)
    lab.run("wait", lab.submit("--", "true"))


def test_what_cannot_work_is_refused_at_once(lab, slurm):
    lab.start_master()
    user = lab.run("invite", "--name", "ada").stdout.strip()

    def refusal(*words, status=2):
        return lab.run("pilot", "slurm", *BRISK, *words, status=status).stderr

    assert "--max-pilots says how many" in refusal("--", "-a", "1-5")
    assert "a pilot has one node" in refusal("--", "-N2")
    assert "set SLURM_CLUSTERS instead" in refusal("--", "--clusters", "test")
    assert "under a minute" in refusal("--wall-time", "30s")
    assert "this is for workers" in refusal("--join", lab.invite_file("admin"), status=3)
    assert lab.token("admin") not in (lab.folder / "pilots" / "orders.json").read_text()
    (lab.folder / "pilots" / "orders.json").unlink()
    lab.env["TRAYGRID_INVITE"] = user
    assert "ask the grid's admin" in refusal()
    lab.env["PATH"] = "/nowhere"
    assert "squeue is not on PATH" in refusal("--join", lab.invite_file("worker"))


def peer_ports(process):
    sockets = set()
    for link in (process / "fd").iterdir():
        with suppress(OSError):
            sockets.add(str(link.readlink()))
    rows = [line.split() for line in (process / "net" / "tcp").read_text().splitlines()[1:]]
    return {int(row[2].partition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in sockets}


def relay_status(port, request, password):
    credentials = base64.b64encode(f"pilot:{password}".encode()).decode()
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"{request} HTTP/1.1\r\nProxy-Authorization: Basic {credentials}\r\n\r\n".encode())
        return int(connection.makefile().readline().split()[1])


@pytest.mark.disk
def test_the_relay_carries_a_job_to_the_master_alone_and_outages_are_ridden_out(lab, slurm):
    master = lab.start_master()
    words = ["--relay", "127.0.0.1", "--max-pilots", 1]
    watcher = start_pilots(lab, *words)
    gate = Gate(lab)
    (lab.folder / "in.bin").write_bytes(payload := bytes(range(256)) * 20_000)
    job = lab.submit("--input", "in.bin", "--collect", "in.bin", *gate.command)
    gate.await_runs(1)
    port, password = orders_of(lab)["relay_port"], orders_of(lab)["relay_password"]
    assert [peer_ports(agent) for agent in agents_of(lab)] == [{port}]

    with socket.create_server(("127.0.0.1", free_port())) as other:
        assert relay_status(port, f"CONNECT 127.0.0.1:{other.getsockname()[1]}", password) == 403
    assert relay_status(port, f"GET http://127.0.0.1:{lab.port}/healthz", password) == 405
    assert relay_status(port, f"CONNECT 127.0.0.1:{lab.port}", "wrong") == 407
    assert relay_status(port, f"CONNECT 127.0.0.1:{lab.port}", password) == 200

    watcher.kill()
    master.kill()
    slurm.daemons["slurmctld"].terminate()  # Killed, it would forget its newest jobs.
    for process in (watcher, master, slurm.daemons["slurmctld"]):
        process.wait()
    (lab.folder / "pilot.log").write_text("")
    start_pilots(lab, "--join", lab.invite_file("worker"), *words)
    await_message(lab, "cannot reach")
    lab.start_master()
    await_message(lab, "Unable to contact slurm controller")
    slurm.start("slurmctld", "-D")
    await_message(lab, "1 running, 0 queued; no work waits")
    gate.open()
    lab.run("wait", job, "--out", "out")
    assert gate.runs() == [1]
    assert (lab.folder / "out" / "1" / "in.bin").read_bytes() == payload


@pytest.mark.bucket
def test_the_relay_also_leads_to_the_bucket(lab, slurm):
    with Doorway(lab, tls=True) as public:
        lab.start_master("--s3-public-endpoint", public.url, "--s3-ca-bundle", public.certificate)
        start_pilots(lab, "--relay", "127.0.0.1")
        lab.run("wait", lab.submit("--collect", "out", "--", "sh", "-c", "seq 100000 > out"))
        assert public.count("PUT") == 1
        assert [peer_ports(agent) for agent in agents_of(lab)] == [{orders_of(lab)["relay_port"]}]


def test_a_pilot_hands_back_a_checkpoint_before_its_wall_time_and_a_killed_one_is_forgotten(lab):
    lab.start_master("--lease-timeout", "1s")
    serial = ["--cpus", 1, "--backends", "serial"]
    lab.start_worker("killed", *serial, "--leave-when-idle", "1h").kill()
    script = "cat state && exit; trap 'echo saved > state; exit' TERM; while :; do sleep 0.05; done"
    job = lab.submit("--checkpoint", "state", "--timeout", "1h", "--retries", 0, "--", "sh", "-c", script)
    too_long = lab.submit("--timeout", "1h", "--", "true")
    brief = lab.start_worker("brief", *serial, "--wall-time", "10s")
    wait_until(lambda: "left of its wall time" in lab.run("why", too_long).stdout, "the reason")
    assert brief.wait() == 0
    assert lab.ask("packs", too_long)[0]["attempts"] == 0
    wait_until(lambda: lab.ask("workers") == [], "both to be forgotten")
    lab.start_worker("next", *serial)
    lab.run("wait", job)
    assert lab.run("logs", job, 1).stdout.startswith("saved\ncat: state: No such file")


def test_packs_that_the_signal_reaches_before_their_pilot_have_neither_failed_nor_succeeded(lab):
    lab.start_master()
    pilot = lab.start_worker("w", "--cpus", 2, "--backends", "serial", "--leave-when-idle", "1h")
    gate = Gate(lab)
    gate.command[3] = "[ {index} = 1 ] || trap 'exit 0' TERM; " + gate.command[3]
    job = lab.submit("--array", "1-2", "--retries", 0, *gate.command)
    gate.await_runs(2)
    for pid in gate.pids():
        os.kill(pid, signal.SIGTERM)
    await_death(gate.pids())
    pilot.terminate()
    assert pilot.wait() == 0
    assert [pack["state"] for pack in lab.ask("packs", job)] == ["waiting", "waiting"]
