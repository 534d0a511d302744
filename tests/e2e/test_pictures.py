"""surface and render on a real grid, with results that trimesh and Pillow read."""

import json

import numpy as np
import peptide
import pytest
import trimesh
from PIL import Image

pytestmark = pytest.mark.sandbox("on")


@pytest.fixture
def pair(two_paths):
    peptide.write_files(two_paths.folder)
    return two_paths


def test_a_surface_opens_in_trimesh_closed_and_coloured(pair):
    pair.run("run", "surface", "protein.pdb", "--color", "residue", "--replicas", 2, "--out", "mesh")
    (mesh,) = trimesh.load(pair.folder / "mesh/surface.glb").geometry.values()
    merged = trimesh.Trimesh(mesh.vertices, mesh.faces, validate=True)
    assert merged.faces.shape == mesh.faces.shape
    for each in (mesh, merged):
        assert each.is_watertight
        assert each.is_winding_consistent
    figures = json.loads((pair.folder / "mesh/job.json").read_text())
    assert (figures["area"], figures["volume"]) == pytest.approx((mesh.area, mesh.volume))
    assert (mesh.vertex_normals[mesh.faces[:, 0]] * mesh.face_normals).sum(1).mean() > 0.97
    redness = mesh.visual.vertex_colors[:, :3] @ np.array([1, 0, -1])
    assert redness.min() < -100
    assert redness.max() > 100
    assert Image.open(pair.folder / "mesh/preview.png").size == (400, 400)


def test_each_frame_gets_a_picture_that_holds_the_molecule(pair):
    options = [
        "--select",
        "protein",
        "--frames",
        "1::2",
        "--size",
        "96x64",
        "--style",
        "surface",
        "--replicas",
        2,
    ]
    pair.run("run", "render", "box.gro", "--trajectory", "md.dcd", *options, "--out", "film")
    paths = sorted((pair.folder / "film/frames").iterdir())
    assert [path.name for path in paths] == ["00001.png", "00003.png", "00005.png"]
    assert len({path.read_bytes() for path in paths}) == 3
    assert (pair.folder / "film/preview.png").read_bytes() == paths[0].read_bytes()
    for path in paths:
        is_drawn = (np.asarray(Image.open(path)) != 255).any(-1)
        assert is_drawn.shape == (64, 96)
        assert is_drawn.sum() == is_drawn[1:-1, 1:-1].sum() > 600
