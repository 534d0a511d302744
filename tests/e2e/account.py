"""An owner without privileges, who runs a worker from their home."""

import ctypes
import os
import shutil
import subprocess

import mrcfile
import pytest
from lab import BIN
from phantom import Phantom

NOBODY = 65534
ONE_SLOT = ["--cpus", 1, "--backends", "serial"]


def as_account(number):
    return ["setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups"] * (os.getuid() == 0)


DROP_ROOT = as_account(NOBODY)
FORBID_NAMESPACES = [
    "unshare",
    "-Ur",
    "sh",
    "-c",
    'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"',
    "-",
]

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can set this machine up")

# Tries each of its arguments, and prints those that succeed.
PROBE = """
import os, socket, sys
def reach(family, address, kind=socket.SOCK_STREAM):
    peer = socket.socket(family, kind)
    peer.connect(address) if kind == socket.SOCK_STREAM else peer.sendto(b"x", address)
for deed in sys.argv[1:]:
    try:
        exec(deed)
        print(deed)
    except OSError:
        pass
"""


def need(method):
    """Skips the test where the system, asked directly, lacks the method."""
    if method in ("namespaces", "on"):
        trial = subprocess.run([*DROP_ROOT, "unshare", "-Urnpf", "--mount-proc", "true"])
        if trial.returncode != 0:
            pytest.skip("this system forbids unprivileged namespaces")
    if method == "landlock" and landlock_version() < 2:
        pytest.skip("this system has no Landlock")


def in_own_mounts(setup):
    return ["unshare", "--mount", "sh", "-ec", f'{setup}\nexec "$@"', "-"]


def landlock_version():
    create_ruleset, ask_version = 444, 1
    return ctypes.CDLL(None).syscall(create_ruleset, None, ctypes.c_size_t(0), ask_version)


class Desktop:
    """A master, and an owner's home with a secret, a folder of data and the worker's programs in it."""

    def __init__(self, lab, account=NOBODY):
        self.lab = lab
        self.account = account
        self.home = lab.folder / "home"
        self.data = self.home / "worker"
        shutil.copytree(BIN, self.home / "bin", ignore=shutil.ignore_patterns("test-*", "bench-*", "fuzz"))
        shutil.copytree(BIN.parent / "lib/traygrid", self.home / "lib/traygrid")
        for name in ("secret", "scans/scan", "outputs/old"):
            (self.home / name).parent.mkdir(exist_ok=True)
            (self.home / name).write_text(name)
        for path in [self.home, *self.home.rglob("*")]:
            self.give_to_owner(path)
        self.master = lab.start_master()

    def give_to_owner(self, path):
        if DROP_ROOT:
            os.chown(path, self.account, self.account)

    def start_worker(self, *options, under=(), outside=()):
        """The owner runs the command `under`, and whoever runs the tests runs `outside` around that."""
        from_home = ["sh", "-c", 'shift; exec "$0" "$@"', self.home / "bin/traygrid-worker"]
        settings = [f"HOME={self.home}", "PATH=/usr/bin:/bin"]
        return self.lab.start_worker(
            "w",
            *options,
            data=self.data,
            invite=self.lab.invite_file("worker").read_text().strip(),
            under=[*outside, *as_account(self.account), "env", "-i", *settings, *under, *from_home],
        )

    def confine(self, method, *options):
        need(method)
        worker = self.start_worker(
            "--sandbox", method, *(options if "--cpus" in options else [*ONE_SLOT, *options])
        )
        assert "To mend that" not in self.lab.log("w")
        return worker

    def output_of(self, *words):
        job = self.lab.submit("--retries", 0, *words)
        self.lab.run("wait", job)
        return self.lab.run("logs", job, 1).stdout

    def succeeding(self, deeds, *options):
        return self.output_of(*options, "--", "python3", "-c", PROBE, *deeds).splitlines()


def computes_fbp(lab, *options):
    phantom = Phantom(columns=128, rows=4, views=180, center=63.5)
    phantom.save_scan(lab.folder / "scan.h5")
    lab.run("run", "fbp", "scan.h5", "--retries", 0, "--out", "r", *options)
    return phantom.error(2, mrcfile.read(lab.folder / "r/volume.mrc")[2]) < 0.1
