"""Whatever is damaged in a worker's folders, or removed from them, is made again and costs no retry."""

import hashlib
import json
import mmap
import random
import shutil
from contextlib import contextmanager

import mrcfile
import numpy as np
import pytest
from gate import Gate
from lab import wait_until
from phantom import Phantom
from test_software import TOOL, save_tar

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
CONTENT = random.Random(0).randbytes(50_000)
TABLE = b"3.25\n" * 1000


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


@contextmanager
def rotting(path, place):
    """Yields a function that flips a bit as a disk does, and leaves the file's times as they are."""
    path.chmod(0o644)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[place] = mapped[place]  # Only the first write to a mapped page changes them.

        def rot():
            mapped[place] ^= 1

        yield rot


def remove(path):
    for each in [path, *path.rglob("*")]:
        if each.is_dir():
            each.chmod(0o755)
    shutil.rmtree(path)


def printed_by(lab, *job):
    number = lab.submit("--retries", 0, *job)
    lab.run("wait", number)
    return lab.run("logs", number, 1).stdout


def job_that_reads_all(lab):
    """Returns the words of a job with software and an input, and what it prints."""
    (lab.folder / "input").write_bytes(CONTENT)
    save_tar(lab.folder / "env.tar", {"bin/tool": TOOL, "table": TABLE})
    script = 'tool $(sha256sum < input); sort -u "$TRAYGRID_SOFTWARE/table"'
    words = ["--software", "env.tar", "--input", "input", "--", "sh", "-c", script]
    return words, f"tool {hashlib.sha256(CONTENT).hexdigest()}\n3.25\n"


@pytest.mark.sandbox("on")
@pytest.mark.parametrize("file", [f"cache/*/{hashlib.sha256(CONTENT).hexdigest()}", "software/*/table"])
def test_a_bit_that_flips_without_a_trace_never_reaches_a_command(grid, file):
    job, expected = job_that_reads_all(grid)
    assert printed_by(grid, *job) == expected
    with rotting(next(grid.folder.glob(f"w1/{file}")), 0) as rot:
        assert printed_by(grid, *job) == expected
        rot()
        assert printed_by(grid, *job) == expected
    assert "is damaged" in grid.log("w1")


