import shutil
import subprocess
from pathlib import Path

import mrcfile
import pytest
from gate import Gate
from lab import wait_until
from phantom import Phantom

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
MB = 1 << 20


def on_small_disk(lab, folder):
    """A command under which `folder` is a 16 MB file system, in a mount namespace of its own."""
    mounted = ["unshare", "-Urm", "sh", "-c", f'mount -t tmpfs -o size=16m none {folder} && exec "$@"', "sh"]
    if subprocess.run([*mounted, "true"], cwd=lab.folder).returncode != 0:
        pytest.skip("this system forbids mounting a tmpfs in a user namespace")
    return mounted


class SmallDisk:
    """The worker `small`, whose data folder is on a small disk."""

    def __init__(self, lab):
        self.lab = lab
        (lab.folder / "small").mkdir()
        mounted = on_small_disk(lab, "small")
        lab.start_master()
        worker = lab.start_worker("small", *ONE_SLOT, under=mounted)
        self.ballast = Path(f"/proc/{worker.pid}/cwd/small/ballast")

    def fill(self, but_bytes=0):
        self.ballast.write_bytes(bytes(shutil.disk_usage(self.ballast.parent).free - but_bytes))

    def free(self):
        self.ballast.unlink()

    def await_log(self, words):
        wait_until(lambda: words in self.lab.log("small"), f"'{words}' in the worker's log")


@pytest.fixture
def disk(lab):
    return SmallDisk(lab)


@pytest.mark.parametrize(
    ("room", "script"),
    [
        pytest.param(0, "cp input out", id="to fetch the input"),
        pytest.param(3 * MB, "cp input out", id="to copy the input"),
        pytest.param(5 * MB, "cp input out", id="for the program"),
        pytest.param(5 * MB, "cp input out; true", id="for a program that does not notice"),
        pytest.param(15 * MB // 2, "cp input out", id="to keep the result"),
    ],
)
def test_a_pack_that_finds_no_room_goes_back_at_no_cost(lab, disk, room, script):
    content = b"ab" * MB
    (lab.folder / "input").write_bytes(content)
    disk.fill(but_bytes=room)
    job = lab.submit("--retries", 0, "--input", "input", "--collect", "out", "--", "sh", "-c", script)
    disk.await_log("a pack goes back")
    disk.free()
    lab.run("wait", job, "--out", "r")
    assert (lab.folder / "r/1/out").read_bytes() == content


def test_an_app_goes_on_elsewhere(lab, disk):
    Phantom(columns=128, rows=4, views=64, center=63.5).save_scan(lab.folder / "scan.h5")
    disk.fill(but_bytes=(lab.folder / "scan.h5").stat().st_size + 16384)
    job = lab.submit("fbp", "scan.h5", "--retries", 0)
    disk.await_log("a pack goes back")
    lab.start_worker("roomy", *ONE_SLOT)
    lab.run("wait", job, "--out", "r")
    assert mrcfile.read(lab.folder / "r/volume.mrc").shape == (4, 128, 128)


def test_a_pack_too_big_for_the_disk_is_explained_and_holds_up_no_other(lab, disk):
    script = "head -c $(({index} == 1 ? 20000000 : 1)) /dev/zero > out"
    job = lab.submit("--retries", 0, "--array", "1-3", "--", "sh", "-c", script)
    wait_until(lambda: "no room" in (lab.ask("workers")[0]["reason"] or ""), "the worker to rest")
    wait_until(lambda: lab.ask("show", job)["packs"]["done"] == 2, "the other packs")
    wait_until(
        lambda: "pack 1 found no room on the disk of small" in lab.run("why", job).stdout, "the reason"
    )
    lab.start_worker("roomy", *ONE_SLOT)
    lab.run("wait", job)


def test_a_small_result_needs_no_room(lab, disk):
    gate = Gate(lab)
    job = lab.submit("--retries", 0, *gate.command)
    gate.await_runs(1)
    disk.fill()
    gate.open()
    lab.run("wait", job)
    assert lab.run("logs", job, 1).stdout == "result 1\n"
    assert gate.runs() == [1]


def test_a_large_result_lands_once_there_is_room(lab, disk):
    disk.fill()
    job = lab.submit("--retries", 0, "--", "seq", 100000)
    disk.await_log("waits for room")
    disk.free()
    lab.run("wait", job)
    assert lab.run("logs", job, 1).stdout.split() == [str(i) for i in range(1, 100001)]


def test_a_pack_that_prints_to_a_full_disk_waits_and_loses_nothing(lab, disk):
    disk.fill(but_bytes=2 * MB)
    job = lab.submit("--retries", 0, "--", "seq", 1000000)
    disk.await_log("waits for room")
    disk.free()
    lab.run("wait", job)
    assert lab.run("logs", job, 1).stdout.split() == [str(i) for i in range(1, 1000001)]


def test_what_a_pack_printed_before_it_found_no_room_is_kept(lab, disk):
    job = lab.submit("--", "sh", "-c", "echo filling >&2; head -c 20000000 /dev/zero")
    wait_until(lambda: "disk is full" in lab.run("logs", job, 1).stderr, "the attempt to be listed")
    assert lab.run("logs", job, 1, "--attempt", 1).stdout.endswith("filling\n")


def test_the_cache_gives_way_when_the_disk_is_smaller_than_its_limit(lab, disk):
    for letter in "abcdef":
        (lab.folder / letter).write_text(letter * 3 * MB)
        lab.run("run", "--retries", 0, "--input", letter, "--out", f"r{letter}", "--", "tail", "-c1", letter)
        assert (lab.folder / f"r{letter}/1/stdout").read_text() == letter


@pytest.mark.disk
def test_the_masters_full_disk_is_named_and_what_fits_goes_first(lab):
    (lab.folder / "master/blobs").mkdir(parents=True)
    lab.start_master(under=on_small_disk(lab, "master/blobs"))
    lab.start_worker("w1", *ONE_SLOT)
    large = lab.submit("--array", "1-4", "--", "head", "-c", 16_000_000, "/dev/urandom")
    wait_until(lambda: "the master's disk, which is full" in lab.run("why", large).stdout, "the reason")
    assert "the master's disk, which is full" in lab.run("workers").stdout
    assert "master/blobs" in lab.log("master").partition("do not fit in")[2]

    lab.run("wait", lab.submit("--", "head", "-c", 10_000, "/dev/urandom"))
    assert lab.ask("show", large)["packs"]["done"] == 0
