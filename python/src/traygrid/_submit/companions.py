"""The files that an app reads when it is given one path. Sending a file too many does no harm."""

from __future__ import annotations

import os

from .._errors import BadInput
from . import cryosparc, hdf5, star

_REFERENCE_FOLDERS = ("flat", "white", "dark")


def files_of(path: str, is_helped: bool) -> list[str]:
    """`is_helped` says that the user has listed what cannot be found here."""
    try:
        if os.path.isdir(path):
            return _scan_in(path, is_helped)
        if not os.path.isfile(path):
            return [path]
        if hdf5.is_hdf5(path):
            return hdf5.files_of(path, is_helped)
        if path.lower().endswith(".cs"):
            return [path, *cryosparc.stacks_of(path)]
        if star.is_star(path):
            return [path, *star.stacks_of(path)]
    except OSError as error:
        raise BadInput(f"cannot read '{error.filename or path}': {error.strerror}") from None
    stem = os.path.splitext(path)[0]
    return [path, *filter(os.path.isfile, [f"{stem}.tlt", f"{path}.tlt", f"{stem}.TLT", f"{stem}.rawtlt"])]


def _tiffs_in(folder: str) -> list[str]:
    names = [name for name in os.listdir(folder) if name.lower().endswith((".tif", ".tiff"))]
    paths = [os.path.join(folder, name) for name in names if not name.startswith(".")]
    return [path for path in paths if not os.path.isdir(path)]


def _scan_in(folder: str, is_helped: bool) -> list[str]:
    tiffs = _tiffs_in(folder)
    if not tiffs and not is_helped:
        raise BadInput(
            f"'{folder}' holds no .tif or .tiff files: name the folder that does or a single file, "
            "or list what the app needs in inputs="
        )
    for name in os.listdir(folder):
        if name.lower().startswith(_REFERENCE_FOLDERS) and os.path.isdir(os.path.join(folder, name)):
            tiffs += _tiffs_in(os.path.join(folder, name))
    return tiffs
