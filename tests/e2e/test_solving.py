"""From particles to a map on a real grid, with results that RELION reads."""

import json
import re
import subprocess

import mrcfile
import numpy as np
import pytest
from lab import Lab
from particles import errors_in_any_frame, read_particles
from playwright.sync_api import expect

pytestmark = pytest.mark.sandbox("on")

SHAPE = ["--box", 40, "--pixel", 3, "--particles", 600, "--snr", 0.25, "--ice", 0.25, "--junk", 0.15]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A simulated project, which three workers have solved in solved/."""
    with Lab(tmp_path_factory.mktemp("project")) as lab:
        lab.start_master()
        for name in "abc":
            lab.start_worker(name, "--cpus", 1, "--backends", "serial")
        lab.run("run", "simulate", *SHAPE, "--out", ".")
        lab.run("run", "solve", "particles.star", "--seeds", 3, "--out", "solved")
        return lab.folder


def relion(folder, program, *words):
    command = [f"relion_{program}", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_solve_finds_the_poses_drops_the_junk_and_reports(project):
    out = project / "solved"
    errors = errors_in_any_frame(out / "refined.star", project / "particles.star")
    assert len(errors) > 480 and np.mean(errors < 10) > 0.9
    figures = json.loads((out / "job.json").read_text())
    assert 55 < figures["junk"] < 110 and figures["seeds_agreeing"] >= 2
    assert figures["resolution_angstroms"] < 9
    for name in "map", "sharpened", "mask", "local_resolution", "class3d/class1":
        assert mrcfile.read(out / f"{name}.mrc").shape == (40, 40, 40)


def test_the_report_shows_its_pictures_without_any_other_file(project, browser):
    with browser.new_page() as page:
        page.set_content((project / "solved/report.html").read_text())
        expect(page.locator("h1")).to_have_text(re.compile(r"A map at \d\.\d\d Å"))
        assert page.evaluate("[...document.images].filter(each => each.naturalWidth > 0).length") >= 10
        assert page.evaluate("[...document.images].every(each => each.naturalWidth > 0)")
        expect(page.locator("svg")).to_have_count(4)


@pytest.mark.parametrize("star", ["refined.star", "class2d/classified.star", "class3d/classified.star"])
def test_relion_reads_every_star_file(project, tmp_path, star):
    relion(project, "reconstruct", "--i", f"solved/{star}", "--o", tmp_path / "map.mrc", "--ctf")
    assert mrcfile.read(tmp_path / "map.mrc").std() > 0


def test_postprocess_agrees_with_relion(lab):
    """Both fit B up to where the FSC reaches 0. In a long, flat tail, chance would decide that."""
    lab.run("run", "simulate", "--box", 48, "--pixel", 2.5, "--particles", 1, "--out", ".")
    truth = mrcfile.read(lab.folder / "true_map.mrc")
    for half, noise in enumerate(np.random.default_rng(1).normal(0, truth.max() / 100, (2, *truth.shape)), 1):
        mrcfile.write(lab.folder / f"half{half}.mrc", (truth + noise).astype(np.float32), voxel_size=2.5)
    lab.run("run", "postprocess", "half1.mrc", "half2.mrc", "--out", "final")
    halves = ["--i", "half1.mrc", "--i2", "half2.mrc", "--mask", "final/mask.mrc"]
    said = relion(lab.folder, "postprocess", *halves, "--angpix", 2.5, "--auto_bfac", "--o", "./post")
    ours = json.loads((lab.folder / "final/job.json").read_text())
    angstroms, b_factor = (
        float(re.search(rf"{lead}: +(\S+)", said)[1]) for lead in ("RESOLUTION", "b-factor of")
    )
    assert abs(120 / ours["resolution_angstroms"] - 120 / angstroms) <= 1
    assert ours["b_factor"] == pytest.approx(b_factor, rel=0.1)


def test_the_steps_chain_as_jobs_and_replicas_agree(lab):
    lab.start_master()
    for name in "ab":
        lab.start_worker(name, "--cpus", 1, "--backends", "serial", "--machine", name)
    made = lab.submit("simulate", "--box", 24, "--pixel", 5, "--particles", 300, "--snr", 1, "--junk", 0.2)
    twice = ["--replicas", 2]
    classes = lab.submit("class2d", f"job:{made}/particles.star", "--classes", 8, "--iterations", 8, *twice)
    selected = lab.submit("select", f"job:{classes}/classified.star")
    first = lab.submit("abinitio", f"job:{selected}/selected.star", "--seeds", 1, "--classes", 2, *twice)
    refined = lab.submit("refine", f"job:{first}/classified.star", "--reference", f"job:{first}/map.mrc")
    halves = [f"job:{refined}/half{number}.mrc" for number in (1, 2)]
    lab.run(
        "run", "postprocess", *halves, "--particles", f"job:{refined}/refined.star", *twice, "--out", "final"
    )
    assert json.loads((lab.folder / "final/job.json").read_text())["resolution_angstroms"] < 14
    assert "<rect" in (lab.folder / "final/views.svg").read_text()


def test_classes_are_selected_on_the_page_by_clicking_them(grid, visitor, project):
    job = grid.ask(
        "run", "class2d", project / "particles.star", "--classes", 6, "--iterations", 5, "--out", "classes"
    )["id"]
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    expect(visitor.button("Class 6")).to_have_attribute("aria-pressed", "false")
    visitor.button("Class 2").click()
    expect(visitor.button("Class 2")).to_have_attribute("aria-pressed", "false")
    visitor.page.get_by_role("button", name=re.compile("Select .* particles")).click()
    expect(visitor.page.locator("h1")).to_contain_text(f"select from job {job}")
    grid.run("wait", job + 1, "--out", "selected")
    kept = set(read_particles(grid.folder / "selected/selected.star")["rlnClassNumber"])
    assert "1" in kept and not kept & {"2", "6"}
