"""The peak resident memory of a lab's programs, in bytes, by name."""

import subprocess
import time
from pathlib import Path

from lab import Lab


def note_peaks(pid: int, peaks: dict[str, int]) -> None:
    """The kernel keeps each process's high-water mark, so sampling can miss only a process's last moments."""
    try:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        name = status["Name"].strip()
        peaks[name] = max(peaks.get(name, 0), 1024 * int(status["VmHWM"].split()[0]))
        children = [
            int(child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
    except (OSError, KeyError):
        return
    for child in children:
        note_peaks(child, peaks)


def peaks_during(lab: Lab, run: subprocess.Popen[str]) -> dict[str, int]:
    peaks: dict[str, int] = {}
    while run.poll() is None:
        for process in lab.processes:
            note_peaks(process.pid, peaks)
        time.sleep(0.02)
    if run.returncode != 0:
        raise RuntimeError(lab.log("run"))
    return peaks
