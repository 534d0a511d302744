import os
import signal

import mrcfile
import numpy as np
import pytest
from gate import Gate, await_death
from lab import free_port, wait_until
from phantom import Phantom

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
SHORT_LEASES = ["--lease-timeout", "2s"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_pack_of_a_lost_worker_runs_again_elsewhere(lab, blow):
    lab.start_master(*SHORT_LEASES)
    victim = lab.start_worker("victim", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    victim.send_signal(blow)
    lab.start_worker("heir", *ONE_SLOT)
    gate.await_runs(2)
    gate.open()
    lab.run("wait", job)

    [pack] = lab.ask("packs", job)
    assert (pack["worker"], pack["attempts"]) == ("heir", 2)
    assert [worker["state"] for worker in lab.ask("workers")] == ["offline", "ready"]

    victim.send_signal(signal.SIGCONT)
    if blow == signal.SIGSTOP:
        wait_until(
            lambda: lab.ask("workers")[0]["state"] == "ready"
            and not list(lab.folder.glob("victim/outbox/*")),
            "the late report",
        )
    assert lab.ask("packs", job) == [pack]
    assert lab.ask("show", job)["packs"]["done"] == 1


def test_a_late_result_counts_while_its_pack_is_open(lab):
    lab.start_master(*SHORT_LEASES)
    sleeper = lab.start_worker("sleeper", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    sleeper.send_signal(signal.SIGSTOP)
    gate.open()
    wait_until(lambda: lab.ask("show", job)["state"] == "waiting", "the lease to run out")
    sleeper.send_signal(signal.SIGCONT)
    lab.run("wait", job)
    assert gate.runs() == [1]


def test_a_long_pack_outlives_many_lease_terms(lab):
    lab.start_master(*SHORT_LEASES)
    lab.start_worker("w1", *ONE_SLOT)
    lab.start_worker("w2", *ONE_SLOT)
    lab.run("run", "--out", "r", "--", "sleep", 5)
    assert lab.ask("packs", 1)[0]["attempts"] == 1


def test_a_worker_that_joins_mid_job_gets_work(lab):
    lab.start_master()
    lab.start_worker("early", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit("--array", "1-4", *gate.command)
    gate.await_runs(1)
    lab.start_worker("late", *ONE_SLOT)
    gate.await_runs(2)
    gate.open()
    lab.run("wait", job)
    assert [pack["worker"] for pack in lab.ask("packs", job)][:2] == ["early", "late"]


def test_higher_priority_goes_first(lab):
    lab.start_master()
    order = lab.folder / "order"
    jobs = [
        lab.submit("--priority", priority, "--", "sh", "-c", f"echo {priority} >> {order}")
        for priority in (-1, 0, 5)
    ]
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", jobs[0])
    assert order.read_text().split() == ["5", "0", "-1"]


def test_a_killed_master_loses_nothing_and_repeats_nothing(lab):
    master = lab.start_master()
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    finished = lab.submit("--", "echo", "kept")
    lab.run("wait", finished)
    gate = Gate(lab)
    waiter = lab.start("run", "traygrid", "run", "--array", "1-6", "--out", "r", *gate.command)
    gate.await_runs(2)
    last = lab.submit("--", "echo", "last")
    master.kill()

    gate.open()
    wait_until(lambda: len(list(lab.folder.glob("w1/outbox/*.json"))) == 2, "results to be kept")
    lab.start_master()
    assert waiter.wait(60) == 0
    lab.run("wait", last)
    assert sorted(gate.runs()) == [1, 2, 3, 4, 5, 6]
    assert (lab.folder / "r/1/stdout").read_text() == "result 1\n"
    assert lab.run("logs", finished, 1).stdout == "kept\n"


def test_results_outlive_their_worker(lab):
    master = lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(
        "--collect", "big", "--", "sh", "-c", 'seq 100000 > big; exec "$@"', "sh", *gate.command[1:]
    )
    gate.await_runs(1)
    master.kill()
    gate.open()
    wait_until(
        lambda: [path for path in lab.folder.glob("w1/outbox/*.json") if path.stat().st_size], "the result"
    )
    worker.kill()
    worker.wait()

    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", job, "--out", "r")
    assert gate.runs() == [1]
    assert (lab.folder / "r/1/big").read_text().endswith("\n100000\n")
    assert len(lab.ask("workers")) == 1


def test_an_app_survives_master_restarts_and_a_lost_worker(lab):
    phantom = Phantom(columns=384, rows=128, views=400, center=190.5)
    phantom.save_scan(lab.folder / "scan.h5")
    master = lab.start_master(*SHORT_LEASES)
    job = lab.submit("fbp", "scan.h5")
    master.kill()
    master.wait()
    master = lab.start_master(*SHORT_LEASES)
    victim = lab.start_worker("victim", *ONE_SLOT)
    wait_until(lambda: lab.ask("show", job)["packs"]["done"], "a first pack")
    victim.kill()
    master.kill()
    master.wait()
    lab.start_master(*SHORT_LEASES)
    lab.start_worker("heir", *ONE_SLOT)
    lab.run("wait", job, "--out", "r")
    volume = mrcfile.read(lab.folder / "r/volume.mrc")
    assert np.max([phantom.error(row, volume[row]) for row in range(0, 128, 8)]) < 0.1


@pytest.mark.parametrize(
    "ending", ["cancel", "kill worker", "stop worker", "kill runner", "first process ends"]
)
def test_no_descendant_of_a_pack_survives(lab, ending):
    lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    daemon = 'trap "" TERM HUP; ls -l /proc/$$/fd > $0.fds; sleep 600 & echo $$ $! > $0; wait'
    script = f'echo $PPID > "$0.runner"; (setsid sh -c \'{daemon}\' "$0" &); '
    script += 'until [ -s "$0" ]; do sleep 0.02; done; exec "$@"'
    pids = lab.folder / "pids"
    job = lab.submit("--retries", 0, "--", "sh", "-c", script, pids, *gate.command[1:])
    gate.await_runs(1)
    assert "socket" not in (lab.folder / "pids.fds").read_text()

    {
        "cancel": lambda: lab.run("cancel", job),
        "kill worker": worker.kill,
        "stop worker": worker.terminate,
        "kill runner": lambda: os.kill(int((lab.folder / "pids.runner").read_text()), signal.SIGKILL),
        "first process ends": gate.open,
    }[ending]()
    await_death([*map(int, pids.read_text().split()), *gate.pids()])


def test_a_stopped_worker_hands_its_pack_back_at_once(lab):
    lab.start_master("--lease-timeout", "10m")
    leaver = lab.start_worker("leaver", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit("--retries", 0, *gate.command)
    gate.await_runs(1)
    leaver.terminate()
    assert leaver.wait(20) == 0
    gate.open()
    lab.start_worker("heir", *ONE_SLOT)
    lab.run("wait", job)


def test_workers_follow_the_master_to_another_address(lab):
    new_port = free_port()
    old_url, new_url = f"https://127.0.0.1:{lab.port}", f"https://localhost:{new_port}"
    master = lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    master.terminate()
    master.wait()
    master = lab.start_master("--url", old_url, "--url", new_url)
    wait_until(lambda: new_url in (lab.folder / "w1/worker.json").read_text(), "the worker to learn the URL")
    master.kill()
    master.wait()

    gate.open()
    lab.port = new_port
    lab.start_master("--url", new_url)
    lab.run("wait", job)
    assert gate.runs() == [1]


def test_a_data_folder_serves_one_program_at_a_time(grid):
    assert "another master" in grid.run("--data", "master", program="traygrid-master", status=3).stderr
    assert "another worker" in grid.run("--data", "w1", program="traygrid-worker", status=3).stderr
