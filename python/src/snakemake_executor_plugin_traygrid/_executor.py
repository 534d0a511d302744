"""The class that Snakemake drives.

Snakemake imports every plug-in at each start, and before it is itself complete. So the work is in modules
that are imported only once this executor has been chosen.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from snakemake_interface_executor_plugins.executors.base import AbstractExecutor, SubmittedJobInfo

if TYPE_CHECKING:
    from ._run import Run


class Executor(AbstractExecutor):  # type: ignore[misc]
    def __init__(self, workflow: Any, logger: Any) -> None:
        super().__init__(workflow, logger)
        from ._edited_environments import force_outdated_jobs

        force_outdated_jobs(workflow)
        if len(workflow.dag):  # With nothing to be done, no grid is needed.
            from ._run import Run

            self._run: Run = Run(workflow)

    def run_job(self, job: Any) -> None:
        carry_out = self._run.prepare(job)
        submitted = SubmittedJobInfo(job)

        def see_through() -> None:
            if carry_out():
                self.report_job_success(submitted)
            elif not self._run.grid.cancelled.is_set():
                self.report_job_error(submitted)

        job.register()
        self.report_job_submission(submitted)
        threading.Thread(target=see_through, daemon=True).start()

    def cancel(self) -> None:
        self._run.grid.cancel_all()

    def shutdown(self) -> None:
        """Snakemake calls this only when no job is left."""

    def handle_job_success(self, job: Any) -> None:
        self._run.note_success(job)

    def handle_job_error(self, job: Any) -> None:
        """Snakemake itself removes the outputs."""
