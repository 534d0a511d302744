"""Makes the software that a job's packs run in: a Python of its own, and packages, for the workers' system.

What is wanted becomes a `Recipe`. The cache has an archive for each recipe, which `builder` makes in a
process of its own. Other people's packages are imported only once an environment is asked for.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from .._console import Progress
from .._errors import BadInput
from .cache import archive_of
from .installed import installed_from_index
from .recipe import Recipe, needing_tools

__all__ = ["from_files", "installed_from_index", "like_this_python"]


def like_this_python(distributions: Iterable[str], system: str, progress: Progress) -> Path:
    """An archive with this version of Python, and with these distributions and theirs as they are here.

    The names are those that `installed_from_index` gives.
    """
    with needing_tools():
        from .likeness import recipes_like
    return archive_of(recipes_like(distributions, system), progress)


def from_files(requirements: object, conda: object, system: str, progress: Progress) -> Path:
    """An archive from pip's requirements, as a file or a list, and from conda's file. Either may be None."""
    with needing_tools():
        from .conda_file import add_conda_file
        from .requirements_file import add_requirements
    recipe = Recipe(system)
    if conda is not None:
        if not isinstance(conda, (str, os.PathLike)):
            raise BadInput(f"conda must be the path of an environment.yml, not {conda!r}")
        add_conda_file(recipe, Path(conda).expanduser())
    if requirements is not None:
        add_requirements(recipe, requirements)
    return archive_of([recipe], progress)
