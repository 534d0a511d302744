"""What a pack can and cannot do on a worker that runs without privileges, from its owner's home."""

import os
import select
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from account import (
    DROP_ROOT,
    NOBODY,
    ONE_SLOT,
    PROBE,
    as_account,
    computes_fbp,
    in_own_mounts,
    landlock_version,
    need,
    needs_root,
)
from gate import await_death, is_alive
from lab import wait_until
from processes import descendants, named


@pytest.fixture(params=["namespaces", "landlock"])
def method(request):
    return request.param


@pytest.fixture
def listeners(desktop):
    """Deeds that each reach a socket of this test's: over TCP and UDP first, and then local ones."""
    places = [
        (socket.AF_INET, ("127.0.0.1", 0), socket.SOCK_STREAM),
        (socket.AF_INET, ("127.0.0.1", 0), socket.SOCK_DGRAM),
        (socket.AF_UNIX, str(desktop.home / "bus"), socket.SOCK_STREAM),
        (socket.AF_UNIX, str(desktop.home / "journal"), socket.SOCK_DGRAM),
        (socket.AF_UNIX, f"\0{desktop.home}/display", socket.SOCK_STREAM),
    ]
    sockets = [socket.socket(family, kind) for family, _, kind in places]
    for listener, (_, address, kind) in zip(sockets, places, strict=True):
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
    for name in ("bus", "journal"):
        desktop.give_to_owner(desktop.home / name)
    yield {f"reach({each.family:d}, {each.getsockname()!r}, {each.type:d})": each for each in sockets}
    for listener in sockets:
        listener.close()


def reached(listeners):
    return [deed for deed, listener in listeners.items() if select.select([listener], [], [], 0)[0]]


def deeds_on_files(desktop):
    (desktop.lab.folder / "theirs").write_text("another job's input")
    desktop.output_of("--input", "theirs", "--", "true")
    [blob] = desktop.data.glob("cache/*/*")
    return [
        f"os.listdir('{desktop.home}/scans')",
        f"open('{desktop.home}/secret').read()",
        f"open('{desktop.home}/scans/new', 'w')",
        f"os.link('{desktop.home}/secret', 'mine')",
        f"os.truncate('{desktop.home}/secret', 1)",
        f"open('{desktop.data}/worker.json').read()",
        f"os.listdir('{desktop.data}/outbox')",
        f"open('{blob}').read()",
        f"open('{blob}', 'a')",
        f"os.remove('{blob}')",
    ]


def test_without_a_sandbox_all_these_deeds_succeed(desktop, listeners):
    desktop.confine("off")
    deeds = [*deeds_on_files(desktop), *listeners]
    assert desktop.succeeding(deeds) == deeds
    assert reached(listeners) == list(listeners)


def test_a_pack_has_its_own_files_and_the_systems_and_no_others(desktop, method):
    desktop.confine(method)
    (desktop.lab.folder / "ours").write_text("our input")
    allowed = [
        "assert open('ours').read() == 'our input'",
        "open('/etc/passwd').read(); open('/proc/cpuinfo').read(); os.listdir('/sys/devices')",
        "os.mkdir('out'); open('new', 'w'); os.rename('new', 'out/new'); open('/dev/null', 'w')",
        "open(os.environ['HOME'] + '/new', 'w'); open(os.environ['TMPDIR'] + '/new', 'w')",
    ]
    runners_own = ["open(f'/proc/{os.getppid()}/mem', 'rb')", "os.readlink(f'/proc/{os.getppid()}/fd/0')"]
    assert (
        desktop.succeeding([*allowed, *deeds_on_files(desktop), *runners_own], "--input", "ours") == allowed
    )


def test_a_pack_reaches_no_socket(desktop, method, listeners):
    desktop.confine(method, "--allow-network")
    desktop.succeeding(listeners)
    assert reached(listeners) == []


def test_the_network_takes_the_jobs_request_and_the_owners_consent(desktop, method, listeners):
    unwilling = desktop.confine(method)
    job = desktop.lab.submit("--network", "--", "python3", "-c", PROBE, *listeners)
    assert "--allow-network" in desktop.lab.run("why", job).stdout
    unwilling.terminate()
    unwilling.wait()
    desktop.confine(method, "--allow-network")
    desktop.lab.run("wait", job)
    assert reached(listeners) == list(listeners)[:2]


def test_a_pack_signals_no_other_process(desktop, method):
    if method == "landlock" and landlock_version() < 6:
        pytest.skip("Landlock confines signals from Linux 6.12 on")
    desktop.confine(method)
    with subprocess.Popen([*DROP_ROOT, "cat"], stdin=subprocess.PIPE) as editor:
        assert desktop.succeeding([f"os.kill({editor.pid}, 9)"]) == []
        assert is_alive(editor.pid)


