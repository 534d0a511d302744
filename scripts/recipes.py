"""Runs the commands that the manual shows, so that tests and benchmarks keep them true."""

import os
import re
import subprocess
from collections.abc import Mapping

from lab import BIN, ROOT, Lab


def start_recipe(lab: Lab, page: str, changes: Mapping[str, str]) -> subprocess.Popen[str]:
    """Starts the first `traygrid` example of docs/PAGE.md in the lab's folder, with some words changed."""
    text = (ROOT / "docs" / f"{page}.md").read_text()
    command = next(
        block for block in re.findall(r"```sh\n(.*?)```", text, re.S) if block.startswith("traygrid ")
    )
    for old, new in changes.items():
        if old not in command:
            raise LookupError(f"docs/{page}.md no longer has '{old}'")
        command = command.replace(old, new)
    environment = lab.env | {"PATH": f"{BIN}{os.pathsep}{lab.env['PATH']}"}
    with (lab.folder / f"{page}.log").open("a") as log:
        process = subprocess.Popen(
            ["bash", "-c", f"exec {command}"],
            cwd=lab.folder,
            env=environment,
            stdout=log,
            stderr=log,
            text=True,
        )
    lab.processes.append(process)
    return process


def run_recipe(lab: Lab, page: str, changes: Mapping[str, str]) -> None:
    if start_recipe(lab, page, changes).wait() != 0:
        raise RuntimeError(lab.log(page))
