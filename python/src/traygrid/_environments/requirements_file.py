"""Reads pip's requirements into a recipe, so that it depends on no file and on no working folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement

from .._errors import BadInput
from .recipe import Recipe
from .user_files import read_text, stamp_of

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_LONG_NAMES = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-f": "--find-links"}
_LONG_NAMES |= {"-i": "--index-url", "--requirements": "--requirement"}
_KEPT_OPTIONS = {"--index-url", "--extra-index-url", "--no-index", "--trusted-host", "--pre", "--no-deps"}
_KEPT_OPTIONS |= {"--no-binary", "--only-binary", "--require-hashes"}
_NEEDLESS_OPTIONS = ("--prefer-binary", "--use-feature", "--upgrade", "-U", "--no-cache-dir", "--user")
# `pip freeze` lists this very package, which workers do not need, and which on PyPI would be another's.
# On Ubuntu it once listed a pkg-resources, which does not exist.
_LEFT_OUT = re.compile(r"traygrid(?![\w./\\-])|pkg[-_]resources==0.0.0", re.IGNORECASE)
_OF_CONDA = re.compile(r"@EXPLICIT|(name|channels|dependencies):|[\w.-]+=[\w.]+=\w")
_REMOTE = re.compile(r"(?!file:)[a-z][a-z+]+://")
_PATH = re.compile(r"[.~/\\]|file:|[A-Za-z]:[\\/]|[^@;=<>]*([/\\]|\.(whl|zip|tar\.gz)\b)")
# The optional name, the place, and what may follow it: extras, a marker and options.
_LOCATED = re.compile(r"(?:([\w.-]+(?:\s*\[.*?\])?)\s*@\s*)?(.+?)(\[[\w\s,.-]*\])?(\s*;.*|\s+--.*)?")


def add_requirements(recipe: Recipe, requirements: object) -> None:
    """From a file, or from a list of its lines."""
    if isinstance(requirements, (str, os.PathLike)):
        path = Path(requirements).expanduser()
        if path.is_dir() or path.name in ("pyproject.toml", "setup.py"):
            raise BadInput(f"{path} is no requirements file: write one, with the project's folder as a line")
        if not path.exists() and not re.search(r"[/\\]|\.(txt|in)$", str(path)):
            raise BadInput(f"there is no requirements file {path}; in Python, packages go in a list")
        recipe.sources.append(str(path))
        _add_file(recipe, recipe.requirements, path, "", ())
        return
    lines = list(requirements) if isinstance(requirements, Iterable) else [requirements]
    if isinstance(requirements, dict) or not all(isinstance(line, str) for line in lines):
        raise BadInput(f"requirements must be a file, or a list such as ['numpy>=2'], not {requirements!r}")
    recipe.sources.append("requirements")
    add_lines(recipe, sorted(lines) if isinstance(requirements, (set, frozenset)) else lines, "requirements")


def add_lines(recipe: Recipe, lines: list[str], source: str, folder: Path = Path()) -> None:
    for _, line in logical_lines("\n".join(lines)):
        _add_line(recipe, recipe.requirements, line, source, folder, ())


def _add_file(
    recipe: Recipe, into: list[str], path: Path, named_in: str, open_files: tuple[Path, ...]
) -> None:
    if path.resolve() in open_files:
        raise BadInput(f"{named_in}: {path} includes itself: remove that line")
    for number, line in logical_lines(read_text(path, named_in)):
        _add_line(recipe, into, line, f"{path} line {number}", path.parent, (*open_files, path.resolve()))


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with its number: joined where it was broken, without its comment, and with ${NAME} filled in."""
    begun = ""
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line = begun + re.sub(r"(^|\s)#.*", "", line).strip()
        begun = line[:-1] if line.endswith("\\") else ""
        if line and not begun:
            yield number, re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), line)


def _add_line(
    recipe: Recipe, into: list[str], line: str, place: str, folder: Path, open_files: tuple[Path, ...]
) -> None:
    option = _OPTION.fullmatch(line)
    if not option:
        if not _LEFT_OUT.match(line):
            into.append(_requirement(recipe, line, place, folder))
        return
    name, value = _LONG_NAMES.get(option[1], option[1]), option[2].strip("\"'")
    if name in ("--requirement", "--constraint") and _REMOTE.match(value):
        recipe.requirements.append(f"{name} {value}")
    elif name in ("--requirement", "--constraint"):
        target = recipe.constraints if name == "--constraint" else into
        _add_file(recipe, target, folder / _path_in(value), place, open_files)
    elif name == "--editable":  # Workers get a copy all the same.
        into.append(_requirement(recipe, value if _REMOTE.match(value) else _as_path(value), place, folder))
    elif name == "--find-links":
        recipe.requirements.append(f"{name} {_url_of(recipe, value, place, folder)}")
    elif name in _KEPT_OPTIONS:
        # Several options may share a line.
        first, *others = re.split(r"\s+(?=-)", f"{name} {value}".strip())
        recipe.requirements.append(first)
        for other in others:
            _add_line(recipe, into, other, place, folder, open_files)
    elif name not in _NEEDLESS_OPTIONS:
        raise BadInput(f"{place}: {name} is no option of a requirements file: remove it")


def _as_path(text: str) -> str:
    return text if _PATH.match(text) or "@" in text else f"./{text}"


def _requirement(recipe: Recipe, line: str, place: str, folder: Path) -> str:
    if _OF_CONDA.match(line):
        raise BadInput(f"{place}: {line!r} is conda's way of writing: give the file as conda")
    located = _LOCATED.fullmatch(line)
    assert located
    name, where, extras, rest = located.groups("")
    if _REMOTE.match(where):
        return line
    if name or _PATH.match(where):
        rest = re.sub(r"^\s*;", " ;", rest)
        return f"{name}{name and ' @ '}{_url_of(recipe, where, place, folder)}{extras}{rest}"
    try:
        Requirement(re.split(r"\s+--", line)[0])
    except InvalidRequirement:
        hint = (
            "pip writes a version after =="
            if re.match(r"[\w.-]+\s*=?\s*\d", line)
            else "a line names one package"
        )
        raise BadInput(f"{place}: {line!r} is no requirement: {hint}, as in numpy==2.1.3") from None
    return line


def _path_in(text: str) -> Path:
    return Path(url2pathname(urlsplit(text).path) if text.startswith("file:") else text).expanduser()


def _url_of(recipe: Recipe, where: str, place: str, folder: Path) -> str:
    if _REMOTE.match(where):
        return where
    # pip looks in the working folder, and conda beside its file.
    path = next((each for each in (folder / _path_in(where), _path_in(where)) if each.exists()), None)
    if path is None:
        is_frozen = where.startswith("file:") and recipe.sources
        hint = "; in a conda environment, write the file with `pip list --format=freeze`" if is_frozen else ""
        raise BadInput(f"{place}: {where} is not on this machine: install or name another source of it{hint}")
    recipe.local_stamps.append(stamp_of(path))
    fragment = urlsplit(where).fragment if where.startswith("file:") else ""
    return f"{path.resolve().as_uri()}{fragment and '#'}{fragment}"
