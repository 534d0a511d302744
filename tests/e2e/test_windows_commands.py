"""The Windows worker under Wine: its commands and updates. It is slow to start, so each test does much."""

import shutil
import signal
import subprocess
import tarfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import pytest
from api import Api, command, inline
from lab import ROOT, wait_until
from releases import EAGER, await_refusal, await_version, report, sign
from stored import stored_blobs
from wine import WINDOWS_BIN, exe, windows_path

DATA = "wörk & 数据"
AWKWARD = ["", "a b", 'say "hi"', "back\\", "c:\\a b\\", '\\"', "*", "%PATH%", "a&b|c", "naïve 雪 🙂", "x\ny"]


@pytest.fixture(scope="module")
def pack_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("pack") / "pack.exe"
    source = ROOT / "tests/e2e/windows_pack.c"
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", "-municode", "-s", source, "-o", program], check=True)
    return program


@pytest.fixture
def lab(lab, pack_program):
    shutil.copy(pack_program, lab.folder)
    lab.start_master()
    return lab


def start_worker(windows, *options):
    """Wine keeps no promise, so only a worker that is told which sandbox to use takes commands."""
    return windows.start_worker("w", "--sandbox", "token", *(options or EAGER[:4]), data=DATA)


def submit(lab, *words, options=()):
    return lab.submit("--os", "windows", "--retries", 0, "--input", "pack.exe", *options, "--", *words)


def finish(lab, job):
    """Its one pack, with what it printed."""
    lab.run("wait", job, status=None)
    [pack] = lab.ask("packs", job)
    return pack | {
        "stdout": Api.as_role(lab, "admin").get(f"jobs/{job}/packs/1/stdout").body.decode(errors="replace")
    }


def run(lab, *words, options=()):
    return finish(lab, submit(lab, *words, options=options))


def printed(pack):
    assert pack["state"] == "done", pack
    return pack["stdout"].split("\0")[:-1]


def processes_naming(word):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [file.parent.name] * (word.encode() in file.read_bytes())
    return found


def check_arguments_and_variables(lab):
    assert printed(run(lab, "pack", "print", *AWKWARD)) == AWKWARD
    pack = run(lab, "./pack.exe", "variables", options=["--env", "Path=C:\\é", "--env", "GREETING=雪"])
    entries = [entry.split("=", 1) for entry in printed(pack)]
    variables = {name.upper(): value for name, value in entries}
    assert len(variables) == len(entries)
    assert (variables["PATH"], variables["GREETING"], variables["TRAYGRID_INDEX"]) == ("C:\\é", "雪", "1")
    assert DATA in variables["TEMP"] and DATA in variables["USERPROFILE"]
    assert "SYSTEMROOT" in variables and "TRAYGRID_INVITE" not in variables


def check_the_shell(lab):
    (lab.folder / "my job.bat").write_bytes(b"@pack print %1 %2 %3\r\n")
    batch = ["--input", "my job.bat"]
    words = ["a b", "", "x=1,(2)"]
    assert printed(run(lab, "my job", *words, options=batch)) == words
    for value in 'x" & echo run & "', "%PATH%":
        pack = run(lab, "my job.bat", value, options=batch)
        assert (pack["exit_code"], pack["stdout"]) == (126, "")
        assert "a batch file would take" in pack["error"]
    assert printed(run(lab, "cmd", "/c", 'pack print "a b" && pack print c')) == ["a b", "c"]


def check_endings(lab):
    assert run(lab, "pack", "exit", 300)["exit_code"] == 300
    assert "0xC0000005 (access violation)" in run(lab, "pack", "crash")["error"]
    assert "not on the worker's PATH" in run(lab, "absent")["error"]
    assert "longer than" in run(lab, "pack", "print", "x" * 40000)["error"]
    assert "raise --memory" in run(lab, "pack", "eat", options=["--memory", "200M"])["error"]


