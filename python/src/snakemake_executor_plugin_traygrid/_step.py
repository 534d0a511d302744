"""One job of a rule, as shell commands that need no Snakemake on the worker."""

from __future__ import annotations

import sys
from typing import Any

from snakemake.shell import shell
from snakemake_interface_executor_plugins.settings import DeploymentMethod

from traygrid import BadInput

from ._mentions import Mentions
from ._mirror import Mirror
from ._resources import seen_by_rule

# In the working folder, and only on the worker.
OWN_FOLDER = ".snakemake/traygrid"
RUN_HERE = "give the rule `localrule: True` to run it on this machine"


class Step:
    """`commands` has one for each repeat of a benchmark. `own_files` go into `OWN_FOLDER`."""

    def __init__(self, job: Any, number: int, mirror: Mirror) -> None:
        _require_possible(job)
        self.job = job
        self.number = number
        self.mirror = mirror
        self.mentions = Mentions(mirror)
        self.commands: list[str] = []
        self.own_files: dict[str, bytes] = {}
        self.iterations: list[int | None] = list(range(job.benchmark_repeats)) if job.benchmark else [None]
        self.globals: dict[str, Any] = job.rule.run_func.__globals__  # A module has its own.
        self.shell: str = job.resources.get("shell_exec") or shell.get_executable() or "bash"
        self.variables = {
            "input": mirror.moved(job.input._plainstrings()),
            "output": mirror.moved(job.output._plainstrings()),
            "log": mirror.moved(job.log._plainstrings()),
            "params": mirror.moved(job.params),
            "wildcards": mirror.moved(job.wildcards),
            "threads": job.threads,
            "resources": seen_by_rule(job),
            "rule": job.rule.name,
            "jobid": job.jobid,
        }
        self.mentions.read_value(job.params)

    def add_command(self, command: str) -> None:
        self.commands.append(f"{shell._get_process_prefix(self.shell)} {command} {shell._process_suffix}\n")


def add_shell_commands(step: Step) -> None:
    for iteration in step.iterations:
        variables = step.globals | step.variables | {"bench_iteration": iteration}
        command = step.job.format_wildcards(step.job.rule.shellcmd, **variables)
        step.add_command(command.replace(step.mirror.link + sys.executable, sys.executable))
    step.commands = [command.replace(sys.executable, "python") for command in step.commands]
    step.mentions.read_command(step.commands[0].replace(step.mirror.link, ""))
    step.commands = step.mirror.moved(step.commands)


def _require_possible(job: Any) -> None:
    methods = job.dag.workflow.deployment_settings.deployment_method
    if job.is_notebook or job.is_cwl or job.is_template_engine:
        raise BadInput(f"notebooks, CWL and templates do not run on the grid: {RUN_HERE}")
    if job.container_img or (job.env_modules and DeploymentMethod.ENV_MODULES in methods):
        raise BadInput(f"workers run no containers or modules: use `conda:` with --sdm conda, or {RUN_HERE}")
