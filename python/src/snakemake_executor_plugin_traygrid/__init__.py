"""`snakemake --executor traygrid`: runs a workflow's jobs on a grid, with no shared file system."""

from snakemake_interface_executor_plugins.settings import CommonSettings

from ._executor import Executor

__all__ = ["Executor", "common_settings"]

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=True,
    can_transfer_local_files=True,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
)