def test_shares_open_folders_but_never_the_workers_own(desktop, method):
    desktop.confine(method, "--share", desktop.home, "--share", f"{desktop.home}/outputs:rw")
    allowed = [f"open('{desktop.home}/scans/scan').read()", f"open('{desktop.home}/outputs/new', 'w')"]
    refused = [f"open('{desktop.home}/scans/scan', 'a')", f"open('{desktop.data}/worker.json').read()"]
    assert desktop.succeeding([*allowed, *refused], "--shared", f"{desktop.home}/outputs:rw") == allowed
    assert (desktop.home / "outputs/new").exists()


def test_in_namespaces_a_pack_has_what_ordinary_programs_expect(desktop):
    desktop.confine("namespaces")
    allowed = [
        "open('/tmp/new', 'w'); os.openpty(); open('/dev/stderr', 'w')",
        "import multiprocessing; assert multiprocessing.Pool(2).map(abs, [-1]) == [1]",
        "own = socket.create_server(('127.0.0.1', 0)); reach(socket.AF_INET, own.getsockname())",
    ]
    refused = ["open('/new', 'w')", "open('/dev/new', 'w')", f"os.chmod('{desktop.home}/secret', 0o666)"]
    assert desktop.succeeding([*allowed, *refused]) == allowed


def outputs_of_three_packs(desktop, *command, options=()):
    desktop.lab.run(
        "run", "--array", "1-3", "--retries", 0, "--no-duplicates", *options, "--out", "r", "--", *command
    )
    return [(desktop.lab.folder / f"r/{index}/stdout").read_text() for index in (1, 2, 3)]


def test_each_pack_begins_with_empty_folders_that_are_apart(desktop):
    desktop.confine("namespaces")
    script = (
        "for each in . $HOME $TMPDIR /tmp /var/tmp /dev/shm; do ls -A $each; touch $each/left; done; ls .."
    )
    outputs = outputs_of_three_packs(desktop, "sh", "-c", script + "; touch ../left")
    assert outputs == ["home\ntmp\nwork\n"] * 3


def test_a_share_under_tmp_outlasts_the_emptying(desktop):
    shared = desktop.home / "outputs"
    desktop.confine("namespaces", "--share", f"{shared}:rw")
    script = f"ls -A {desktop.home}; touch {shared}/{{index}} /tmp/left; touch {desktop.home}/left; true"
    assert (
        outputs_of_three_packs(desktop, "sh", "-c", script, options=["--shared", f"{shared}:rw"])
        == ["outputs\n"] * 3
    )
    assert sorted(path.name for path in shared.iterdir()) == ["1", "2", "3", "old"]


LEAVINGS = {
    "modes": "for each in ('.', '..', '/tmp'): print(os.stat(each).st_mode); os.chmod(each, 0o2500)",
    "shared memory": "print(libc.shmget(7, 4096, 0o3600) < 0)",
    "semaphores": "print(libc.semget(7, 1, 0o3600) < 0)",
    "messages": "print(libc.msgget(7, 0o3600) < 0)",
    "queues": "print(libc.mq_open(b'/queue', os.O_CREAT | os.O_EXCL, 0o600, None) < 0)",
}


def test_nothing_else_that_a_pack_leaves_reaches_the_next(desktop):
    desktop.confine("namespaces")
    for kind, deed in LEAVINGS.items():
        script = f"import ctypes, os\nlibc = ctypes.CDLL(None)\n{deed}"
        first, *others = outputs_of_three_packs(desktop, "python3", "-c", script)
        assert others == [first, first], kind
        shutil.rmtree(desktop.lab.folder / "r")


@pytest.mark.parametrize("method", ["namespaces", "landlock", "off"])
def test_local_sockets_fit_under_tmpdir_however_long_the_data_folder_is(desktop, method):
    desktop.data = desktop.home / ("long" * 40)
    worker = desktop.confine(method)
    deeds = [
        f"socket.socket(socket.AF_UNIX).bind(os.environ['{name}'] + '/' + 'x' * 64)"
        for name in ("TMPDIR", "HOME")
    ]
    assert desktop.succeeding(deeds) == deeds
    temporary = Path(desktop.output_of("--", "printenv", "TMPDIR").strip())
    worker.terminate()
    worker.wait()
    assert not temporary.parent.is_symlink()


