"""Runs the programs of `scripts/build --windows` under Wine. The fixture `windows` gives a `Windows`."""

import subprocess
from pathlib import Path

from lab import ROOT

WINDOWS_BIN = ROOT / "build" / "windows" / "bin"


def windows_path(path):
    """Wine shows this machine's files as the drive Z."""
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


def exe(program):
    """The file of one of our programs. A Path is taken as it is."""
    return program if isinstance(program, Path) else WINDOWS_BIN / f"{program}.exe"


class Windows:
    """A Windows machine that shares the lab's folder, loopback and environment. Leaving it ends its programs.

    It boots when it first runs a program, so a test may put a DISPLAY into `lab.env` before that.
    """

    def __init__(self, lab, prefix):
        self.lab = lab
        self.drive_c = prefix / "drive_c"
        self.booted = False
        for screen in "DISPLAY", "WAYLAND_DISPLAY":
            lab.env.pop(screen, None)
        lab.env |= {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Wine would offer to download .NET and a browser, and would add to the desktop's menus.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "LC_ALL": "C.UTF-8",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.shut_down()

    def _quietly(self, *command):
        """Wine's services outlive the command that starts them, and would hold its pipes open."""
        nothing = subprocess.DEVNULL
        return subprocess.run(command, env=self.lab.env, stdin=nothing, stdout=nothing, stderr=nothing)

    def boot(self):
        if not self.booted:
            self.booted = True
            self._quietly("wineserver", "--persistent").check_returncode()
            self._quietly("wine", "cmd", "/c", "exit").check_returncode()

    def shut_down(self):
        """Kills the programs of this prefix alone, as a power cut would."""
        if self.booted:
            self.booted = False
            self._quietly("wineserver", "--kill")
            self._quietly("wineserver", "--wait")

    def start(self, log_name, program, *words):
        """Like `Lab.start`. SIGINT reaches the program as Ctrl-C."""
        self.boot()
        return self.lab.start(log_name, exe(program), *words, under=["wine"])

    def start_worker(self, name, *options, program="traygrid-worker", **named):
        """Like `Lab.start_worker`."""
        self.boot()
        return self.lab.start_worker(name, *options, program=exe(program), under=["wine"], **named)

    def run(self, *words, program="traygrid", status=0):
        """Like `Lab.run`."""
        self.boot()
        return self.lab.run(*words, program=exe(program), status=status, under=["wine"])