def check_files(lab):
    (lab.folder / "dä ta").mkdir()
    (lab.folder / "dä ta/雪 [1].txt").write_bytes(b"a\r\n\x1a\n" * 5000)
    files = ["--input", "dä ta", "--collect", "DÄ*/*.t[w-y]?", "--collect", "**/new"]
    job = submit(lab, "pack", "append", "dä ta/雪 [1].txt", "new", options=files)
    assert finish(lab, job)["state"] == "done"
    lab.run("fetch", job, "--out", "out")
    assert (lab.folder / "out/1/dä ta/雪 [1].txt").read_bytes() == b"a\r\n\x1a\n" * 5000 + b"+"
    assert (lab.folder / "out/1/new").read_text() == "+"

    api = Api.as_role(lab, "admin")
    for names in ["aux.txt"], ["a:b"], ["..\\..\\escaped"], ["dot."], ["Data/x", "data/y"]:
        inputs = [{"name": name, "parts": [inline("x")]} for name in names]
        job = api.submit(command("cmd", "/c", "exit", inputs=inputs, needs={"os": "windows"}))
        assert "Windows cannot store" in finish(lab, job)["error"]
    assert not list(lab.folder.rglob("*escaped*"))


def check_software(lab):
    for archive, name in ("good.tar", "énv/Scripts/tööl.exe"), ("bad.tar", "bin/a?b"):
        with tarfile.open(lab.folder / archive, "w") as tar:
            tar.add(lab.folder / "pack.exe", name)
    assert printed(run(lab, "tööl", "print", "x", options=["--software", "good.tar"])) == ["x"]
    assert "Windows cannot store" in run(lab, "pack", options=["--software", "bad.tar"])["error"]


def test_commands_get_their_words_files_and_software_and_report_how_they_end(lab, windows):
    start_worker(windows)
    [worker] = lab.ask("workers")
    assert (worker["os"], worker["sandbox"]) == ("windows", "token (Wine does not enforce it)")
    assert worker["memory_bytes"] > 0
    for check in check_arguments_and_variables, check_the_shell, check_endings, check_files, check_software:
        check(lab)


def test_a_default_worker_finds_that_wine_keeps_no_promise_and_takes_no_commands(lab, windows):
    broken = [
        "read the owner's files",
        "write to the owner's files",
        "change the modes of the owner's files",
        "read the worker's credential",
        "look into the owner's programs",
        "lower the priority of the owner's programs",
        "end the owner's programs",
        "reach the network",
        "use the clipboard",
    ]
    windows.start_worker("w", "--sandbox", "on", *EAGER[:4], data=DATA)
    [worker] = lab.ask("workers")
    assert all(deed in worker["sandbox"] and deed in lab.log("w") for deed in broken)
    assert "named pipe" not in worker["sandbox"]
    job = submit(lab, "pack", "print", "x")
    assert "sandbox" in lab.run("why", job).stdout
    lab.run("run", "simulate", "--box", 16, "--particles", 4, "--os", "windows", "--out", "out")
    assert lab.ask("show", job)["packs"]["done"] == 0

    options = ["--data", DATA, *EAGER[:4], "--when", "always"]
    report = windows.run("doctor", *options, program="traygrid-worker", status=1).stdout
    assert all(f"FAIL  packs can {deed}\n" in report for deed in broken)
    for thing in "a named pipe", "shared memory", "temporary folders", "loopback sockets of their own":
        assert f"ok    packs can use {thing}\n" in report
    assert "Wine enforces no sandbox" in report and "accepts this worker" in report
    assert not [*(lab.folder / DATA).glob(".trial-*"), *windows.drive_c.glob("users/*/.trial-*")]


