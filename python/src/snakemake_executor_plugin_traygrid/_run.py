"""One run of a workflow: takes each of its jobs to the grid and back."""

from __future__ import annotations

import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.exceptions import RuleException, WorkflowError
from snakemake.io import is_flagged
from snakemake.logging import logger
from snakemake_interface_executor_plugins.settings import DeploymentMethod, SharedFSUsage

from traygrid import Error
from traygrid._errors import BlobLost

from ._edited_environments import note_environment
from ._grid_jobs import GridJobs
from ._groups import batches_of, members_of
from ._outcome import Outcome
from ._plan import Plan
from ._software import software_of

_MOST_FETCHES = 6


class Run:
    def __init__(self, workflow: Any) -> None:
        if workflow.remote_execution_settings.immediate_submit:
            raise WorkflowError(
                "Snakemake must keep running to take files to the grid and back: leave out --immediate-submit"
            )
        try:
            self.grid = GridJobs()
            most_cores = self.grid.most_cores()
        except Error as error:
            raise WorkflowError(f"traygrid: {error}") from None
        self._workflow = workflow
        self._workdir = str(Path.cwd())  # A local rule with a shadow changes the whole process's.
        self._warned_rules: set[str] = set()
        _adapt(workflow, most_cores)

    def prepare(self, job: Any) -> Callable[[], bool]:
        """Does what needs Snakemake's own thread. The rest is for any, and says whether the job succeeded."""
        for member in members_of(job):
            self._workflow.async_run(_clear_the_way(member))
            _ = member.params, member.resources  # Their functions may look at the DAG.
        keeps_all = not job.is_group() or self._workflow.storage_settings.notemp
        unneeded = set() if keeps_all else set(self._workflow.dag.get_unneeded_temp_files(job))
        return partial(self._carry_out, job, unneeded)

    def note_success(self, job: Any) -> None:
        for member in members_of(job):
            note_environment(member)

    def _carry_out(self, job: Any, unneeded: set[str]) -> bool:
        try:
            for stages, wanted_later in batches_of(job):
                with tempfile.TemporaryDirectory(dir=self._workflow.snakemake_tmp_dir) as folder:
                    plan = Plan(stages, self._workdir, unneeded - wanted_later, Path(folder))
                    if not self._run_plan(plan):
                        return False
        except Exception as error:  # Whatever it is, Snakemake must hear that the job has ended.
            if not self.grid.cancelled.is_set():
                is_expected = isinstance(error, (Error, OSError, RuleException, WorkflowError))
                logger.error(f"Rule {job.name}: {error if is_expected else traceback.format_exc()}")
            return False
        return True

    def _run_plan(self, plan: Plan) -> bool:
        job = self.grid.submit(plan.draft(), software_of(plan.steps))
        logger.info(f"{plan.title} is job {job.id} on the grid.")
        for fetches in range(1, _MOST_FETCHES + 1):
            status = self.grid.wait_for(job)
            outcome = Outcome(plan, status, job.pack())
            try:
                with self.grid.downloads:
                    outcome.bring_back()
                break
            except BlobLost:  # The master computes it again.
                if fetches == _MOST_FETCHES:
                    raise
        if status.state == "done":
            outcome.show_streams()
            if (warning := outcome.warning()) and (rule := plan.steps[0].job.name) not in self._warned_rules:
                self._warned_rules.add(rule)
                logger.warning(warning)
        else:
            logger.error(outcome.failure())
        job._report_fetched(status)
        return status.state == "done"


def _adapt(workflow: Any, most_cores: int | None) -> None:
    # Until now Snakemake has assumed that nothing is shared, and so has made no conda environments here.
    # But results do come to this disk, where it is to check, date, protect and store them as it does its own.
    workflow.storage_settings.shared_fs_usage = frozenset(SharedFSUsage.all()) - {
        SharedFSUsage.SOFTWARE_DEPLOYMENT
    }
    workflow.resource_settings.max_threads = workflow.resource_settings.max_threads or most_cores
    deployment = workflow.deployment_settings
    if DeploymentMethod.APPTAINER in deployment.deployment_method:
        workflow.dag.pull_container_imgs()
    if DeploymentMethod.CONDA in deployment.deployment_method:
        workflow.dag.create_conda_envs()  # These are the local rules'.
        # Even a rule that runs nothing would make Snakemake ask conda where it lives.
        if not deployment.conda_base_path and not shutil.which("conda"):
            deployment.conda_base_path = sys.prefix


async def _clear_the_way(job: Any) -> None:
    await job.check_protected_output()
    await job.remove_existing_output()
    for file in job.output:
        if is_flagged(file, "update") and await file.exists():
            job.dag.workflow.persistence.backup_output(Path(file))
    for file in job.products():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
