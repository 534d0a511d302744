"""Which of a group's jobs share a pack. A job that is in no group counts as a group of one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from snakemake.common.tbdstring import TBDString

from ._resources import asked_for
from ._software import declared_software

# Jobs that run at the same time, because pipes or services join them. Most often it is one job.
Stage = list[Any]


def members_of(job: Any) -> list[Any]:
    return list(job) if job.is_group() else [job]


def batches_of(job: Any) -> Iterator[tuple[list[Stage], set[str]]]:
    """The stages of each pack, and the files that later ones read. Run each before asking for the next.

    A new pack begins where the software changes, and where a function of a rule reads a file of the last.
    """
    stages = _stages_of(job)
    while stages:
        for member in filter(_awaits_files, (member for stage in stages for member in stage)):
            member._params = member._resources = None
        software = set(map(declared_software, stages[0]))
        batch = [stages.pop(0)]
        while stages and not any(map(_awaits_files, stages[0])):
            if set(map(declared_software, stages[0])) != software:
                break
            batch.append(stages.pop(0))
        yield batch, {file for stage in stages for member in stage for file in member.input}


def _stages_of(job: Any) -> list[Stage]:
    stages: dict[object, Stage] = {}
    for member in members_of(job):
        stages.setdefault(member.pipe_group or member, []).append(member)
    return list(stages.values())


def _awaits_files(job: Any) -> bool:
    return any(isinstance(value, TBDString) for value in (*job.params, *asked_for(job).values()))