def test_a_bit_that_flips_without_a_trace_never_reaches_an_app(grid):
    def reconstruct():
        grid.run("run", "fbp", "scan.h5", "--retries", 0, "--out", "r")
        return mrcfile.read(next(grid.folder.glob("r/volume.mrc")))

    Phantom(columns=64, rows=4, views=64, center=31.5).save_scan(grid.folder / "scan.h5")
    expected = reconstruct()
    scan = (grid.folder / "scan.h5").read_bytes()
    [cached] = grid.folder.glob(f"w1/cache/*/{hashlib.sha256(scan).hexdigest()}")
    with rotting(cached, len(scan) // 2 | 1) as rot:
        reconstruct()
        rot()
        assert np.array_equal(reconstruct(), expected)
    assert cached.read_bytes() == scan


@pytest.mark.parametrize("blow", ["flip", "remove"])
def test_a_pack_whose_software_is_damaged_while_it_runs_is_run_again(grid, blow):
    save_tar(grid.folder / "env.tar", {"bin/tool": TOOL, "table": TABLE})
    gate = Gate(grid)
    gate.command[3] += '; sort -u "$TRAYGRID_SOFTWARE/table"'
    job = grid.submit("--retries", 0, "--software", "env.tar", *gate.command)
    gate.await_runs(1)
    [table] = grid.folder.glob("w1/software/*/table")
    table.chmod(0o644)
    flip(table, 0) if blow == "flip" else remove(table.parent)
    gate.open()
    grid.run("wait", job)
    assert grid.run("logs", job, 1).stdout == "result 1\n3.25\n"


def test_a_pack_that_alters_its_software_is_told_so(grid):
    save_tar(grid.folder / "env.tar", {"bin/tool": TOOL})
    script = 'cd "$TRAYGRID_SOFTWARE/bin"; chmod u+w tool; echo >> tool'
    job = grid.submit("--retries", 0, "--software", "env.tar", "--", "sh", "-c", script)
    grid.run("wait", job, status=1)
    assert "must not change them" in grid.ask("packs", job)[0]["error"]


@pytest.mark.sandbox("on")
def test_folders_that_are_removed_between_jobs_are_made_again(grid):
    job, expected = job_that_reads_all(grid)
    for folder in ["cache", "software", "outbox", "scratch", "."]:
        assert printed_by(grid, *job) == expected
        remove(grid.folder / "w1" / folder)
    assert printed_by(grid, *job) == expected
    assert printed_by(grid, "--", "seq", 10_000).endswith("\n10000\n")


def test_a_pack_whose_folder_is_removed_while_it_runs_is_run_again(grid):
    gate = Gate(grid)
    gate.command[3] = f"echo early > note; {gate.command[3]}; cat note; true"
    job = grid.submit("--retries", 0, *gate.command)
    gate.await_runs(1)
    remove(grid.folder / "w1/scratch")
    gate.open()
    grid.run("wait", job)
    assert grid.run("logs", job, 1).stdout == "result 1\nearly\n"


def test_a_running_worker_restores_its_own_files(lab):
    lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    data = lab.folder / "w1"
    identity = (data / "worker.json").read_text()
    lab.run("--data", "w1", "set", "hours", "nights", program="traygrid-worker")
    remove(data)
    names = {"worker.json", "owner.json", "agent.sock", "lock"}
    wait_until(lambda: all((data / name).exists() for name in names), "the worker's files")
    assert "another worker" in lab.run("--data", "w1", program="traygrid-worker", status=3).stderr
    assert "nights" in lab.run("--data", "w1", "status", "--json", program="traygrid-worker").stdout

    flip(data / "worker.json", identity.index('"token"') + 12)
    worker.terminate()
    assert worker.wait(20) == 0
    assert (data / "worker.json").read_text() == identity


def test_folders_that_are_damaged_while_the_worker_is_stopped_are_made_again(lab):
    lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    job, expected = job_that_reads_all(lab)
    assert printed_by(lab, *job) == expected
    worker.terminate()
    worker.wait()
    [table] = lab.folder.glob("w1/software/*/table")
    table.chmod(0o644)
    flip(table, 0)
    for folder in ["cache", "outbox", "scratch"]:
        remove(lab.folder / "w1" / folder)
        (lab.folder / "w1" / folder).write_text("no folder")
    lab.start_worker("w1", *ONE_SLOT)
    assert printed_by(lab, *job) == expected


def flip_inline_result(outbox):
    [record] = outbox.glob("*.json")
    flip(record, record.read_text().index('"data":"') + 9)


def drop_checksum(outbox):
    [record] = outbox.glob("*.json")
    result = json.loads(record.read_text())
    result.pop("checksum", None)
    record.write_text(json.dumps(result, separators=(",", ":")))


@pytest.mark.parametrize(
    ("change", "runs"),
    [
        pytest.param(flip_inline_result, 2, id="a bit in the record"),
        pytest.param(lambda outbox: flip(next(outbox.glob("*/*")), 100), 2, id="a bit in a blob"),
        pytest.param(lambda outbox: next(outbox.glob("*/*")).unlink(), 2, id="no blob"),
        pytest.param(lambda outbox: next(outbox.glob("*.json")).unlink(), 2, id="no record"),
        pytest.param(drop_checksum, 1, id="a sound record of the first release"),
    ],
)
def test_a_kept_result_is_right_or_is_computed_again(lab, change, runs):
    master = lab.start_master()
    worker = lab.start_worker("w1", *ONE_SLOT)
    gate = Gate(lab)
    gate.command[3] += "; seq 10000 > big"
    job = lab.submit("--retries", 0, "--collect", "big", *gate.command)
    gate.await_runs(1)
    master.kill()
    gate.open()
    outbox = lab.folder / "w1/outbox"
    wait_until(lambda: any(each.stat().st_size for each in outbox.glob("*.json")), "the result")
    worker.kill()
    worker.wait()

    change(outbox)
    lab.start_master()
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", job, "--out", "r")
    assert (lab.folder / "r/1/stdout").read_text() == "result 1\n"
    assert (lab.folder / "r/1/big").read_text().split() == [str(n) for n in range(1, 10001)]
    assert len(gate.runs()) == runs
