"""What one pack is given, and what it is to bring back."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from typing import Any

from snakemake.io import is_flagged
from snakemake.sourcecache import LocalSourceFile

from traygrid._console import printable
from traygrid._submit.command import draft_command
from traygrid._submit.draft import Draft
from traygrid._submit.inputs import Input, InputSet, walk
from traygrid._submit.options import members_of

from ._groups import Stage
from ._job_script import NOTES, job_script
from ._mirror import Mirror
from ._resources import listed, options_of
from ._run_block import add_run_commands
from ._scripts import add_script_commands
from ._step import OWN_FOLDER, Step, add_shell_commands

_LONGEST_NAME = 48


class Plan:
    """`unneeded` are outputs that may stay on the worker. `folder` takes the files that are made for it."""

    def __init__(self, stages: list[Stage], workdir: str, unneeded: set[str], folder: Path) -> None:
        self._folder = folder
        jobs = [job for stage in stages for job in stage]
        self.workflow = jobs[0].dag.workflow
        self.title = _title_of(jobs)
        self._options = options_of(stages)
        named = [file for job in jobs for file in (*job.input, *job.products())]
        extra = [os.path.expanduser(path) for path in listed(jobs, "traygrid_inputs")]
        homes = [each.get_basedir() for each in self.workflow.included if isinstance(each, LocalSourceFile)]
        homes = [os.path.join(self.workflow.workdir_init, home) for home in homes]
        homes = [*map(os.path.normpath, homes), str(self.workflow.sourcecache.cache_path)]
        shares = [share.removesuffix(":rw") for share in listed(jobs, "traygrid_shared")]
        self.mirror = mirror = Mirror(workdir, homes, [*named, *extra], shares)
        self.steps = [_step_of(job, number, mirror) for number, job in enumerate(jobs)]
        self._stages = [[self.steps[jobs.index(job)] for job in stage] for stage in stages]

        outputs = [file for job in jobs for file in job.output if mirror.travels(file)]
        updated = {
            file for file in outputs if is_flagged(file, "update") and os.path.exists(mirror.full(file))
        }
        self._made = {mirror.full(file) for job in jobs for file in job.products() if file not in updated}
        inputs = [file for job in jobs for file in job.input if not _stays_in_storage(file)]
        self._inputs = [file for file in (*inputs, *updated, *extra) if mirror.travels(file)]
        self.logs = [file for job in jobs for file in job.log if mirror.travels(file)]
        self.outputs = [
            file
            for file in outputs
            if file not in unneeded and not is_flagged(file, "pipe") and not is_flagged(file, "service")
        ]

    def draft(self) -> Draft:
        patterns = [_pattern_of(self.mirror.name(file)) for file in (*self.outputs, *self.logs)]
        members = members_of(
            "command",
            self._options
            | {
                "name": printable(self.title)[:_LONGEST_NAME],
                "os": "linux",
                "retries": 0,  # They are Snakemake's to make, with the resources of the next attempt.
                "collect_optional": [NOTES, *patterns],
            },
        )
        draft = draft_command(["bash", "job.sh"], None, None, None, members)
        draft.inputs = self._files()
        return draft

    def _files(self) -> list[Input]:
        files = InputSet()
        mentioned = (file for step in self.steps for file in step.mentions.files)
        for path in {*self._inputs, *mentioned}:
            if not any(str(place) in self._made for place in _and_its_folders(self.mirror.full(path))):
                name = PurePosixPath(self.mirror.name(path))
                for _, file in walk(os.path.join(self.mirror.workdir, path), name):
                    files.add(file)
        own = {name: content for step in self.steps for name, content in step.own_files.items()}
        own = {self.mirror.name(f"{OWN_FOLDER}/{name}"): content for name, content in own.items()}
        is_limited = bool(self._options["memory"] or self._options["timeout"])
        known = [*files.by_name, *map(self.mirror.name, self._made)]
        own["job.sh"] = job_script(self._stages, self.logs if is_limited else [], known).encode()
        for number, (own_name, content) in enumerate(own.items()):
            (self._folder / str(number)).write_bytes(content)
            files.add(Input(own_name, str(self._folder / str(number))))
        return files.listed()


def _step_of(job: Any, number: int, mirror: Mirror) -> Step:
    step = Step(job, number, mirror)
    if job.is_shell:
        add_shell_commands(step)
    elif job.is_script or job.is_wrapper:
        add_script_commands(step)
    elif job.is_run:
        add_run_commands(step)
    return step


def _stays_in_storage(file: Any) -> bool:
    return bool(file.is_storage and file.should_not_be_retrieved_from_storage)


def _title_of(jobs: list[Any]) -> str:
    wildcards = ", ".join(f"{name}={value}" for name, value in jobs[0].wildcards.items())
    return "+".join(dict.fromkeys(job.name for job in jobs)) + (f" ({wildcards})" if wildcards else "")


def _and_its_folders(path: str) -> list[Path]:
    return [Path(path), *Path(path).parents]


def _pattern_of(name: str) -> str:
    """It matches that name alone, and has no placeholder."""
    return re.sub(r"[*?[{]", r"[\g<0>]", name.replace("\\", "\\\\"))
