"""A command gets one present version of each input, with its time, under a name that it can find."""

import mmap
import os
import threading
import time

import pytest
import traygrid
from api import Api
from gate import Gate
from lab import wait_until
from traygrid._submit import hashing

FLAGS = {"inputs": "--input", "decimal_comma": "--decimal-comma", "collect_optional": "--collect-optional"}


def by_command(lab, argv, **options):
    """Both ways to submit return the job's number, or why it was refused."""
    flags = [word for name, value in options.items() for word in (FLAGS.get(name, f"--{name}"), value)]
    done = lab.run("submit", *flags, "--", *argv, status=None)
    return int(done.stdout) if done.returncode == 0 else done.stderr


def by_python(lab, argv, **options):
    with traygrid.connect(lab.invite_file("admin")) as grid:
        try:
            return grid.submit(argv, **options).id
        except traygrid.BadInput as error:
            return str(error)


either_client = pytest.mark.parametrize("submit", [by_command, by_python])


@pytest.fixture(autouse=True)
def within_the_lab(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", lab.env["XDG_CACHE_HOME"])


def printed(lab, job):
    assert isinstance(job, int), job
    lab.run("wait", job)
    return "".join(lab.run("logs", job, pack["index"]).stdout for pack in lab.ask("packs", job))


def await_settled(path):
    wait_until(lambda: time.time() > path.stat().st_ctime + 0.05, "the file's time to be in the past")


def mapped(path, size):
    """Its first page is written to, so that further changes there leave the file's times alone."""
    with path.open("w+b") as file:
        file.truncate(size)
        memory = mmap.mmap(file.fileno(), 0)
    memory[:3] = b"old"
    await_settled(path)
    return memory


@either_client
def test_a_change_through_an_open_mapping_reaches_the_next_job(grid, submit):
    with mapped(grid.folder / "data", 2 << 20) as memory:
        first = submit(grid, ["head", "-c", 3, "data"], inputs="data")
        memory[:3] = b"new"
        second = submit(grid, ["head", "-c", 3, "data"], inputs="data")
    assert [printed(grid, first), printed(grid, second)] == ["old", "new"]


def test_a_file_that_changes_between_its_blobs_is_refused(lab, monkeypatch):
    lab.start_master()
    with mapped(lab.folder / "data", 3000) as memory:
        monkeypatch.setattr(hashing, "BLOB_BYTES", 1000)
        read_range, first_is_read = hashing.read_range, threading.Event()

        def read_then_change(path, offset, size):
            assert offset == 0 or first_is_read.wait(30)
            content = read_range(path, offset, size)
            memory[:3] = memory[-3:] = b"new"
            first_is_read.set()
            return content

        monkeypatch.setattr(hashing, "read_range", read_then_change)
        assert "still being written" in by_python(lab, ["true"], inputs="data")


def test_all_packs_of_a_local_run_see_a_small_input_as_it_was_submitted(lab):
    (lab.folder / "data").write_text("old")
    alone = ["--cpus", len(os.sched_getaffinity(0))]
    script = f"cat data; printf new > {lab.folder}/data"
    lab.run("run", "--array", "1-2", *alone, "--input", "data", "--out", "r", "--", "sh", "-c", script)
    assert [(lab.folder / f"r/{index}/stdout").read_text() for index in (1, 2)] == ["old", "old"]


def test_a_local_run_fails_if_a_large_input_changes_even_through_a_mapping(lab):
    gate = Gate(lab)
    with mapped(lab.folder / "data", 129 << 20) as memory:
        run = lab.start("run", "traygrid", "run", "--input", "data", "--out", "r", *gate.command)
        gate.await_runs(1)
        memory[:3] = b"new"
        gate.open()
        assert run.wait(60) == 2
    assert "data changed while the job ran" in lab.log("run")
    assert not os.listdir(lab.folder / "r")


@either_client
def test_inputs_keep_their_times(grid, submit):
    (grid.folder / "d/empty").mkdir(parents=True)
    (grid.folder / "d/a").write_text("a")
    for name, seconds in (("d/a", 1_500_000_000), ("d/empty", 1_000_000_000)):
        os.utime(name, ns=(0, seconds * 10**9 + 1000))
    job = submit(grid, ["stat", "-c", "%.6Y", "d/a", "d/empty"], inputs="d")
    assert printed(grid, job).split() == ["1500000000.000001", "1000000000.000001"]


@pytest.mark.sandbox("on")
@either_client
def test_a_command_finds_inputs_by_the_paths_that_were_given(grid, submit):
    home = grid.folder
    (home / "a b.txt").write_text("A")
    (home / "c.txt").write_text("C")
    (home / "t.csv").write_text(f"File\n{home}/a b.txt\n../{home.name}/c.txt\n")
    script = 'cat "$0" "{file}" "$TRAYGRID_COLUMN_File" > "{file}.out"; cat *.out'
    job = submit(grid, ["sh", "-c", script, "{file}"], table="t.csv", inputs="{file}", collect="{file}.out")
    assert printed(grid, job) == "AAACCC"
    assert Api.as_role(grid, "admin").get(f"jobs/{job}/packs/1").json["values"][0] == f"{home}/a b.txt"

    (home / "run").write_text("#!/bin/sh\necho found")
    (home / "run").chmod(0o755)
    assert printed(grid, submit(grid, [home / "run"], inputs=home / "run")) == "found\n"


@either_client
def test_a_decimal_comma_must_be_explained_and_an_encoding_can_be_named(grid, submit):
    (grid.folder / "t.csv").write_text("Alpha;Town\n0,5;Łódź\n", "cp1250")
    argv, options = ["echo", "{alpha}", "{town}"], {"table": "t.csv", "encoding": "windows-1250"}
    assert "'0,5' in column 'Alpha'" in submit(grid, argv, **options)
    assert printed(grid, submit(grid, argv, **options, decimal_comma="convert")) == "0.5 Łódź\n"
    assert printed(grid, submit(grid, argv, **options, decimal_comma="keep")) == "0,5 Łódź\n"


@either_client
def test_an_optional_file_comes_back_from_the_packs_that_have_it(grid, submit):
    job = submit(grid, ["sh", "-c", "test {index} = 2 || touch log"], array="1-2", collect_optional="lo[g]")
    grid.run("wait", job, "--out", "r")
    assert list(grid.folder.glob("r/*/log")) == [grid.folder / "r/1/log"]


def test_a_table_is_refused_by_its_size_only_past_the_documented_limit(lab):
    for mebibytes, complaint in ((256, "is a workbook"), (257, "256")):
        with open("t.csv", "wb") as table:
            table.write(b"PK\3\4")
            table.truncate(mebibytes << 20)
        assert complaint in by_command(lab, ["true"], table="t.csv")
