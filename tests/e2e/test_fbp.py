"""`traygrid run fbp` on files that other programs wrote, with results that other programs read."""

import io
import json
import shlex

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from lab import ROOT
from phantom import BEAM_COUNTS, DARK_COUNTS, Phantom

pytestmark = pytest.mark.sandbox("on")

TOMO = ROOT.parent / "shared" / "data" / "tomo"
needs_real_scans = pytest.mark.skipif(not TOMO.is_dir(), reason="the real scans are not in ../shared/data")

PHANTOM = Phantom(columns=96, rows=12, views=120, center=50.3)
DEGREES = np.arange(PHANTOM.views) * 180 / PHANTOM.views
COUNTS = np.stack([PHANTOM.counts(angle) for angle in np.radians(DEGREES)])
FLATS = np.full((4, *COUNTS.shape[1:]), DARK_COUNTS + BEAM_COUNTS, np.uint16)
DARKS = np.full((2, *COUNTS.shape[1:]), DARK_COUNTS, np.uint16)
ROW = 6


def reconstruct(lab, *words, out="out"):
    """Returns the volume, and what job.json says."""
    lab.run("run", "fbp", *words, "--out", out)
    folder = lab.folder / out
    assert (folder / "preview.png").read_bytes().startswith(b"\x89PNG")
    return mrcfile.read(folder / "volume.mrc"), json.loads((folder / "job.json").read_text())


def save_exchange(path, counts=COUNTS, **storage):
    with h5py.File(path, "w") as file:
        file.create_dataset("exchange/data", data=counts, **storage)
        file["exchange/data_white"] = np.resize(FLATS, (1, *counts.shape[1:]))
        file["exchange/data_dark"] = np.resize(DARKS, (1, *counts.shape[1:]))
        file["exchange/theta"] = np.radians(DEGREES)


# Each of these saves the phantom's scan in a folder, and returns the arguments that read it from there.


def stored_by_sinogram(folder):
    save_exchange(folder / "scan.h5")
    with h5py.File(folder / "scan.h5", "a") as file:
        del file["exchange/data"]
        file["exchange/data"] = COUNTS.transpose(1, 0, 2).astype(">f4")
        file["exchange/data"].attrs["axes"] = "y:theta:x"
    return ["scan.h5"]


def nxtomo_over_several_files(folder):
    (folder / "raw").mkdir()
    (folder / "processed").mkdir()
    parts = {"dark": DARKS, "flat": FLATS, "views": COUNTS}
    layout = h5py.VirtualLayout((6 + PHANTOM.views, *COUNTS.shape[1:]), np.uint16)
    first = 0
    for name, frames in parts.items():
        with h5py.File(folder / "raw" / f"{name}.h5", "w") as file:
            file.create_dataset("data", data=frames, compression="gzip", shuffle=True)
        layout[first : first + len(frames)] = h5py.VirtualSource(f"../raw/{name}.h5", "data", frames.shape)
        first += len(frames)
    with h5py.File(folder / "raw" / "motor.h5", "w") as file:
        file["rotation"] = np.concatenate([np.zeros(6), DEGREES])
    with h5py.File(folder / "processed" / "scan.nx", "w") as file:
        detector = file.create_group("entry0000/instrument/detector")
        detector.create_virtual_dataset("data", layout)
        detector["image_key"] = np.repeat([2, 1, 0], [2, 4, PHANTOM.views])
        file["entry0000/sample/rotation_angle"] = h5py.ExternalLink(folder / "raw" / "motor.h5", "rotation")
    return ["processed/scan.nx"]


