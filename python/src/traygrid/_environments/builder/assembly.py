"""From a recipe to the bytes of its archive."""

from __future__ import annotations

import tarfile
from pathlib import Path
from typing import BinaryIO

import zstandard

from ..recipe import Recipe
from . import report
from .conda_solving import conda_packages
from .settings import Settings
from .tree import Tree
from .wheels import Wheels


def assemble(recipe: Recipe, archive: BinaryIO, work: Path, downloads: Path) -> None:
    settings = Settings()
    settings.apply(work)
    packages = conda_packages(recipe, settings, downloads)
    python = next(package for package in packages if package.name == "python")
    wheels = Wheels(recipe, python.version, work)
    if recipe.requirements:
        wheels.install(packages, settings, downloads)

    is_windows = recipe.system == "windows"
    usual = "Lib" if is_windows else f"lib/python{'.'.join(python.version.split('.')[:2])}"
    # With any number of threads but none, Zstandard gives the same bytes.
    compressor = zstandard.ZstdCompressor(threads=2, write_checksum=True)
    with (
        compressor.stream_writer(archive, closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar,
    ):
        tree = Tree(tar, is_windows, python.site_packages or f"{usual}/site-packages")
        report.progress(0.7, "packing")
        wheels.add_to(tree)
        for done, package in enumerate(packages):
            report.progress(0.8 + 0.2 * done / len(packages), f"packing {package.name}")
            package.add_to(tree, with_modules=not wheels.has_replaced(package))
        tree.finish()
    report.progress(1, f"Python {python.version} for {recipe.system}")