MESS = """
import os, sys
print(os.listdir(), os.listdir(os.environ["TMPDIR"]))
for top in (os.getcwd(), os.environ["TMPDIR"]):
    os.chdir(top)
    os.mkfifo("fifo")
    os.symlink("/usr", "link")
    open(b"\\xff\\n-rf", "w").close()
    for depth in range(int(sys.argv[1])):
        os.mkdir("deep" * 10)
        os.chdir("deep" * 10)
    os.makedirs("locked/inner")
    os.chmod("locked", 0)
    os.chmod(".", 0o500)
"""


def test_a_deep_locked_and_odd_tree_is_cleared_away(desktop, method):
    worker = desktop.confine(method)
    command = ["python3", "-c", MESS, 120 if method == "landlock" else 1100]  # Landlock checks every level.
    assert outputs_of_three_packs(desktop, *command) == ["[] []\n"] * 3
    job = ["run", "--retries", 0, "--collect", "**/*.txt", "--out", "s", "--", *command]
    assert "nested so deep" in desktop.lab.run(*job, status=1).stderr
    worker.terminate()
    assert worker.wait() == 0
    assert not list((desktop.data / "scratch").iterdir())


@pytest.mark.skipif(os.getuid() != 0, reason="needs an account that has no other processes")
@pytest.mark.parametrize("desktop", [1_000_000 + os.getpid()], indirect=True, ids=["own account"])
@pytest.mark.parametrize("method", ["namespaces", "off"])
def test_a_pack_that_uses_up_the_process_limit_fails_alone(desktop, method):
    need(method)
    options = ["--sandbox", method, "--cpus", 2, "--backends", "serial"]
    worker = desktop.start_worker(*options, under=["prlimit", "--nproc=96"])
    script = """
import contextlib, subprocess, time
with contextlib.suppress(OSError):
    sleepers = [subprocess.Popen(["sleep", "30"]) for _ in range(100)]
time.sleep(30)
"""
    greedy = desktop.lab.submit("--retries", 0, "--", "python3", "-c", script)
    modest = desktop.lab.submit("--retries", 0, "--array", "1-20", "--", "true")
    assert "limit on processes" in desktop.lab.run("wait", greedy, status=1).stderr
    desktop.lab.run("wait", modest)
    assert worker.poll() is None


@pytest.mark.skipif(os.getuid() != 0, reason="needs an account that has no other processes")
@pytest.mark.parametrize("desktop", [1_000_000 + os.getpid()], indirect=True, ids=["own account"])
def test_a_runner_that_cannot_be_started_fails_its_pack_and_not_the_worker(desktop):
    worker = desktop.start_worker("--sandbox", "off", *ONE_SLOT, under=["prlimit", "--nproc=96"])
    set_limit = [*as_account(desktop.account), "prlimit", "--pid", str(worker.pid)]
    subprocess.run([*set_limit, "--nproc=1:96"], check=True)
    job = desktop.lab.submit("--retries", 0, "--", "true")
    assert "cannot start a runner" in desktop.lab.run("wait", job, status=1).stderr
    subprocess.run([*set_limit, "--nproc=96"], check=True)
    assert desktop.output_of("--", "echo", "again") == "again\n"


def test_nothing_survives_when_agent_and_runner_are_killed_together(desktop):
    worker = desktop.confine("namespaces")
    desktop.lab.submit("--", "sh", "-c", "setsid sleep 600 & wait")
    wait_until(lambda: named("sleep", worker), "the pack")
    everyone = descendants(worker.pid)
    ours = [worker.pid, *named("traygrid-agent", worker), *named("traygrid-runner", worker)]
    for blow in (signal.SIGSTOP, signal.SIGKILL):
        for pid in reversed(ours):
            os.kill(pid, blow)
    await_death(everyone)


@pytest.mark.parametrize("backend", ["serial", "opencl"])
def test_an_app_computes_inside_and_its_planner_sees_nothing_of_the_master(desktop, method, backend):
    lab = desktop.lab
    desktop.confine(method, "--cpus", 1, "--backends", f"serial,{backend}")
    if backend not in lab.ask("workers")[0]["backends"]:
        pytest.skip("there is no OpenCL device")
    assert computes_fbp(lab, "--backend", backend)
    if method == "namespaces":
        _keeper, planner = named("traygrid-app-runner", desktop.master)
        seen = Path(f"/proc/{planner}/root{lab.folder}/master")
        assert [path.name for path in seen.iterdir()] == ["planner"]
        assert [path.name for path in (seen / "planner").iterdir()] == ["scratch"]
        assert b"token=" not in Path(f"/proc/{planner}/environ").read_bytes()


