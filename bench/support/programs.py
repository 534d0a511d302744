"""Runs the programs that time kernels, which are built from the C++ files of bench/."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from lab import BIN, Word

CORES = len(os.sched_getaffinity(0))

Options = dict[str, str | float]


def timed(
    program: str, backend: str, threads: int, *words: Word, folder: Path | None = None
) -> dict[str, Any]:
    """The result has a "problem" instead of times if the back end has no device."""
    command = [str(BIN / f"bench-{program}"), backend, str(threads), *map(str, words)]
    result: dict[str, Any] = json.loads(subprocess.check_output(command, cwd=folder))
    if not result.get("is_right", True):
        raise SystemExit(f"{command} gave a wrong result")
    return result


def whole_job(backend: str, threads: int, folder: Path, app: str, options: Options) -> dict[str, float]:
    """The seconds that a "job" takes in one process, those of its "packs" alone, and its "processor" time."""
    return timed("app", backend, threads, app, json.dumps(options), folder=folder)


def rates(result: dict[str, Any], work: float, unit: str) -> str:
    """Of `work` units: by processor time on one core, and on a GPU with and without the transfers."""
    if "problem" in result:
        return f"skipped, because {result['problem']}"
    if "kernel_seconds" not in result:
        return f"{work / result.get('processor_seconds', result.get('wall_seconds')):,.1f} {unit}"
    wall, device = (work / result[f"{each}_seconds"] for each in ("wall", "kernel"))
    return f"{wall:,.2f} {unit} host to host, {device:,.2f} on the device ({result['device']})"
