"""Reads an environment.yml into a recipe, or what `conda list` prints with --export or --explicit."""

from __future__ import annotations

import re
from pathlib import Path

import yaml

from .._console import say
from .._errors import BadInput
from .recipe import Recipe
from .requirements_file import add_lines, logical_lines
from .user_files import read_text

_EXAMPLE = "it needs a list under `dependencies:`, as `conda env export --from-history` writes it"
_YAML_KEY = re.compile(r"^\s*(-\s|\{|[\w-]+\s*:(\s|$))", re.MULTILINE)
_SELECTOR = re.compile(r"#\s*\[(not )?(linux|unix|win|osx)(?:64)?\]\s*$")
_SELECTED = {"linux": ("linux", "unix"), "windows": ("win",)}
# The channel, the system's folder, and the package's name, version and build. A hash may follow.
_PACKAGE_URL = re.compile(r"(.+)/[\w-]+/([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(?:#.*)?")
_WITH_BUILD = re.compile(r"[^=]+=[^=]+=[^=]+")
_WITH_WHOLE_VERSION = re.compile(r"[^=]+=\w+\.\w+\.\w.*")


def add_conda_file(recipe: Recipe, path: Path) -> None:
    recipe.sources.append(str(path))
    lines = [line if _is_selected(line, recipe.system) else "" for line in read_text(path).splitlines()]
    text = "\n".join(lines)
    if _YAML_KEY.search(text) or not any(logical_lines(text)):
        _add_environment(recipe, path, text)
    else:
        _add_list(recipe, path, text)


def _add_environment(recipe: Recipe, path: Path, text: str) -> None:
    try:
        content = yaml.load(text, yaml.BaseLoader)  # It makes nothing but text, lists and dicts.
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" line {mark.line + 1}" if mark else ""
        raise BadInput(f"{path}{line} is not valid YAML: {problem}; indent with spaces, and alike") from None
    if not isinstance(content, dict) or not isinstance(content.get("dependencies"), list):
        raise BadInput(f"{path} is no conda environment file: {_EXAMPLE}")
    channels = content.get("channels") or []
    recipe.channels = _texts([channels] if isinstance(channels, str) else channels, f"{path}: channels")
    for entry in [each for each in content["dependencies"] if each]:
        if isinstance(entry, dict) and list(entry) == ["pip"]:
            add_lines(recipe, _texts(entry["pip"] or [], f"{path}: pip"), f"{path}, under pip", path.parent)
        elif isinstance(entry, str):
            recipe.conda.append(entry)
        else:
            raise BadInput(
                f"{path}: the dependency {entry} is neither like `- numpy=2.1` nor a `- pip:` list"
            )
    recipe.is_export = _most_match(_WITH_BUILD, recipe.conda) or (
        "prefix" in content and _most_match(_WITH_WHOLE_VERSION, recipe.conda)
    )
    if content.get("variables"):
        say(f"warning: the variables in {path} are not set on workers: give them with the job's env")


def _add_list(recipe: Recipe, path: Path, text: str) -> None:
    for number, line in logical_lines(text):
        if url := _PACKAGE_URL.fullmatch(line):
            recipe.conda.append("=".join(url.groups()[1:]))
            recipe.channels = list(dict.fromkeys([*recipe.channels, url[1]]))
        elif line.endswith("=pypi_0"):  # pip has installed it.
            add_lines(recipe, [line.removesuffix("=pypi_0").replace("=", "==")], f"{path} line {number}")
        elif line != "@EXPLICIT":
            recipe.conda.append(line)
    recipe.is_export = _most_match(_WITH_BUILD, recipe.conda)


def _most_match(pattern: re.Pattern[str], specs: list[str]) -> bool:
    return sum(pattern.fullmatch(spec) is not None for spec in specs) > len(specs) / 2


def _is_selected(line: str, system: str) -> bool:
    """As for conda-lock, a comment such as `# [win]` keeps a line for one system."""
    selector = _SELECTOR.search(line)
    return not selector or (selector[2] in _SELECTED[system]) != bool(selector[1])


def _texts(values: object, what: str) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise BadInput(f"{what} must be a list, with each entry on a line that begins with `- `")
    return [value for value in values if value]
