"""Runs a job again when its conda file is edited. Snakemake does so only for environments that it makes."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.settings.enums import RerunTrigger
from snakemake_interface_executor_plugins.settings import DeploymentMethod


def force_outdated_jobs(workflow: Any) -> None:
    if RerunTrigger.SOFTWARE_ENV not in workflow.rerun_triggers:
        return
    dag = workflow.dag
    outdated = [job for job in dag.jobs if not dag.needrun(job) and _is_outdated(job)]
    if outdated:
        rules = ", ".join(sorted({job.name for job in outdated}))
        logger.info(f"These rules run again, because their conda environment has changed: {rules}.")
        dag.forcefiles.update(file for job in outdated for file in job.output)
        workflow.async_run(dag.postprocess())


def note_environment(job: Any) -> None:
    if content := _environment_of(job):
        _note_of(job).parent.mkdir(exist_ok=True)
        _note_of(job).write_bytes(content)


def _is_outdated(job: Any) -> bool:
    content = _environment_of(job)
    return bool(content) and _note_of(job).exists() and _note_of(job).read_bytes() != content


def _environment_of(job: Any) -> bytes:
    methods = job.dag.workflow.deployment_settings.deployment_method
    if DeploymentMethod.CONDA not in methods or job.is_local or not job.output:
        return b""
    file = getattr(job.conda_env_spec, "file", None)
    path = file.get_path_or_uri(secret_free=True) if file else ""
    return Path(path).read_bytes() if os.path.isfile(path) else b""


def _note_of(job: Any) -> Path:
    name = hashlib.sha256(os.fsencode(job.output[0])).hexdigest()
    return Path(job.dag.workflow.persistence.path, "traygrid-environments", name)
