"""Which of this Python's modules came from an index or a channel, and as part of what."""

from __future__ import annotations

import csv
import json
import os
import re
import sys
import sysconfig
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path

_SITE_NAMES = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    channel: str
    depends: tuple[str, ...]


@dataclass(eq=False)
class Distribution:
    name: str
    metadata: Path | None = None  # Its .dist-info or .egg-info, which some of conda's packages lack.
    conda: CondaPackage | None = None
    files: set[str] = field(default_factory=set)  # With the folders that hold them, from the site folder.

    @property
    def is_from_index(self) -> bool:
        if self.name == "traygrid":  # A master serves it, and PyPI's package of that name would be another's.
            return False
        return self.conda is not None or not (self.metadata and (self.metadata / "direct_url.json").exists())


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed_from_index(module: str) -> list[str] | None:
    """The distributions that provide a module, if they can be had again by name and version.

    The standard library needs none. None stands for the user's own code, and for what was installed as
    editable or from a path or a URL. Nothing is imported.
    """
    if module == "__main__":
        return None
    spec = _spec_of(module)
    if spec and spec.origin in ("built-in", "frozen"):
        return []
    places = _places_of(spec)
    if not places:
        # It is made up by its parent, as six.moves is, or belongs to another system, or is absent.
        if "." in module:
            return installed_from_index(module.rpartition(".")[0])
        return [] if module in getattr(sys, "stdlib_module_names", ()) else None
    providers = [each for place in places for each in _providers_of(place)]
    if providers:
        return sorted({each.name for each in providers if each.is_from_index}) or None
    return [] if _is_standard(places[0]) else None


def installed_distributions() -> dict[str, Distribution]:
    """By name. Of several, it is the one that would be imported."""
    return {each.name: each for folder in reversed(sys.path) for each in _site(str(folder))[0]}


def _spec_of(module: str) -> ModuleSpec | None:
    if spec := getattr(sys.modules.get(module), "__spec__", None):
        return spec if isinstance(spec, ModuleSpec) else None
    parent, _, _ = module.rpartition(".")
    path = getattr(_spec_of(parent), "submodule_search_locations", None) if parent else None
    if parent and path is None:
        return None
    for finder in sys.meta_path:
        try:
            if spec := finder.find_spec(module, path and list(path)):
                return spec
        except (ImportError, AttributeError, KeyError, ValueError):  # It wants the parent to be imported.
            continue
    return None


def _places_of(spec: ModuleSpec | None) -> list[str]:
    """A module's file, or a namespace package's folders."""
    if spec is None:
        return []
    return [spec.origin] if spec.has_location and spec.origin else list(spec.submodule_search_locations or [])


def _providers_of(place: str) -> list[Distribution]:
    place = os.path.abspath(place)
    for folder in {os.path.join(os.path.abspath(each), "") for each in sys.path}:
        if place.startswith(folder):
            name = place[len(folder) :].replace(os.sep, "/")
            top = name.partition("/")[0]
            by_top = _site(folder)[1]
            if found := [each for each in by_top.get(top.partition(".")[0], []) if _holds(each, name)]:
                return found
    return []


def _holds(distribution: Distribution, name: str) -> bool:
    return name in distribution.files or f"{re.split('[./]', name)[0]}/*" in distribution.files


def _is_standard(place: str) -> bool:
    return any(
        place.startswith(folder) and not place.startswith(_SITE_NAMES, len(folder))
        for folder in _standard_folders()
    )


@lru_cache
def _standard_folders() -> list[str]:
    base = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    folders = [os.path.dirname(os.__file__), sysconfig.get_path("platstdlib", vars=base)]
    return [os.path.join(folder, "") for folder in [*folders, os.path.join(sys.base_prefix, "DLLs")]]


_Site = tuple[list[Distribution], dict[str, list[Distribution]]]  # Also by the top-level names of modules.


def _site(folder: str) -> _Site:
    """It is read again after an installation, as by %pip in a notebook."""
    try:
        return _read_site(os.path.abspath(folder), os.stat(folder or ".").st_mtime_ns)
    except OSError:
        return [], {}


@lru_cache(maxsize=64)
def _read_site(folder: str, _modified: int) -> _Site:
    site = Path(folder)
    # Elsewhere, an .egg-info is what a build has left among the user's sources.
    endings = (".dist-info", ".egg-info") if site.name in _SITE_NAMES else ".dist-info"
    found = {
        name: Distribution(normal_name(name.rpartition(".")[0].partition("-")[0]), site / name)
        for name in sorted(os.listdir(site) if site.is_dir() else [])
        if name.endswith(endings)
    }
    for package, files in _conda_packages(site):
        listed = [top for top in {file.partition("/")[0] for file in files} if top.endswith(endings)]
        if not listed:
            listed = [package.name]
            found[package.name] = Distribution(normal_name(package.name))
        for name in found.keys() & listed:  # One that is gone has been replaced by pip.
            found[name].conda, found[name].files = package, _with_folders(files)
    by_top = defaultdict(list)
    for each in found.values():
        each.files = each.files or _files_of(each)
        for top in {re.split("[./]", file, maxsplit=1)[0] for file in each.files}:
            by_top[top].append(each)
    return list(found.values()), by_top


def _conda_packages(site: Path) -> list[tuple[CondaPackage, list[str]]]:
    """Those with files in the site folder."""
    prefix = next((each for each in list(site.parents)[1:3] if (each / "conda-meta").is_dir()), None)
    if prefix is None or site.name not in _SITE_NAMES:
        return []
    start = f"{site.relative_to(prefix).as_posix()}/".lower()
    found = []
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_bytes())
        files = [file.replace("\\", "/") for file in record.get("files", [])]
        files = [file[len(start) :] for file in files if file.lower().startswith(start)]
        if files and record["name"] != "python":
            channel = record.get("url", "").rsplit("/", 2)[0] or "defaults"
            depends = tuple(re.split("[ =<>!~[]", each)[0] for each in record.get("depends", []))
            found.append((CondaPackage(record["name"], record["version"], channel, depends), files))
    return found


def _files_of(distribution: Distribution) -> set[str]:
    """Debian's packages list no files, so "NAME/*" stands for all of a top-level module."""
    assert distribution.metadata
    if lines := _lines_of(distribution.metadata / "RECORD"):
        return _with_folders([row[0] for row in csv.reader(lines) if row])
    tops = _lines_of(distribution.metadata / "top_level.txt") or [distribution.name.replace("-", "_")]
    return {f"{top}/*" for top in tops}


def _lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8", "replace").splitlines() if path.is_file() else []


def _with_folders(files: list[str]) -> set[str]:
    names = level = {file for file in files if not file.endswith(".pyc")}
    while level := {name.rpartition("/")[0] for name in level if "/" in name}:
        names = names | level
    return names