def folder_of_tiffs(folder):
    scan = folder / "Größe 1"
    scan.mkdir()
    for name, frames in {"proj": COUNTS, "flat": FLATS, "dark": DARKS}.items():
        for number, frame in enumerate(frames, 1):
            tifffile.imwrite(scan / f"{name}_{number}.TIF", frame, byteorder=">", compression="zlib")
    (scan / "._proj_1.TIF").write_bytes(b"resource fork")
    lines = ["Nr;Winkel", *(f"{n};{angle:.1f}°".replace(".", ",") for n, angle in enumerate(DEGREES, 1))]
    (folder / "angles.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    return [f"{scan}/", "--angles", "angles.csv"]


def imagej_stack(folder):
    tifffile.imwrite(folder / "scan.tif", COUNTS, imagej=True, truncate=True)
    tifffile.imwrite(folder / "flat.tif", FLATS, photometric="rgb", planarconfig="separate")
    mrcfile.write(folder / "dark.mrc", DARKS)
    return ["scan.tif", "--flat", "flat.tif", "--dark", "dark.mrc", "--angles", f"0:{DEGREES[-1]}"]


def mrc_of_line_integrals(folder):
    integrals = -np.log((COUNTS - DARK_COUNTS) / BEAM_COUNTS)
    mrcfile.write(folder / "series.st", integrals.astype(np.float32))
    np.savetxt(folder / "series.tlt", DEGREES, "%7.2f")
    return ["series.st"]


@pytest.mark.parametrize(
    "save",
    [stored_by_sinogram, nxtomo_over_several_files, folder_of_tiffs, imagej_stack, mrc_of_line_integrals],
)
def test_every_kind_of_scan_reaches_a_worker_and_gives_the_phantom(grid, save):
    volume, job = reconstruct(grid, *save(grid.folder))
    assert volume.shape == (PHANTOM.rows, PHANTOM.columns, PHANTOM.columns)
    assert job["center"] == pytest.approx(PHANTOM.center, abs=0.2)
    assert PHANTOM.error(ROW, volume[ROW]) < 0.15


def test_the_local_grid_follows_links_between_files_too(lab):
    volume, _ = reconstruct(lab, *nxtomo_over_several_files(lab.folder), "--local")
    assert PHANTOM.error(ROW, volume[ROW]) < 0.15


def test_a_missing_file_of_angles_is_named(lab):
    scan = nxtomo_over_several_files(lab.folder)
    (lab.folder / "raw/motor.h5").unlink()
    assert "motor.h5, which is missing" in lab.run("run", "fbp", *scan, "--out", "out", status=2).stderr


def test_a_lone_tiff_is_a_sinogram(grid):
    for name, frames in {"sinogram": COUNTS, "flat": FLATS[:1], "dark": DARKS[:1]}.items():
        tifffile.imwrite(grid.folder / f"{name}.tif", frames[:, ROW])
    fields = ["--flat", "flat.tif", "--dark", "dark.tif"]
    volume, _ = reconstruct(grid, "sinogram.tif", *fields, "--angles", f"0:{DEGREES[-1]}")
    assert PHANTOM.error(ROW, volume[0]) < 0.15


def test_all_formats_hold_the_same_volume(grid):
    save_exchange(grid.folder / "scan.h5")
    volume, _ = reconstruct(grid, "scan.h5", "--rows", "2:9")
    assert len(volume) == 7
    report = io.StringIO()
    assert mrcfile.validate(grid.folder / "out" / "volume.mrc", report), report.getvalue()
    for name in ("tiff", "h5"):
        grid.run("run", "fbp", "scan.h5", "--rows", "2:9", "--format", name, "--out", name)
    np.testing.assert_array_equal(tifffile.imread(grid.folder / "tiff" / "volume.tiff"), volume)
    with h5py.File(grid.folder / "h5" / "volume.h5") as file:
        np.testing.assert_array_equal(file["volume"], volume)


def test_datasets_are_named_by_their_paths_and_lzf_needs_no_plug_in(lab):
    (lab.folder / "raw").mkdir()
    with h5py.File(lab.folder / "raw" / "scan.h5", "w") as file:
        for name, values in {"a": COUNTS, "b": FLATS, "c": DARKS, "d": DEGREES}.items():
            file.create_dataset(name, data=values, compression="lzf", shuffle=True)
    fields = ["--flat", "raw/scan.h5:/b", "--dark", "raw/scan.h5:/c", "--angles", "raw/scan.h5:/d"]
    volume, _ = reconstruct(lab, "raw/scan.h5:/a", *fields, "--local")
    assert PHANTOM.error(ROW, volume[ROW]) < 0.15


def test_every_format_carries_what_the_scan_says_of_its_experiment(grid):
    scan = nxtomo_over_several_files(grid.folder)
    with h5py.File(grid.folder / scan[0], "a") as file:
        for path, value, unit in [
            ("detector/x_pixel_size", 1.6e-6, "m"),
            ("detector/distance", 5, "cm"),
            ("beam/incident_energy", 25_000, "eV"),
        ]:
            file.create_dataset(f"entry0000/instrument/{path}", data=value).attrs["units"] = unit
    _, job = reconstruct(grid, *scan, "--bin", 2, "--paganin", 100)
    assert job["paganin_pixels"] == pytest.approx(1.39)
    with mrcfile.open(grid.folder / "out" / "volume.mrc") as file:
        assert file.voxel_size.x == pytest.approx(32_000)
        assert "energy_kev = 25" in file.get_labels()
    for name in ("tiff", "h5"):
        grid.run("run", "fbp", *scan, "--bin", 2, "--format", name, "--out", name)
    with tifffile.TiffFile(grid.folder / "tiff" / "volume.tiff") as file:
        assert file.pages[0].get_resolution() == pytest.approx((1 / 3.2, 1 / 3.2))
        assert file.imagej_metadata.items() >= {"spacing": 3.2, "unit": "micron", "distance_mm": 50}.items()
        stack = file.asarray()
    with h5py.File(grid.folder / "h5" / "volume.h5") as file:
        assert file["volume"].attrs["element_size_um"] == pytest.approx([3.2] * 3)
        assert file["volume"].attrs["energy_kev"] == 25
        np.testing.assert_array_equal(file["volume"], stack)


def test_a_large_compressed_scan_is_regrouped_and_gives_the_same_slices(grid):
    counts = np.tile(COUNTS, (1, 250, 1))
    save_exchange(grid.folder / "plain.h5", counts)
    frame = (1, *counts.shape[1:])
    save_exchange(grid.folder / "gzip.h5", counts, chunks=frame, compression="gzip", compression_opts=1)
    plain, _ = reconstruct(grid, "plain.h5", "--rows", "100:140", out="plain")
    job = grid.submit("fbp", "gzip.h5", "--rows", "100:140")
    grid.run("wait", job)
    grid.run("fetch", job, "--out", "gzip")
    assert {pack["round"] for pack in grid.ask("packs", job)} == {1, 2}
    np.testing.assert_array_equal(mrcfile.read(grid.folder / "gzip" / "volume.mrc"), plain)


def test_several_scans_of_one_name_and_two_sizes_get_a_folder_each(grid):
    for day, counts in {"monday": COUNTS, "tuesday": COUNTS[:, :7]}.items():
        (grid.folder / day).mkdir()
        save_exchange(grid.folder / day / "scan.h5", counts)
    save_exchange(grid.folder / "[x]")
    grid.run("run", "fbp", "monday/scan.h5", "tuesday/scan.h5", "[x]", "--out", "out")
    job = json.loads((grid.folder / "out" / "job.json").read_text())
    for name, rows in {"monday_scan": PHANTOM.rows, "tuesday_scan": 7, "[x]": PHANTOM.rows}.items():
        volume = mrcfile.read(grid.folder / "out" / name / "volume.mrc")
        assert len(volume) == rows
        assert PHANTOM.error(ROW, volume[ROW]) < 0.15
        assert job[f"{name}/center"] == pytest.approx(PHANTOM.center, abs=0.2)


def test_the_beamline_recipe_in_the_manual_works(grid):
    manual = (ROOT / "docs" / "fbp.md").read_text()
    recipe = manual.split("## At a beamline")[1].split("```")[1].replace("\\\n", "")
    phantom = Phantom(columns=640, rows=4, views=180, center=295.5)
    for name in ("a.h5", "b.h5"):
        phantom.save_scan(grid.folder / name)
    for line in recipe.splitlines():
        if line.startswith("traygrid"):
            grid.run(*shlex.split(line, comments=True)[1:])
    trials = np.genfromtxt(grid.folder / "trials" / "centers.csv", delimiter=",", names=True)
    assert trials["center"][trials["negative_share"].argmin()] == pytest.approx(phantom.center, abs=0.5)
    assert mrcfile.read(grid.folder / "look" / "volume.mrc").shape == (1, 160, 160)
    assert phantom.error(2, mrcfile.read(grid.folder / "volumes" / "b" / "volume.mrc")[2]) < 0.2


def test_a_truncated_file_is_named_before_anything_is_sent(grid):
    words = folder_of_tiffs(grid.folder)
    victim = next(grid.folder.glob("*/proj_77.TIF"))
    victim.write_bytes(victim.read_bytes()[:-10])
    assert "proj_77.TIF is truncated" in grid.run("submit", "fbp", *words, status=2).stderr
    assert grid.ask("jobs") == []


@needs_real_scans
def test_a_real_scan_matches_its_reference_slice(grid):
    volume, _ = reconstruct(grid, TOMO / "tooth.h5", "--center", 295.5)
    reference = tifffile.imread(TOMO / "tooth_row0_fbp.tif")
    assert np.corrcoef(volume[0, 128:512, 128:512].ravel(), reference.ravel())[0, 1] >= 0.99


@needs_real_scans
def test_real_tiffs_give_their_centre_and_count_their_dead_pixel(grid):
    pin = TOMO / "diamond"
    fields = ["--flat", pin / "flat_00001.tiff", "--dark", pin / "dark_00001.tiff"]
    volume, job = reconstruct(grid, pin / "tiffs", *fields, "--angles", "-88.2:91.8")
    assert np.isfinite(volume).all()
    assert job["center"] == pytest.approx(85.7, abs=0.3)
    assert job["clamped_pixels"] == 91


@needs_real_scans
def test_an_absent_linked_file_is_named_with_no_noise_from_the_library(lab):
    message = lab.run("run", "fbp", TOMO / "24888.nxs", "--local", "--out", "out", status=2).stderr
    assert "pco1-24888.hdf" in message
    assert "HDF5-DIAG" not in message
