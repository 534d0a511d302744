"""The cores, processes, memory and priority that a pack is held to."""

import ctypes
import fcntl
import os
import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from lab import Lab, wait_until
from processes import named

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


CORES = """
import multiprocessing, os
def widened(_):
    os.sched_setaffinity(0, range(os.cpu_count()))
    return os.sched_getaffinity(0)
print(len(set().union(*multiprocessing.Pool().map(widened, range(20)))))
"""


@needs_two_cores
def test_a_pack_is_held_to_the_cores_that_it_was_given(desktop):
    cores = len(os.sched_getaffinity(0))
    desktop.confine("on", "--cpus", "50%", "--backends", "serial")
    assert desktop.output_of("--cpus", cores // 2, "--", "python3", "-c", CORES) == f"{cores // 2}\n"


@pytest.fixture
def own_network():
    """Claims on cores are seen within a network namespace, and those of other tests must not count."""
    libc, new_network, set_flags, up = ctypes.CDLL(None), 0x4000_0000, 0x8914, 1
    with open("/proc/thread-self/ns/net") as former:
        if libc.unshare(new_network) != 0:
            pytest.skip("needs the right to make a network namespace")
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sh22x", b"lo", up))
        yield
        assert libc.setns(former.fileno(), new_network) == 0


@needs_two_cores
@pytest.mark.parametrize("slots", [[2], [1, 1]], ids=["one worker", "two workers"])
def test_packs_on_one_machine_get_cores_of_their_own(own_network, tmp_path, slots):
    with Lab(tmp_path) as lab:
        lab.start_master()
        options = ["--when", "always", "--backends", "serial"]
        workers = [lab.start_worker(f"w{i}", "--cpus", cpus, *options) for i, cpus in enumerate(slots)]

        def packs():
            return [pid for worker in workers for pid in named("sleep", worker)]

        lab.submit("--array", "1-2", "--", "sleep", 600)
        wait_until(lambda: len(packs()) == 2, "both packs")
        first, second = map(os.sched_getaffinity, packs())
        assert (len(first), len(second), first & second) == (1, 1, set())


def test_a_pack_is_held_to_a_number_of_processes(desktop):
    desktop.confine("namespaces")
    most = max(1024, 16 * os.cpu_count())
    script = f"""
import threading, time
threading.stack_size(1 << 16)
try:
    for count in range({2 * most}):
        threading.Thread(target=time.sleep, args=[600], daemon=True).start()
except RuntimeError:
    pass
time.sleep(600)
"""
    job = desktop.lab.submit("--retries", 0, "--", "python3", "-c", script)
    failure = desktop.lab.run("wait", job, status=1).stderr
    assert most < int(re.search(r"limit on processes: it had (\d+)", failure)[1]) <= most + 8


def test_a_pack_that_outgrows_its_memory_is_stopped_and_told(desktop):
    desktop.confine("on")
    script = "import os, time; held = b'x' * (80 << 20); os.fork(); os.fork(); time.sleep({})"
    desktop.output_of("--memory", "200M", "--", "python3", "-c", script.format(1))
    job = ["run", "--memory", "50M", "--retries", 0, "--out", "r", "--", "python3", "-c", script.format(600)]
    assert "more than the 50.0 MiB that its job asked for" in desktop.lab.run(*job, status=1).stderr


def test_packs_run_at_idle_priority_even_in_a_session_of_their_own(desktop):
    worker = desktop.confine("on", "--priority", "idle")
    desktop.lab.submit("--", "sh", "-c", "setsid sleep 600 & wait")
    [pid] = wait_until(lambda: named("sleep", worker), "the pack")
    assert os.sched_getscheduler(pid) == os.SCHED_IDLE
    assert subprocess.check_output(["ionice", "-p", str(pid)], text=True) == "idle\n"
    wait_until(
        lambda: Path(f"/proc/{pid}/oom_score_adj").read_text() == "1000\n", "its rank when memory is short"
    )
    group = Path(f"/proc/{pid}/autogroup")
    wait_until(
        lambda: not group.exists() or group.read_text().endswith("nice 19\n"), "its session to be lowered"
    )