def test_a_runner_is_lowered_unthrottled_and_hides_its_input_where_a_jobs_priority_is_refused(lab, windows):
    windows.boot()
    command = ["wine", exe("strict-windows")]
    done = subprocess.run(
        command, env=lab.env, input="an order\n", capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == [
        "the runner has idle priority",
        "its speed is not throttled",
        "a DLL would not see the pipe",
        "an order",
    ]


class Family:
    """A pack whose grandchild, an orphan outside its console and group, keeps adding to a file."""

    def __init__(self, lab, name, *options):
        self.file = lab.folder / name
        self.job = submit(lab, "pack", "family", windows_path(self.file), options=options)
        wait_until(self.file.exists, "the grandchild")

    def ticks(self):
        return self.file.stat().st_size

    def await_end(self):
        wait_until(lambda: not processes_naming(windows_path(self.file)), "the pack's processes to end")


def test_a_pack_is_frozen_cancelled_and_killed_with_all_that_it_has_started(lab, windows):
    worker = start_worker(windows)
    family = Family(lab, "first")
    assert len(processes_naming(windows_path(family.file))) >= 2
    urgent = Family(lab, "urgent", "--priority", 1)
    before, since = family.ticks(), urgent.ticks()
    wait_until(lambda: urgent.ticks() > since + 20, "the urgent pack to go on")
    assert family.ticks() == before
    lab.run("cancel", urgent.job)
    urgent.await_end()
    wait_until(lambda: family.ticks() > before, "the thaw")
    lab.run("cancel", family.job)
    family.await_end()

    often = ["--checkpoint", "state", "--checkpoint-every", "0.2s"]
    job = submit(lab, "pack", "checkpoint", options=often)
    wait_until(lambda: sha256(b"s" * 4999).hexdigest() in stored_blobs(lab), "a checkpoint")
    last = Family(lab, "last", "--priority", 1)
    worker.send_signal(signal.SIGKILL)
    last.await_end()
    lab.run("cancel", last.job)
    start_worker(windows)
    assert finish(lab, job)["stdout"] == "resumed\n"


def publish(lab, version, agent=None):
    folder = lab.folder / f"release-{version}"
    shutil.copytree(WINDOWS_BIN, folder / "bin")
    (folder / "share/traygrid").mkdir(parents=True)
    (folder / "share/traygrid/version").write_text(version)
    if agent:
        shutil.copy(agent, folder / "bin/traygrid-agent.exe")
    lab.run("release", "publish", sign(lab, folder))


def test_it_updates_itself_and_rolls_back_a_release_that_crashes(lab, windows):
    start_worker(windows, *EAGER)
    publish(lab, "90")
    windows.run("trust", lab.ask("release", "status")["key"], "--data", DATA, program="traygrid-worker")
    await_version(lab, "90")
    publish(lab, "91", agent=lab.folder / "pack.exe")
    assert await_refusal(lab) == "rolled back, for its agent crashed (0xC0000005)"
    assert (report(lab)["platform"], report(lab)["version"]) == ("windows-x86_64", "90")
    assert printed(run(lab, "pack", "print", "alive")) == ["alive"]
    wait_until(lambda: not (lab.folder / DATA / "releases/91").exists(), "the bad release to go")


def test_a_command_goes_to_the_system_that_it_comes_from(lab, windows):
    api = Api.as_role(lab, "admin")
    browser = {"User-Agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"}
    for_windows = [
        int(windows.run("submit", "--", "true").stdout),
        lab.submit("--os", "windows", "--", "true"),
        api.post("jobs", command(), headers=browser).json["id"],
    ]
    lab.start_worker("linux", *EAGER[:4])
    for job in for_windows:
        assert "no connected worker has the system windows" in lab.run("why", job).stdout
    lab.run("wait", int(windows.run("submit", "--os", "any", "--", "true").stdout))

    lab.processes[-1].terminate()
    wait_until(lambda: lab.ask("workers")[0]["state"] == "offline", "the Linux worker to leave")
    start_worker(windows)
    for job in lab.submit("--", "true"), api.submit(command()):
        assert "no connected worker has the system linux" in lab.run("why", job).stdout
    assert finish(lab, lab.submit("--os", "any", "--", "cmd", "/c", "exit"))["worker"] == "w"
