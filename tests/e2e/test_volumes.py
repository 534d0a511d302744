"""Regions, 16-bit voxels and OME-Zarr from `fbp`, as other programs read them."""

import io
import itertools
import json
import zipfile

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
import zarr
from api import Api
from phantom import Phantom

pytestmark = pytest.mark.sandbox("on")

FORMATS = ["mrc", "tiff", "h5", "zarr"]
GRAIN = (17, 30, 20)


def save_grainy_scan(path):
    """Line integrals of the phantom, with one voxel that is far denser than the rest."""
    phantom = Phantom(columns=64, rows=40, views=60, center=32)
    degrees = np.arange(60) * 3.0
    counts = np.stack([phantom.counts(angle) for angle in np.radians(degrees)])
    integrals = np.log(counts.max() / counts).astype(np.float32)
    z, y, x = GRAIN
    for view, angle in enumerate(np.radians(degrees)):
        integrals[view, z, round(32 + (x - 32) * np.cos(angle) - (y - 32) * np.sin(angle))] += 5
    mrcfile.write(path, integrals)
    np.savetxt(path.with_suffix(".tlt"), degrees)
    return [path, "--center", 32, "--values", "integrals", "--no-screening", "--axis-angle", 0]


def run_fbp(lab, *words, out):
    lab.run("run", "fbp", *words, "--out", out)
    return lab.folder / out


def read_volume(folder, kind):
    """Returns the stored numbers, the first voxel's z, y and x in micrometres, and the file's attributes."""
    path = folder / f"volume.{kind}"
    if kind == "mrc":
        report = io.StringIO()
        assert mrcfile.validate(path, report), report.getvalue()
        with mrcfile.open(path) as file:
            labels = [label.split(" = ") for label in file.get_labels() if " = " in label]
            origin = np.array(file.header.origin.item()[::-1]) / 1e4
            return file.data.copy(), origin, {name: float(value) for name, value in labels}
    if kind == "tiff":
        with tifffile.TiffFile(path) as file:
            facts = file.imagej_metadata
            assert (facts.get("c0"), facts.get("c1")) == (facts.get("add_offset"), facts.get("scale_factor"))
            origin = [-facts.get(f"{axis}origin", 0) * facts["spacing"] for axis in "zyx"]
            return file.asarray(), origin, facts
    if kind == "h5":
        with h5py.File(path) as file:
            facts = dict(file["volume"].attrs)
            return file["volume"][:], facts["origin_voxels"] * facts["element_size_um"], facts
    group = zarr.open_group(path, mode="r")
    first = group.attrs["multiscales"][0]["datasets"][0]
    return group[first["path"]][:], first["coordinateTransformations"][1]["translation"], dict(group.attrs)


