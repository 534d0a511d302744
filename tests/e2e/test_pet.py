"""mlem on a real grid, with images that nibabel reads."""

import json

import nibabel
import numpy as np
import pytest
import traygrid

pytestmark = pytest.mark.sandbox("on")

RINGS, DETECTORS, RADIUS, RING_PITCH = 10, 64, 40.0, 4.0
SOURCE = np.array([9.0, -5.0, 4.5])
DECAYS = 30_000
MLEM = ["mlem", "scan.lmDat", "--crystals", "scanner.lut", "--size", "30,24,14", "--voxel", "2,2,3"]


def crystals_hit(ways):
    """-1 for a photon that leaves by the open end."""
    across = (ways[:, :2] ** 2).sum(axis=1)
    outward = ways[:, :2] @ SOURCE[:2] / across
    flight = np.sqrt(outward**2 + (RADIUS**2 - SOURCE[:2] @ SOURCE[:2]) / across) - outward
    x, y, z = (SOURCE + flight[:, None] * ways).T
    ring = np.floor(z / RING_PITCH + RINGS / 2)
    detector = np.round(np.arctan2(y, x) / (2 * np.pi) * DETECTORS) % DETECTORS
    return np.where((ring >= 0) & (ring < RINGS), ring * DETECTORS + detector, -1)


@pytest.fixture
def events(lab):
    """Writes a scan of a point source in YRT-PET's files, and gives the number of its events."""
    ring, detector = np.divmod(np.arange(RINGS * DETECTORS), DETECTORS)
    angle = 2 * np.pi * detector / DETECTORS
    normals = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    places = RADIUS * normals + np.outer(ring - (RINGS - 1) / 2, [0, 0, RING_PITCH])
    np.hstack([places, normals]).astype("<f4").tofile(lab.folder / "scanner.lut")

    ways = np.random.default_rng(1).normal(size=(DECAYS, 3))
    records = np.column_stack([np.arange(DECAYS), crystals_hit(ways), crystals_hit(-ways)])
    records = records[records.min(axis=1) >= 0]
    records.astype("<u4").tofile(lab.folder / "scan.lmDat")
    return len(records)


def voxels(folder, name="image.nii"):
    return nibabel.load(folder / name).get_fdata()


def test_nibabel_finds_the_source_where_it_is(lab, events):
    lab.run("run", *MLEM, "--out", "out")
    out = lab.folder / "out"
    image = nibabel.load(out / "image.nii")
    assert image.shape == (30, 24, 14)
    assert image.header.get_xyzt_units()[0] == "mm"
    assert np.array_equal(image.get_qform(), image.get_sform())
    assert np.allclose(image.affine @ [14.5, 11.5, 6.5, 1], [0, 0, 0, 1])
    peak = np.unravel_index(voxels(out).argmax(), image.shape)
    assert np.allclose(nibabel.affines.apply_affine(image.affine, peak), SOURCE)
    assert voxels(out).sum() == pytest.approx(DECAYS, rel=0.05)
    assert (voxels(out) * voxels(out, "sensitivity.nii")).sum() == pytest.approx(events, rel=1e-5)
    assert json.loads((out / "job.json").read_text())["events_used"] == events
    assert (out / "preview.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("events")
def test_an_attenuation_map_from_nibabel_is_read_where_its_quaternion_puts_it(lab):
    """A ball of matter around the source lets the same share through in every direction."""
    affine = np.array([[0, 0, 1, -20], [-1, 0, 0, 15], [0, -1, 0, 24], [0, 0, 0, 1.0]])
    places = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices((40, 40, 50)), 0, -1))
    per_mm = 0.02 * (np.linalg.norm(places - SOURCE, axis=-1) < 15)
    image = nibabel.Nifti1Image(per_mm, None, nibabel.Nifti1Header(endianness=">"))
    image.set_qform(affine, "scanner")
    image.set_data_dtype(">i2")
    nibabel.save(image, lab.folder / "mu.nii.gz")
    lab.run("run", *MLEM, "--attenuation", "mu.nii.gz", "--out", "out")
    assert voxels(lab.folder / "out").sum() == pytest.approx(DECAYS * np.exp(0.02 * 30), rel=0.05)
    description = nibabel.load(lab.folder / "out/image.nii").header["descrip"].item()
    assert description.startswith(b"Not corrected for randoms, scatter")


