"""The portable packages on bare systems. It needs root, and scripts/package first."""

import os
import shutil
from pathlib import Path

import lab as lab_module
import mrcfile
import pytest
from lab import ROOT, wait_until
from meter import Meter
from phantom import Phantom
from test_installing import call, desktop  # noqa: F401

pytestmark = [
    pytest.mark.skipif("PORTABLE" not in os.environ, reason="it needs the portable packages; set PORTABLE=1"),
    pytest.mark.timeout(900),
]

PACKAGES = ROOT / "build/packages"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "traygrid-build"
PHANTOM = Phantom(columns=64, rows=4, views=90, center=31)

# Gives the folder $0 a network and processes of its own. It then is the root for the further words.
PREPARE = """
ip link set lo up; mount --bind "$0" "$0"; cd "$0"; mkdir -p proc dev old
mount -t proc proc proc; mount --rbind /dev dev
unset TMPDIR; export HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin
pivot_root . old; exec "$@"
"""
ON_A_GRID = """
umount -l /old; cd /tmp; dpkg -i traygrid*.deb
traygrid-master --data grid --listen 127.0.0.1:7447 >master.log &
until grep -qs 'is serving' master.log; do kill -0 $!; sleep 0.1; done
traygrid-worker --join grid/worker.invite --data worker --when always &
traygrid login grid/admin.invite
traygrid run fbp scan.h5 --out scan
traygrid run --out echo -- echo sandboxed
dpkg --purge traygrid traygrid-master traygrid-worker
"""


def run_in(root, *words):
    PHANTOM.save_scan(root / "tmp/scan.h5")
    call("unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "sh", "-ec", PREPARE, root, *words)
    assert PHANTOM.error(1, mrcfile.read(root / "tmp/scan/volume.mrc")[1]) < 0.2


def debian(suite, folder):
    system = CACHE / "systems" / suite
    if not system.exists():
        call("debootstrap", "--variant=minbase", suite, f"{system}.draft")
        Path(f"{system}.draft").rename(system)
    call("cp", "-a", system, folder)
    return folder


@pytest.mark.parametrize("suite", ["bullseye", "bookworm", "trixie"])
def test_the_debs_run_a_scan_on_a_bare_debian(suite, tmp_path):
    root = debian(suite, tmp_path / "root")
    for package in PACKAGES.glob("*.deb"):
        shutil.copy(package, root / "tmp")
    run_in(root, "sh", "-ec", ON_A_GRID)
    assert (root / "tmp/echo/1/stdout").read_text() == "sandboxed\n"


def test_the_rpms_run_a_scan_on_glibc_2_28(tmp_path):
    """Their scripts run on Debian 11, whose C library then gives way to that of Enterprise Linux 8."""
    root = debian("bullseye", tmp_path / "root")
    call("rpm", "--root", root, "--install", "--nodeps", *PACKAGES.glob("*.rpm"))
    assert "traygrid-worker:" in (root / "etc/passwd").read_text()
    old = root / "opt/glibc-2.28"
    shutil.copytree(next(CACHE.glob("portable/compilers/*/sysroot/lib64")), old / "lib64", symlinks=True)
    shutil.copy(root / "lib/x86_64-linux-gnu/libgcc_s.so.1", old / "lib64")
    for folder in ("usr/bin", "usr/lib", "usr/share"):
        (old / folder).mkdir(parents=True)
        call("cp", "-a", *(root / folder).glob("traygrid*"), old / folder)
    (old / "tmp").mkdir()
    run_in(old, "traygrid", "run", "--local", "fbp", "/tmp/scan.h5", "--out", "/tmp/scan")


def test_the_masters_line_downloads_under_20_mb(lab, desktop, monkeypatch):  # noqa: F811
    call("tar", "--strip-components=1", "-xf", *PACKAGES.glob("*.tar.gz"), "-C", lab.folder / "tmp")
    monkeypatch.setattr(lab_module, "BIN", lab.folder / "tmp/bin")
    with Meter(lab) as meter:
        call("sh", "-c", (lab.folder / "master/worker.install").read_text(), env=desktop)
        wait_until(lambda: lab.ask("workers"), "the worker")
        print(f"{meter.bytes / 1e6:.1f} MB")
        assert 1e6 < meter.bytes < 20e6