def halved(volume):
    padded = np.pad(volume.astype(float), [(0, side % 2) for side in volume.shape], constant_values=np.nan)
    depth, height, width = (side // 2 for side in padded.shape)
    return np.nanmean(padded.reshape(depth, 2, height, 2, width, 2), axis=(1, 3, 5))


def check_levels(path, tolerance):
    """Each level must be the means of the one before. Returns the levels' arrays."""
    group = zarr.open_group(path, mode="r")
    levels = [group[dataset["path"]] for dataset in group.attrs["multiscales"][0]["datasets"]]
    assert len(levels) > 1 and max(levels[-1].shape) <= 64
    for larger, smaller in itertools.pairwise(levels):
        assert smaller.dtype == larger.dtype
        np.testing.assert_allclose(smaller[:], halved(larger[:]), rtol=0, atol=tolerance)
    return levels


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_format_holds_a_region_in_its_place_and_16_bits_lose_no_dense_grain(grid):
    scan = [*save_grainy_scan(grid.folder / "scan.mrc"), "--pixel-size", 2.5]
    crop = mrcfile.read(run_fbp(grid, *scan, out="whole") / "volume.mrc")[3:38, 21:, 5:38]
    assert crop.max() == crop[GRAIN[0] - 3, GRAIN[1] - 21, GRAIN[2] - 5] > 20 * np.percentile(crop, 99.9)
    for kind in FORMATS:
        region = [*scan, "--rows", "3:38", "--roi", "5:38,21:", "--format", kind]
        floats, origin, facts = read_volume(run_fbp(grid, *region, out=f"{kind}32"), kind)
        np.testing.assert_allclose(floats, crop, rtol=0, atol=1e-6)
        assert origin == pytest.approx([7.5, 52.5, 12.5]) and "scale_factor" not in facts

        out = run_fbp(grid, *region, "--dtype", "uint16", out=f"{kind}16")
        stored, origin, facts = read_volume(out, kind)
        assert stored.dtype == np.uint16 and np.ptp(stored) > 50_000
        assert origin == pytest.approx([7.5, 52.5, 12.5])
        factor, offset = facts["scale_factor"], facts["add_offset"]
        np.testing.assert_allclose(offset + factor * stored, floats, rtol=0, atol=0.51 * factor)
        job = json.loads((out / "job.json").read_text())
        assert (job["scale_factor"], job["add_offset"], job["clipped_voxels"]) == (factor, offset, 0)


def test_a_given_range_is_kept_to_and_what_it_clips_is_counted(grid):
    scan = [*save_grainy_scan(grid.folder / "scan.mrc"), "--bin", 2]
    crop = mrcfile.read(run_fbp(grid, *scan, out="whole") / "volume.mrc")[:, 10:21, 2:]
    options = ["--roi", "5:64, 20:41", "--dtype", "uint16", "--range", "-0.01:0.07"]
    out = run_fbp(grid, *scan, *options, out="out")
    stored = read_volume(out, "mrc")[0]
    np.testing.assert_allclose(stored, (crop.clip(-0.01, 0.07) + 0.01) / 0.08 * 65535, rtol=0, atol=0.52)
    job = json.loads((out / "job.json").read_text())
    assert job["clipped_voxels"] == pytest.approx(np.sum((crop < -0.01) | (crop > 0.07)), abs=2)
    assert any("outside --range" in warning for warning in job["warnings"])


def test_zarr_of_odd_sizes_is_the_same_locally_on_a_share_and_in_the_archive(lab):
    share = lab.folder / "server"
    share.mkdir()
    Phantom(columns=150, rows=71, views=24, center=75).save_scan(share / "a.h5")
    Phantom(columns=140, rows=1, views=24, center=75).save_scan(share / "b.h5")
    words = [share / "a.h5", share / "b.h5", "--center", 75, "--roi", "3:134,1:", "--pixel-size", 2]
    words += ["--format", "zarr", "--dtype", "uint16", "--backend", "serial"]
    local = run_fbp(lab, *words, "--local", out="local")
    levels = check_levels(local / "a/volume.zarr", tolerance=1)
    assert [level.shape for level in levels] == [(71, 149, 131), (36, 75, 66), (18, 38, 33)]
    assert levels[0].nchunks == 8
    check_levels(local / "b/volume.zarr", tolerance=1)
    for scan, z_scale, z_middle in [("a", 8, 3), ("b", 2, 0)]:
        image = zarr.open_group(local / scan / "volume.zarr", mode="r").attrs["multiscales"][0]
        assert image["axes"] == [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
        assert image["datasets"][2]["coordinateTransformations"] == [
            {"type": "scale", "scale": [z_scale, 8, 8]},
            {"type": "translation", "translation": [z_middle, 5, 9]},
        ]

    lab.start_master()
    for name in ("w1", "w2"):
        lab.start_worker(name, "--cpus", 1, "--backends", "serial", "--share", f"{share}:rw")
    shared = run_fbp(lab, *words, "--shared", f"{share}:rw", out=share / "out")
    job = lab.submit("fbp", *words)
    lab.run("wait", job)
    with Api.as_role(lab, "admin").open("GET", f"jobs/{job}/archive") as reply:
        zipfile.ZipFile(io.BytesIO(reply.read())).extractall(lab.folder / "unzipped")
    [unzipped] = [path.parent for path in (lab.folder / "unzipped").rglob("job.json")]
    for scan in ("a/volume.zarr", "b/volume.zarr"):
        assert files_in(local / scan) == files_in(shared / scan) == files_in(unzipped / scan)


def test_a_smaller_zarr_in_the_same_folder_inherits_no_chunk_or_level(grid):
    Phantom(columns=2060, rows=1, views=4, center=1030).save_scan(grid.folder / "scan.h5")
    words = ["scan.h5", "--center", 1030, "--no-screening", "--format", "zarr"]
    image = run_fbp(grid, *words, out="out") / "volume.zarr"
    wide = check_levels(image, tolerance=1e-7)[0]
    assert wide.nchunks > 256  # So several packs share the slice.
    crop = wide[:, 1000:1100, 1950:2050]

    job = grid.submit("fbp", *words, "--roi", "1950:2050,1000:1100")
    grid.run("wait", job)
    for _ in range(2):
        grid.run("fetch", job, "--out", "out")
        np.testing.assert_array_equal(check_levels(image, tolerance=1e-7)[0], crop)
        assert set(files_in(image)) == {".zattrs", ".zgroup", "0/.zarray", "0/0/0/0", "1/.zarray", "1/0/0/0"}
        assert sorted(zarr.open_group(image, mode="r")) == ["0", "1"]
        (image / "0/0/0/0").unlink()