def test_frames_of_unequal_length_show_the_same_activity_on_a_fourth_axis(lab, events):
    """The source decays once in each millisecond, and the table says that a crystal misses a fifth."""
    (lab.folder / "table.txt").write_text("0.8\n" * RINGS * DETECTORS)
    words = ["--efficiencies", "table.txt", "--frames", "0,6,30", "--filter", 3, "--iterations", 5]
    lab.run("run", *MLEM, *words, "--out", "out")
    out = lab.folder / "out"
    image = nibabel.load(out / "image.nii")
    assert image.shape == (30, 24, 14, 2)
    assert image.header.get_xyzt_units() == ("mm", "sec")
    assert image.header["intent_name"].item() == b"Bq/mL"
    millilitres = np.prod(image.header.get_zooms()[:3]) / 1000
    assert voxels(out).sum(axis=(0, 1, 2)) * millilitres == pytest.approx([1000 / 0.8**2] * 2, rel=0.05)
    frames = np.genfromtxt(out / "frames.csv", delimiter=",", names=True)
    assert frames["end_s"].tolist() == [6, 30]
    assert frames["prompts"].sum() == events


def test_replicated_shards_on_three_workers_give_the_image_of_one(lab, events):
    words = [*MLEM, "--iterations", 2, "--subsets", 2]
    lab.run("run", "--local", *words, "--out", "one")
    lab.start_master()
    for name in ("w1", "w2", "w3"):
        lab.start_worker(name, "--cpus", 1, "--backends", "serial", "--machine", name)
    job = lab.ask("run", *words, "--shards", 3, "--replicas", 2, "--out", "three")["id"]
    assert len({pack["worker"] for pack in lab.ask("packs", job)}) > 1
    assert lab.ask("show", job)["figures"]["events_used"] == events
    one, three = voxels(lab.folder / "one"), voxels(lab.folder / "three")
    assert np.linalg.norm(three - one) < 1e-5 * np.linalg.norm(one)


def test_python_and_the_page_run_it_from_its_description(grid, events, visitor, monkeypatch):
    monkeypatch.chdir(grid.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", grid.env["XDG_CACHE_HOME"])
    invite = grid.invite_file("admin").read_text().strip()
    with traygrid.connect(invite) as client:
        job = client.submit_app(
            "mlem", "scan.lmDat", crystals="scanner.lut", size=(10, 8, 6), voxel=6, frames=[0, 7.5, 30]
        )
        assert job.wait().status().figures["events_used"] == events
        assert voxels(job.fetch("python")).shape == (10, 8, 6, 2)

    visitor.log_in(invite)
    visitor.open("submit")
    visitor.page.get_by_role("radio", name="mlem").check()
    visitor.choose("Choose files", [grid.folder / "scan.lmDat", grid.folder / "scanner.lut"])
    typed = {"Events": "scan.lmDat", "Crystals": "scanner.lut", "Size": "10 x 8 x 6", "Voxel": "6"}
    for label, text in typed.items():
        visitor.field(f"{label} (required)").fill(text)
    visitor.field("Frames").fill("0, 7.5, 30")
    visitor.submit()
    visitor.sees_state("done")
    grid.run("fetch", job.id + 1, "--out", "page")
    np.testing.assert_allclose(voxels(grid.folder / "page"), voxels(grid.folder / "python"), rtol=1e-5)


@pytest.mark.usefixtures("events")
def test_another_scanners_map_is_refused_before_anything_is_sent(grid):
    table = grid.folder / "scanner.lut"
    table.write_bytes(table.read_bytes()[: 24 * 100])
    assert "is it this scanner's map?" in grid.run("submit", *MLEM, status=2).stderr
    assert grid.ask("jobs") == []
