"""Reads conda's environment.yml into a recipe."""

from __future__ import annotations

import re
from pathlib import Path

import yaml

from .._console import say
from .._errors import BadInput
from .recipe import Recipe
from .requirements_file import add_lines
from .user_files import read_text

_EXAMPLE = "it needs a list under `dependencies:`, as `conda env export --from-history` writes it"
_SELECTOR = re.compile(r"#\s*\[(not )?(linux|unix|win|osx)(?:64)?\]\s*$")
_SELECTED = {"linux": ("linux", "unix"), "windows": ("win",)}


def add_conda_file(recipe: Recipe, path: Path) -> None:
    recipe.sources.append(str(path))
    lines = [line if _is_selected(line, recipe.system) else "" for line in read_text(path).splitlines()]
    try:
        content = yaml.load("\n".join(lines), yaml.BaseLoader)  # It makes nothing but text, lists and dicts.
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
    has_builds = [re.fullmatch(r"[^=]+=[^=]+=[^=]+", spec) is not None for spec in recipe.conda]
    recipe.is_export = "prefix" in content or sum(has_builds) > len(has_builds) / 2
    if content.get("variables"):
        say(f"warning: the variables in {path} are not set on workers: give them with the job's env")


def _is_selected(line: str, system: str) -> bool:
    """As for conda-lock, a comment such as `# [win]` keeps a line for one system."""
    selector = _SELECTOR.search(line)
    return not selector or (selector[2] in _SELECTED[system]) != bool(selector[1])


def _texts(values: object, what: str) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise BadInput(f"{what} must be a list, with each entry on a line that begins with `- `")
    return values
