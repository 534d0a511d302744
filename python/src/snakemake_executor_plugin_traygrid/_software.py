"""The software that a pack brings: the rule's own, its conda environment, or a Python like this one."""

from __future__ import annotations

import threading
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake.logging import logger
from snakemake_interface_executor_plugins.settings import DeploymentMethod

from traygrid import BadInput
from traygrid._console import Progress
from traygrid._environments import like_this_python
from traygrid._environments.cache import archive_of
from traygrid._environments.conda_file import add_conda_file
from traygrid._environments.recipe import Recipe

if TYPE_CHECKING:
    from ._step import Step

_making = threading.Lock()  # The jobs of a rule all ask at once.


def declared_software(job: Any) -> object:
    """The path of an archive or folder, or Snakemake's description of a conda environment, or None."""
    uses_conda = DeploymentMethod.CONDA in job.dag.workflow.deployment_settings.deployment_method
    return job.resources.get("traygrid_software") or (job.conda_env_spec if uses_conda else None)


def software_of(steps: list[Step]) -> Path | None:
    declared = {declared_software(step.job) for step in steps} - {None}
    if len(declared) > 1:
        raise BadInput("rules that a pipe or a service joins run in one pack: give them one environment")
    software: Any = next(iter(declared), None)
    if isinstance(software, (str, Path)):
        return Path(steps[0].mirror.workdir, Path(software).expanduser())
    distributions = frozenset(name for step in steps for name in step.mentions.distributions)
    with _making:
        if software is None:
            return _python_with(distributions) if any(step.mentions.needs_python for step in steps) else None
        for_block = distributions if any(step.job.is_run for step in steps) else frozenset()
        return _conda_environment(_file_of(software, steps[0].job.dag.workflow.sourcecache), for_block)


@cache
def _python_with(distributions: frozenset[str]) -> Path:
    logger.info(
        f"Preparing Python for the workers, with {', '.join(sorted(distributions)) or 'no packages'}."
    )
    return like_this_python(sorted(distributions), "linux", Progress("", False))


def _file_of(conda_spec: Any, sourcecache: Any) -> Path:
    file = getattr(conda_spec, "file", None)
    if file is None:
        raise BadInput(
            "its conda environment is one of this machine's, which workers lack: describe it in a file, "
            "with `conda env export --from-history > env.yaml`, and name that"
        )
    return Path(file.get_path_or_uri(secret_free=True) if file.is_local else sourcecache.get_path(file))


@cache
def _conda_environment(file: Path, for_block: frozenset[str]) -> Path:
    """A run block needs this very Python, with the distributions `for_block`."""
    logger.info(f"Preparing the conda environment {file} for the workers.")
    recipe = Recipe("linux")
    add_conda_file(recipe, file)
    if for_block:
        recipe.conda.append(f"python={recipe.python}")
    recipe.requirements += [
        f"{each}=={version(each)}" if each in ("snakemake", "cloudpickle") else each
        for each in sorted(for_block)
    ]
    return archive_of([recipe], Progress("", False))
