"""Runs VMD, a peer of the molecular apps. `need_vmd` in scripts/environment.sh installs it."""

import os
import resource
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

PREFIX = Path(os.environ.get("TRAYGRID_VMD", "/nonexistent"))
PROGRAM = PREFIX / "bin/vmd"
TACHYON = PREFIX / "lib/vmd/tachyon_LINUXAMD64"
MARK = "ANSWER "


@dataclass
class Outcome:
    answers: list[str]
    seconds: float


def is_there() -> bool:
    if not PROGRAM.exists():
        print("VMD is skipped, because TRAYGRID_VMD does not name the folder in which it is installed")
    return PROGRAM.exists()


def run(script: str, folder: Path) -> Outcome:
    """Gives what the Tcl script passes to `answer`, and its time on one core without VMD's start."""
    whole = run_with_start(script, folder)
    return Outcome(whole.answers, whole.seconds - starting_seconds())


@cache
def starting_seconds() -> float:
    with TemporaryDirectory() as folder:
        return run_with_start("", Path(folder)).seconds


def run_with_start(script: str, folder: Path) -> Outcome:
    """VMD ends as if all were well after an error, so a last answer shows that the script ran through."""
    (folder / "peer.tcl").write_text(f"{script}\nanswer done\n")
    (folder / "start.tcl").write_text(
        f'proc answer {{args}} {{ puts "\\n{MARK}[join $args]" }}\n'
        "if {[catch {source peer.tcl} problem]} { puts $problem }\nquit\n"
    )
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(
        [str(PROGRAM), "-dispdev", "text", "-e", "start.tcl"],
        cwd=folder,
        env={**os.environ, "VMDFORCECPUCOUNT": "1", "VMDNOCUDA": "1"},
        input="",
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    answers = [line.removeprefix(MARK) for line in output.splitlines() if line.startswith(MARK)]
    if answers[-1:] != ["done"]:
        raise SystemExit(f"VMD failed:\n{output[-2000:]}")
    return Outcome(answers[:-1], seconds)
