"""The owner's say over programs, the link and the last packs, and what the owner is shown in return."""

import os
import shutil
import time

import pytest
from buses import serve
from lab import wait_until
from meter import Tap
from owner import Desk

COPY = ["--input", "data", "--collect", "copy", "--", "cp", "data", "copy"]


@pytest.fixture
def desk(lab):
    return Desk(lab)


def test_finishing_lets_the_running_pack_end_and_takes_no_other(desk):
    desk.start()
    desk.begin_pack("--array", "1-2")
    assert desk.tell("finish").stdout == "Paused as soon as its packs have ended\n"
    desk.await_state("paused", "its packs have ended")
    assert not desk.is_frozen()
    desk.gate.open()
    desk.await_state("paused", "until resumed")
    wait_until(lambda: desk.lab.ask("show", desk.job)["packs"]["done"] == 1, "the result")
    assert desk.gate.runs() == [1]
    desk.tell("resume")
    assert desk.end_pack() == 2
    assert "Own programs for admin: 2 packs" in desk.tell("status").stdout


@pytest.mark.parametrize("when", ["idle", "always"])
def test_a_named_program_stops_packs_while_it_runs(desk, when):
    desk.start()
    desk.begin_pack()
    desk.tell("set", "when", when)
    desk.tell("set", "pause-for", "Steam; My-Long-Named-Renderer.EXE")
    program = shutil.copy(shutil.which("sleep"), desk.lab.folder / "my-long-named-renderer")
    renderer = desk.lab.start("renderer", program, 600)
    desk.await_frozen()
    desk.await_state("in-use", "my-long-named-renderer is running")
    renderer.kill()
    renderer.wait()
    assert desk.end_pack() == 1


def test_files_cross_no_faster_than_the_owner_allows(desk):
    desk.start("--bandwidth", "1M/s")
    (desk.lab.folder / "data").write_bytes(content := os.urandom(1 << 20))
    start = time.monotonic()
    desk.lab.run("run", "--out", "out", *COPY)
    assert time.monotonic() - start > 1.8
    assert (desk.lab.folder / "out/1/copy").read_bytes() == content


def test_on_a_metered_link_a_result_waits_and_nothing_is_fetched(desk):
    lab, metered = desk.lab, [False]
    serve(
        lab.env["DBUS_SYSTEM_BUS_ADDRESS"],
        "org.freedesktop.NetworkManager",
        lambda *_: ("v", (("u", 3 if metered[0] else 4),)),
    )
    with Tap(lab.port, 2e6) as tap:
        invite = lab.invite_file("worker").read_text().strip().partition("&also=")[0]
        lab.start_worker(
            "desk", *desk.RULES, "--cpus", 1, invite=invite.replace(f":{lab.port}", f":{tap.port}")
        )
        job = lab.submit(
            "--retries", 0, "--collect", "noise", "--", "sh", "-c", "head -c 40M /dev/urandom >noise"
        )
        wait_until(lambda: tap.bytes > 1e6, "the upload to begin")
        metered[0] = True
        desk.await_state("in-use", "its link is metered")
        wait_until(lambda: "cannot upload a result yet" in lab.log("desk"), "the upload to be held")
        assert lab.ask("show", job)["packs"]["done"] == 0
        tap.inward.bytes_per_s = float("inf")
        metered[0] = False
        lab.run("wait", job)
        assert [pack["attempts"] for pack in lab.ask("packs", job)] == [1]
