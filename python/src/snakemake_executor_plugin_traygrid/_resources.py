"""A rule's threads and resources, as the options of a job."""

from __future__ import annotations

from typing import Any

from snakemake.iocontainers import ResourceList
from snakemake.resources import Resources

from traygrid import BadInput

_OWN = ("traygrid_inputs", "traygrid_needs", "traygrid_network", "traygrid_shared", "traygrid_software")
_GPUS = ("gpu", "gpus", "nvidia_gpu")
_LEAST_GUESS_MB = 1000


def asked_for(job: Any) -> dict[str, Any]:
    """Leaves out the sizes that Snakemake guesses, for a worker would stop a rule that exceeds them."""
    guesses = Resources.DEFAULTS["full"]
    guessed = {
        name.partition("_")[0] for name, each in job.rule.resources.items() if each.raw in guesses.values()
    }
    for name in job.resources.keys() - set(_OWN):
        if name.startswith("traygrid"):
            raise BadInput(f"there is no resource {name}, only {', '.join(_OWN)}")
    return {
        name: value
        for name, value in job.resources.items()
        if name != "tmpdir" and name.partition("_")[0] not in guessed
    }


def seen_by_rule(job: Any) -> Any:
    """Fills in what Snakemake has left for the place where the rule runs."""
    known = {name: _LEAST_GUESS_MB if value == "<TBD>" else value for name, value in job.resources.items()}
    return ResourceList(fromdict=known | {"tmpdir": "/tmp"})


def listed(jobs: list[Any], resource: str) -> list[str]:
    """A resource cannot be a list, so commas part its items."""
    items = (item.strip() for job in jobs for item in str(job.resources.get(resource, "")).split(","))
    return sorted(set(filter(None, items)))


def options_of(stages: list[list[Any]]) -> dict[str, object]:
    """Stages run in turn, and the jobs of one side by side. A limit holds only if every job has one."""
    jobs = [job for stage in stages for job in stage]

    def amounts(*names: str) -> list[list[int]]:
        return [[max(_amount(job, name) for name in names) for job in stage] for stage in stages]

    memory_mb, minutes = amounts("mem_mb"), amounts("runtime")
    gpus = max(map(sum, amounts(*_GPUS)))
    return {
        "cpus": max(1, *map(sum, amounts("_cores"))),
        "memory": 10**6 * max(map(sum, memory_mb)) if all(map(all, memory_mb)) else None,
        "timeout": 60 * sum(map(max, minutes)) if all(map(all, minutes)) else None,
        "gpus": gpus or None,
        "gpu_maker": ",".join(listed(jobs, "gpu_manufacturer")).lower() or None if gpus else None,
        "needs": listed(jobs, "traygrid_needs"),
        "network": any(_amount(job, "traygrid_network") for job in jobs),
        "shared": listed(jobs, "traygrid_shared"),
    }


def _amount(job: Any, name: str) -> int:
    value = asked_for(job).get(name, 0)
    try:
        return int(value)
    except ValueError:
        raise BadInput(f"the resource {name} must be a whole number, not {value!r}") from None
