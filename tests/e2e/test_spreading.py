"""One job on many workers: who gets how much, and what comes of a slow or a stalled one."""

import os
import re
import signal
from collections import Counter

import mrcfile
import numpy as np
import pytest
from lab import Lab, wait_until
from meter import Tap
from particles import correlation
from phantom import Phantom
from processes import descendants

ONE_CORE = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("project")) as lab:
        lab.run("run", "simulate", "--box", 64, "--particles", 2000, "--snr", 0.2, "--out", ".")
        return lab.folder


def refine(lab, project, iterations):
    """Returns how many packs each worker has computed, the plan steps aside."""
    inputs = [project / "particles.star", "--reference", project / "true_map.mrc"]
    job = lab.ask("run", "refine", *inputs, "--iterations", iterations, "--out", "out")["id"]
    assert correlation(lab.folder / "out/map.mrc", project / "true_map.mrc") > 0.85
    return Counter(pack["worker"] for pack in lab.ask("packs", job) if pack["index"] > 0)


def test_eight_workers_all_take_part_in_a_refinement_and_none_does_over_a_quarter(lab, project):
    lab.start_master()
    for number in range(8):
        lab.start_worker(f"w{number}", *ONE_CORE)
    packs = refine(lab, project, 3)
    assert len(packs) == 8
    assert max(packs.values()) <= packs.total() / 4


def test_a_refinement_does_not_wait_for_a_worker_whose_link_is_too_slow_for_its_share(lab, project):
    lab.start_master()
    lab.start_worker("near", *ONE_CORE)
    with Tap(lab.port, 20e3) as tap:
        invite = re.sub("&also=.*", "", lab.invite_file("worker").read_text().strip())
        lab.start_worker("far", *ONE_CORE, invite=invite.replace(f":{lab.port}", f":{tap.port}"))
        refine(lab, project, 2)
        images_bytes = sum(path.stat().st_size for path in project.glob("Particles/*"))
        assert tap.bytes < images_bytes / 10


def test_a_stalled_worker_that_wakes_late_cannot_touch_a_volume_on_a_share(lab):
    share = lab.folder / "server"
    share.mkdir()
    Phantom(columns=768, rows=48, views=400, center=384).save_scan(share / "scan.h5")
    words = ["fbp", share / "scan.h5", "--center", 384, "--method", "direct"]
    lab.run("run", "--local", *words, "--backend", "serial", "--out", "local")

    lab.start_master("--lease-timeout", "2s")
    stalled = lab.start_worker("stalled", *ONE_CORE, "--share", f"{share}:rw")
    job = lab.submit(*words, "--shared", share, "--out", share / "out")
    wait_until(lambda: list(share.glob("out/.traygrid-job-*/drafts/*@*")), "the first claim")
    [draft] = {str(claim).rpartition("@")[0] for claim in share.glob("out/.traygrid-job-*/drafts/*@*")}
    processes = [stalled.pid, *descendants(stalled.pid)]
    with open(draft, "r+b") as still_open:
        try:
            for process in processes:
                os.kill(process, signal.SIGSTOP)
            lab.start_worker("other", *ONE_CORE, "--share", f"{share}:rw")
            lab.run("wait", job)
        finally:
            for process in processes:
                os.kill(process, signal.SIGCONT)
        still_open.write(b"\xff" * 100_000)
    expected = mrcfile.read(lab.folder / "local/volume.mrc")
    assert np.allclose(mrcfile.read(share / "out/volume.mrc"), expected, atol=1e-5 * expected.max())
