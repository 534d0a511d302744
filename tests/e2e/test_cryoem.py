"""The cryo-EM apps on a real grid, with results that RELION and mrcfile read."""

import io
import json
import shutil
import subprocess

import mrcfile
import numpy as np
import pytest
from lab import Lab, wait_until
from particles import angular_errors, correlation, read_map, read_particles

pytestmark = pytest.mark.sandbox("on")

needs_relion = pytest.mark.skipif(not shutil.which("relion_reconstruct"), reason="RELION is not installed")
REFINE = ["refine", "particles.star", "--reference", "true_map.mrc", "--lowpass", 25, "--iterations", 5]
CPU = ["--cpus", 1, "--backends", "serial"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A simulated project, with a refinement on one worker in Refine/."""
    with Lab(tmp_path_factory.mktemp("project")) as lab:
        lab.run("run", "simulate", "--box", 40, "--pixel", 4, "--particles", 600, "--snr", 0.3, "--out", ".")
        lab.run("run", *REFINE, "--backend", "serial", "--out", "Refine")
        return lab.folder


@pytest.fixture
def pool(lab, project):
    """A master and three workers, beside a copy of the project."""
    shutil.copytree(project / "Particles", lab.folder / "Particles")
    for name in ("particles.star", "true_map.mrc"):
        shutil.copy(project / name, lab.folder)
    return lab.start_master(), [lab.start_worker(name, *CPU) for name in ("w1", "w2", "w3")]


def relion(folder, program, *words):
    subprocess.run([f"relion_{program}", *map(str, words)], cwd=folder, check=True, capture_output=True)


def test_refine_finds_the_poses_and_writes_valid_files(project):
    out = project / "Refine"
    assert np.median(angular_errors(out / "refined.star", project / "particles.star")) < 4
    assert correlation(out / "map.mrc", project / "true_map.mrc") > 0.95
    assert sorted(set(read_particles(out / "refined.star")["rlnRandomSubset"])) == ["1", "2"]
    assert json.loads((out / "job.json").read_text())["resolution_angstroms"] < 11.5
    assert "<polyline" in (out / "fsc.svg").read_text()
    for path in [*out.glob("*.mrc"), project / "Particles/stack_00001.mrcs"]:
        assert mrcfile.validate(path, print_file=io.StringIO())
        with mrcfile.open(path) as file:
            assert file.voxel_size.x == pytest.approx(4)


@needs_relion
def test_relion_takes_up_where_refine_ends(project, tmp_path):
    correlations = []
    for star in ("particles.star", "Refine/refined.star"):
        relion(project, "reconstruct", "--i", star, "--o", tmp_path / "relion.mrc", "--ctf")
        correlations.append(correlation(tmp_path / "relion.mrc", project / "true_map.mrc"))
    assert correlations[1] > correlations[0] - 0.03 > 0.7

    mrcfile.write(tmp_path / "mask.mrc", np.ones((40, 40, 40), np.float32), voxel_size=4)
    halves = ["--i", "Refine/half1.mrc", "--i2", "Refine/half2.mrc"]
    relion(
        project,
        "postprocess",
        *halves,
        "--mask",
        tmp_path / "mask.mrc",
        "--angpix",
        4,
        "--o",
        tmp_path / "post",
    )
    assert "_rlnFinalResolution" in (tmp_path / "post.star").read_text()


def test_a_refinement_survives_a_pause_a_lost_worker_and_a_restart(lab, pool, project):
    master, workers = pool
    job = lab.submit(*REFINE)
    wait_until(lambda: lab.ask("show", job)["figures"].get("iteration"), "the first iteration")
    lab.run("pause", job)
    lab.run("fetch", job, "--out", "early", status=None)
    assert correlation(lab.folder / "early/iterations/001/map.mrc", project / "true_map.mrc") > 0.5
    assert not (lab.folder / "early/refined.star").exists()

    lab.run("resume", job)
    workers[0].kill()
    master.kill()
    master.wait()
    lab.start_master("--lease-timeout", "2s")
    lab.run("wait", job)
    lab.run("fetch", job, "--out", "out")
    assert len({pack["worker"] for pack in lab.ask("packs", job)}) > 1
    assert correlation(lab.folder / "out/map.mrc", project / "Refine/map.mrc") >= 0.999


@pytest.mark.parametrize("method", [["fourier"], ["art", "--iterations", 2]], ids=lambda method: method[0])
def test_three_workers_less_one_reconstruct_the_map_of_one(lab, pool, method):
    _, workers = pool
    words = ["reconstruct", "particles.star", "--method", *method]
    lab.run("run", "--local", *words, "--out", "one")
    job = lab.submit(*words)
    workers[1].terminate()
    lab.run("wait", job)
    lab.run("fetch", job, "--out", "three")
    one, three = (read_map(lab.folder / name / "map.mrc") for name in ("one", "three"))
    assert np.linalg.norm(three - one) < 1e-5 * np.linalg.norm(one)


def test_aligned_particles_can_be_reconstructed_from_anywhere(lab, project):
    lab.run(
        "run", "align", project / "particles.star", "--references", project / "true_map.mrc", "--out", "Align"
    )
    assert mrcfile.validate(lab.folder / "Align/averages.mrcs", print_file=io.StringIO())
    lab.run("run", "reconstruct", "Align/aligned.star", "--out", "Map")
    assert correlation(lab.folder / "Map/map.mrc", project / "true_map.mrc") > 0.9


def test_a_truncated_stack_is_named_before_anything_is_sent(lab, pool):
    stack = lab.folder / "Particles/stack_00004.mrcs"
    stack.write_bytes(stack.read_bytes()[:-100])
    assert "stack_00004.mrcs is truncated" in lab.run("submit", *REFINE, status=2).stderr
    assert lab.ask("jobs") == []


def test_noise_fails_and_leaves_no_map_that_could_pass_for_a_result(lab, project):
    noise = np.random.default_rng(1).normal(size=(100, 40, 40)).astype(np.float32)
    mrcfile.write(lab.folder / "noise.mrcs", noise, voxel_size=4)
    words = ["refine", "noise.mrcs", "--reference", project / "true_map.mrc", "--iterations", 2]
    assert "add nothing to the reference" in lab.run("run", *words, "--out", "out", status=1).stderr
    assert (lab.folder / "out/iterations/001/map.mrc").exists()
    assert not (lab.folder / "out/map.mrc").exists()
