"""Packs that wait until a test lets them go, so that faults strike at a known moment."""

from pathlib import Path

from lab import wait_until


class Gate:
    def __init__(self, lab, name="gate"):
        self.opened = lab.folder / f"{name}.open"
        self.journal = lab.folder / f"{name}.runs"
        self.journal.touch()
        script = 'echo {index} $$ >> "$0"; until [ -e "$1" ]; do sleep 0.02; done; echo result {index}'
        self.command = ["--", "sh", "-c", script, self.journal, self.opened]

    def runs(self):
        """The index of each run that has begun."""
        return [int(line.split()[0]) for line in self.journal.read_text().splitlines()]

    def pids(self):
        return [int(line.split()[1]) for line in self.journal.read_text().splitlines()]

    def await_runs(self, count):
        wait_until(lambda: len(self.runs()) >= count, f"{count} runs to begin")

    def open(self):
        self.opened.touch()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def await_death(pids, patience_s=10):
    wait_until(lambda: not any(map(is_alive, pids)), f"the end of {pids}", patience_s)
