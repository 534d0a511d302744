"""Data that is read and written in place, on a folder that workers share and the master does not."""

import json
import os
import shutil

import mrcfile
import numpy as np
import pytest
from api import Api, ScriptedWorker, inline
from lab import Lab, wait_until
from meter import Meter
from phantom import Phantom
from recipes import run_recipe
from stored import stored_blobs

pytestmark = pytest.mark.sandbox("on")

ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture
def share(lab):
    (lab.folder / "server").mkdir()
    lab.start_master()
    return lab.folder / "server"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("project")) as lab:
        lab.run("run", "simulate", "--box", 32, "--pixel", 5, "--particles", 2000, "--out", "ribosome")
        shutil.copy(lab.folder / "ribosome/true_map.mrc", lab.folder / "ribosome/start.mrc")
        return lab.folder / "ribosome"


def test_align_sends_next_to_nothing_through_the_master(lab, project):
    share = lab.folder / "server"
    shutil.copytree(project, share / "ribosome")
    with Meter(lab) as meter:
        for name in ("w1", "w2"):
            lab.start_worker(name, *ONE_SLOT, "--share", f"{share}:rw")
        before = meter.bytes
        run_recipe(lab, "shared", {"/lab": str(share), "--shared": "--angle-step 30 --shared"})
        data_bytes = sum(path.stat().st_size for path in share.rglob("Particles/*"))
        assert meter.bytes - before < data_bytes / 50
    out = share / "ribosome/aligned"
    assert (out / "aligned.star").read_text().count("@") == 2000
    assert not list(out.glob(".traygrid*"))
    assert all(
        "modified_at" in each for each in json.loads((out / "job.json").read_text())["inputs"].values()
    )


def test_outputs_are_the_same_on_a_writable_share_and_through_the_master(lab, share):
    Phantom(columns=64, rows=40, views=60, center=32).save_scan(share / "scan.h5")
    scan = ["fbp", share / "scan.h5", "--center", 32, "--shared", share]
    reader = lab.start_worker("reader", *ONE_SLOT, "--share", share)
    assert "Uploaded" not in lab.run("run", *scan, "--out", share / "fetched").stderr

    (share / "direct").mkdir(mode=0o770)
    job = lab.submit(*scan, "--out", share / "direct")
    assert f"--share {share}/direct:rw" in lab.run("why", job).stdout
    reader.terminate()
    lab.start_worker("writer", *ONE_SLOT, "--share", f"{share}:rw")
    lab.run("wait", job)
    assert Api.as_role(lab, "admin").get(f"jobs/{job}/outputs/volume.mrc").status == 409
    assert (share / "direct/volume.mrc").stat().st_mode & 0o666 == (share / "direct").stat().st_mode & 0o666
    volume = share / "direct/volume.mrc"
    times = (0, volume.stat().st_mtime)
    os.utime(volume, (0, 1000))
    assert "has changed since" in lab.run("fetch", job, "--out", "copy", "--delete", status=2).stderr
    os.utime(volume, times)
    lab.run("fetch", job, "--out", "copy", "--delete")
    for folder in (share / "direct", lab.folder / "copy"):
        assert np.array_equal(mrcfile.read(folder / "volume.mrc"), mrcfile.read(share / "fetched/volume.mrc"))


def test_a_commands_input_is_read_in_place_only_by_workers_that_share_it(lab, share):
    (share / "data").mkdir()
    for index in (1, 2):
        (share / f"data/{index}").write_text(f"row {index}\n")
    (lab.folder / "mounted").symlink_to(share)
    (lab.folder / "own").write_text("own\n")
    lab.start_worker("stranger", *ONE_SLOT)
    inputs = ["--input", "mounted/data/{index}", "--input", "own", "--shared", "mounted"]
    script = "cat own mounted/data/{index}; readlink mounted/data/{index}; ! echo x > mounted/data/{index}"
    job = lab.submit("--array", "1-2", *inputs, "--", "sh", "-c", script)
    assert "no connected worker has the share" in lab.run("why", job).stdout
    lab.start_worker("member", *ONE_SLOT, "--share", f"{lab.folder}/mounted/")
    lab.run("wait", job, "--out", "r")
    assert (lab.folder / "r/2/stdout").read_text() == f"own\nrow 2\n{lab.folder}/mounted/data/2\n"


