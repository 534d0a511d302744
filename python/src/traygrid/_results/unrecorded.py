"""Finds a job's results in a folder that has no record of them, as cli/results/unrecorded.cpp does.

That is an unpacked archive, a folder that an app has written in place, or one that version 0.1 fetched. Each
function gives the names of files and whole folders. The file that gives the results away is the last.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from .replaced import is_plain_folder

# job.json does not list an app's outputs, so they go by their usual names. Each app has a preview.png too.
_USUAL_OUTPUTS = {
    "align": "aligned.star averages.mrcs",
    "fbp": "volume.mrc volume.tiff volume.h5 volume.zarr centers.csv",
    "mlem": "image.nii sensitivity.nii likelihood.csv",
    "rdf": "rdf.csv",
    "reconstruct": "map.mrc residuals.csv",
    "refine": "map.mrc half1.mrc half2.mrc refined.star fsc.csv fsc.svg iterations",
    "rmsf": "rmsf.csv gyration.csv",
    "simulate": "particles.star true_map.mrc Particles",
    **{app: f"{app}.dx {app}.cube {app}.mrc" for app in ("density", "orbital", "potential")},
}


def _folders_in(folder: Path) -> list[str]:
    return [name for name in os.listdir(folder) if is_plain_folder(folder / name)]


def _has_file(folder: Path, *steps: str) -> bool:
    return os.path.isfile(os.path.join(folder, *steps))


def unrecorded_packs(folder: Path) -> list[str]:
    if not _has_file(folder, "packs.csv"):
        return []
    with (folder / "packs.csv").open("rb") as table:
        start = table.read(1 << 16).replace(b"pack_", b"")
    if not start.startswith(b"index,") or b",state,exit_code,attempts,worker,error" not in start:
        return []
    numbered = [name for name in _folders_in(folder) if re.fullmatch("[0-9]+", name)]
    packs = [
        name for name in numbered if _has_file(folder, name, "stdout") or _has_file(folder, name, "stderr")
    ]
    return [*packs, "packs.csv"]


def unrecorded_outputs(folder: Path) -> list[str]:
    app = ""
    with suppress(OSError, ValueError, KeyError, TypeError):
        provenance = json.loads((folder / "job.json").read_bytes())
        app = provenance["versions"]["traygrid"] and str(provenance["app"])
    if not app:
        return []
    usual = [*_USUAL_OUTPUTS.get(app, "").split(), "preview.png"]
    # Of several scans, each has a folder. One with a job.json is another job's.
    scans = [
        name
        for name in (_folders_in(folder) if app == "fbp" else [])
        if _has_file(folder, name, "preview.png")
        and not (name.startswith("replaced-") or _has_file(folder, name, "job.json"))
    ]
    return [*usual, *(f"{scan}/{name}" for scan in scans for name in usual), "job.json"]