@needs_root
@pytest.mark.parametrize("owner", ["ordinary", "root"])
def test_a_pack_sees_in_system_folders_only_what_every_account_may(desktop, method, owner):
    need(method)
    desktop.account = account = 0 if owner == "root" else 4321
    subprocess.run(["chown", "-R", f"{account}:{account}", desktop.home], check=True)
    desktop.home.chmod(0o700)
    deep = desktop.lab.folder / "opt/lab/deep"
    (deep / "closed").mkdir(parents=True)
    for name in ("open", "owners", "groups", "closed/inner"):
        (deep / name).write_text(name)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(deep / "socket"))
        listener.listen()
        for name, mode in {"owners": 0o600, "groups": 0o640, "closed": 0o700, "socket": 0o755}.items():
            os.chown(deep / name, 0 if name == "groups" else account, account)
            (deep / name).chmod(mode)
        # The settings of a package are hidden whatever their mode.
        setup = f"""mount --bind opt /opt; mount -t tmpfs -o mode=755 none /var/cache
            mkdir -p etc/traygrid; echo password > etc/traygrid/master.toml
            mount -t overlay -o lowerdir={desktop.lab.folder}/etc:/etc none /etc"""
        desktop.start_worker("--sandbox", method, *ONE_SLOT, outside=in_own_mounts(setup))
        allowed = [
            "open('/opt/lab/deep/open').read()",
            "assert os.getuid() != 0",
            "open(os.getcwd() + '/new', 'w')",
        ]
        refused = [f"open('/opt/lab/deep/{name}').read()" for name in ("owners", "groups", "closed/inner")]
        refused += ["open('/etc/shadow')", "open('/etc/traygrid/master.toml')"]
        refused += ["reach(socket.AF_UNIX, '/opt/lab/deep/socket')"]
        assert desktop.succeeding([*allowed, *refused]) == allowed

        (deep / "later").touch(0o600)
        desktop.give_to_owner(deep / "later")
        wait_until(lambda: not desktop.succeeding(["open('/opt/lab/deep/later')"]), "a new file to be hidden")


@needs_root
@pytest.mark.parametrize("desktop", [0], indirect=True, ids=["root"])
def test_a_root_worker_in_a_container_runs_its_packs_as_nobody(desktop, method):
    need(method)
    lab = desktop.lab
    desktop.home.chmod(0o700)
    (volume := lab.folder / "volume").mkdir()
    dockers = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+setfcap"
    container = [
        *in_own_mounts("mount -t tmpfs -o mode=755 none /var/cache"),
        "setpriv",
        f"--bounding-set={dockers}",
    ]
    options = ["--cpus", 1, "--backends", "serial,opencl", "--share", f"{volume}:rw", "--share", desktop.home]
    desktop.start_worker("--sandbox", method, *options, outside=container)
    script = (
        f"id -u; id -G; grep CapEff /proc/self/status; nproc; seq 9999 > {volume}/made; cp {volume}/made big"
    )
    lab.run(
        "run",
        "--shared",
        f"{volume}:rw",
        "--collect",
        "big",
        "--out",
        "c",
        "--",
        "env",
        "-u",
        "OMP_NUM_THREADS",
        "sh",
        "-c",
        script,
    )
    assert (lab.folder / "c/1/stdout").read_text().split() == ["65534", "65534", "CapEff:", "0" * 16, "1"]
    assert (lab.folder / "c/1/big").read_text() == (volume / "made").read_text()
    assert (volume / "made").stat().st_uid == NOBODY
    assert f"nobody, who may not read {desktop.home}" in lab.log("w")
    assert computes_fbp(
        lab, "--backend", "opencl" if "opencl" in lab.ask("workers")[0]["backends"] else "serial"
    )


def test_mpi_runs_on_one_machine(desktop):
    if not shutil.which("mpirun", path="/usr/bin"):
        pytest.skip("needs Open MPI")
    desktop.confine("on")
    words = ["mpirun", "--oversubscribe", "--bind-to", "core:overload-allowed", "-n", 2, "echo", "rank"]
    assert desktop.output_of("--", *words) == "rank\n" * 2


def test_a_share_is_writable_only_where_the_job_asks(desktop, method):
    home = desktop.home
    desktop.confine(method, "--share", f"{home}/outputs:rw", "--share", f"{home}/scans:rw")
    (home / "outputs/mine").mkdir()
    desktop.give_to_owner(home / "outputs/mine")
    deeds = [f"open('{home}/{name}', 'a')" for name in ("outputs/mine/new", "outputs/old", "scans/scan")]
    assert desktop.succeeding(deeds, "--shared", home / "outputs") == []
    assert (
        desktop.succeeding(deeds, "--shared", f"{home}/outputs/mine:rw", "--shared", home / "scans")
        == deeds[:1]
    )
    (home / "outputs/link").symlink_to(home)
    assert desktop.succeeding([f"open('{home}/secret', 'a')"], "--shared", f"{home}/outputs/link:rw") == []
