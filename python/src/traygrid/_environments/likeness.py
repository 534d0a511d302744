"""Recipes for packages in the versions that this Python has."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import PathDistribution

from packaging.requirements import InvalidRequirement, Requirement

from .._errors import BadInput
from .installed import Distribution, installed_distributions, normal_name
from .recipe import Recipe
from .requirements_file import add_lines


def recipes_like(names: Iterable[str], system: str) -> list[Recipe]:
    """What conda has installed comes from conda again or, failing that, from PyPI."""
    installed = installed_distributions()
    wanted = sorted(set(map(normal_name, names)))
    for name in wanted:
        if name not in installed:
            raise BadInput(
                f"the package {name} is not installed here: install it, or name it in requirements"
            )
    needed, conflicting = _with_dependencies(wanted, installed)
    recipes = []
    for with_conda in (True, False) if any(each.conda for each in needed) else (False,):
        recipe = Recipe(system)
        for each in needed:
            if each.conda and with_conda:
                specs = recipe.conda if each.name in wanted else recipe.conda_constraints
                specs.append(f"{each.conda.name}=={each.conda.version}")
                recipe.channels = sorted({*recipe.channels, each.conda.channel})
            if each.metadata or not with_conda:
                _pin(recipe, each, each.name in wanted and not (each.conda and with_conda), conflicting)
        recipes.append(recipe)
    return recipes


def _pin(recipe: Recipe, distribution: Distribution, is_wanted: bool, conflicting: set[str]) -> None:
    name = distribution.name
    if url := _url_of(distribution):
        add_lines(recipe, [f"{name} @ {url}"], f"the installed {name}")
        recipe.overrides.append(recipe.requirements[-1])
        return
    pin = f"{name}=={_metadata_of(distribution)[0]}"
    (recipe.requirements if is_wanted else recipe.constraints).append(pin)
    if name in conflicting:
        recipe.overrides.append(pin)


def _with_dependencies(
    names: list[str], installed: dict[str, Distribution]
) -> tuple[list[Distribution], set[str]]:
    """Also the names of those whose version another does not allow, which works often enough."""
    of_conda = {each.conda.name: each.name for each in installed.values() if each.conda}
    seen, conflicting = set(), set()
    pending = [(name, "") for name in names]
    while pending:
        name, extra = step = pending.pop()
        if step in seen or name not in installed:
            continue
        seen.add(step)
        if conda := installed[name].conda:
            pending += [(of_conda[each], "") for each in conda.depends if each in of_conda]
        for needed in _requirements_of(installed[name], extra):
            other = normal_name(needed.name)
            pending += [(other, each) for each in ("", *needed.extras)]
            if other in installed and not needed.specifier.contains(_metadata_of(installed[other])[0], True):
                conflicting.add(other)
    return [installed[name] for name in sorted({name for name, _ in seen})], conflicting


@lru_cache(maxsize=4096)
def _requirements_of(distribution: Distribution, extra: str) -> list[Requirement]:
    found = []
    for text in _metadata_of(distribution)[1]:
        with suppress(InvalidRequirement):
            requirement = Requirement(text)
            if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                found.append(requirement)
    return found


@lru_cache(maxsize=4096)
def _metadata_of(distribution: Distribution) -> tuple[str, list[str]]:
    """Its version and its requirements."""
    if distribution.metadata is None:
        assert distribution.conda
        return distribution.conda.version, []
    read = PathDistribution(distribution.metadata)
    return read.version, read.requires or []


def _url_of(distribution: Distribution) -> str | None:
    """Where it was installed from, if that was no index."""
    if distribution.conda or not distribution.metadata:
        return None
    path = distribution.metadata / "direct_url.json"
    if not path.exists():
        return None
    origin = json.loads(path.read_bytes())
    url = str(origin["url"])
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