@pytest.mark.parametrize(("content", "words"), [("other", "another modification time"), ("x", "had 5 bytes")])
def test_a_file_that_changes_right_after_the_submission_is_named(lab, share, content, words):
    (share / "data").write_text("first")
    job = lab.submit("--input", share / "data", "--shared", share, "--", "cat", "data")
    (share / "data").write_text(content)
    lab.start_worker("w1", *ONE_SLOT, "--share", share)
    failure = lab.run("wait", job, status=1).stderr
    assert f"{share}/data has changed" in failure
    assert words in failure


def test_a_change_while_a_pack_reads_fails_it(lab, share):
    (share / "data").write_text("first")
    share.chmod(0o777)  # Under root, packs run as nobody.
    lab.start_worker("w1", *ONE_SLOT, "--share", f"{share}:rw")
    script = f"touch {share}/begun; until [ -e {share}/go ]; do sleep 0.02; done"
    job = lab.submit("--input", share / "data", "--shared", f"{share}:rw", "--", "sh", "-c", script)
    wait_until((share / "begun").exists, "the pack")
    os.utime(share / "data", (0, 1000))
    (share / "go").touch()
    assert "has changed" in lab.run("wait", job, status=1).stderr


def test_an_apps_changed_input_fails_its_job(lab, share):
    Phantom(columns=32, rows=2, views=30, center=16).save_scan(share / "scan.h5")
    job = lab.submit("fbp", share / "scan.h5", "--shared", share)
    os.utime(share / "scan.h5", (0, 1000))
    lab.start_worker("w1", *ONE_SLOT, "--share", share)
    assert "scan.h5 has changed" in lab.run("wait", job, status=1).stderr


def test_a_path_must_lie_on_a_share_that_the_job_names(lab, share):
    api = Api.as_role(lab, "user")
    command = {"app": "command", "params": {"argv": ["true"]}, "needs": {"shares": [{"path": "/lab"}]}}
    for path, status in [("/lab/x", 201), ("/lab/../etc/passwd", 400), ("/laboratory/x", 400)]:
        assert api.post("jobs", command | {"inputs": [{"name": "x", "path": path}]}).status == status
    assert "no such folder" in lab.run("submit", "--shared", "absent", "--", "true", status=2).stderr


def test_fetch_deletes_only_a_job_that_has_ended(lab, share):
    job = lab.submit("--", "head", "-c", 100_000, "/dev/zero")
    assert "would stop it" in lab.run("fetch", job, "--out", "r", "--delete", status=2).stderr
    lab.start_worker("w1", *ONE_SLOT)
    lab.run("wait", job)
    lab.run("fetch", job, "--out", "r", "--delete")
    assert (lab.folder / "r/1/stdout").stat().st_size == 100_000
    assert lab.ask("jobs") == []
    wait_until(lambda: not stored_blobs(lab), "its blob to go")


def test_a_worker_whose_share_is_not_mounted_makes_no_folder_in_its_place(lab, share):
    Phantom(columns=32, rows=2, views=30, center=16).save_scan(lab.folder / "scan.h5")
    job = lab.submit("fbp", "scan.h5", "--shared", share, "--out", share / "out")
    (share / "out").rmdir()
    lab.start_worker("w1", *ONE_SLOT, "--share", f"{share}:rw")
    assert "is its share mounted?" in lab.run("wait", job, status=1).stderr
    assert not list(share.iterdir())


def test_one_workers_plan_does_not_decide_a_replicated_job(lab, share):
    (share / "pair.xyz").write_text("2\n\nO 0 0 0\nO 0 0 3\n")
    words = ["rdf", share / "pair.xyz", "--cell", 20, "--max", 8, "--bins", 4]
    lab.run("run", "--local", *words, "--out", "right")
    liar = ScriptedWorker(
        lab, "liar", apps={"rdf": 2}, paths=[{"backend": "serial"}], shares=[{"path": str(share)}]
    )
    job = lab.submit(*words, "--shared", share, "--replicas", 3)
    [step] = liar.sync()["leases"]
    plan = {"outputs": [{"name": "rdf.csv", "parts": [inline("wrong")]}]}
    liar.sync([{"attempt": step["attempt"], "outcome": "done", "plan": plan}], leaving=True)

    for name in ("w1", "w2", "w3"):
        lab.start_worker(name, *ONE_SLOT, "--share", share, "--machine", name)
    lab.run("wait", job, "--out", "r")
    assert (lab.folder / "r/rdf.csv").read_text() == (lab.folder / "right/rdf.csv").read_text()
