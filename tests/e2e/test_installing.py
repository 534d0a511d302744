"""Each way of installing, into folders of the test's own. No service manager is ever called."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lab as lab_module
import pytest
from gate import await_death
from lab import BIN, ROOT, wait_until
from phantom import Phantom
from releases import EAGER, INSTALLED, await_version, publish, sign, start_grid_with_key

needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian or Ubuntu")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def files_in(folder):
    return sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if not each.is_dir())


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if "OMP_TOOL_LIBRARIES" in os.environ:
        pytest.skip("TSan's stand-in for the OpenMP runtime belongs to no package")

    folder = tmp_path_factory.mktemp("packages")
    call(sys.executable, ROOT / "deploy/package.py", "--build", BIN.parent, "--out", folder, "--level", "1")
    return folder


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball") / "some where"
    folder.mkdir()
    call("tar", "--strip-components=1", "-xf", *packages.glob("*.tar.gz"), "-C", folder)
    return folder


@pytest.fixture
def desktop(lab):
    """An empty account. Its systemctl and loginctl only take notes, and work once `has-systemd` exists."""
    home, tools = lab.folder / "my home", lab.folder / "tools"
    home.mkdir()
    tools.mkdir()
    for name in ("systemctl", "loginctl"):
        (tools / name).write_text(
            f'#!/bin/sh\necho {name} "$@" >> {tools}/calls\n[ -e {tools}/has-systemd ]\n'
        )
        (tools / name).chmod(0o755)
    env = {"HOME": str(home), "PATH": f"{tools}:/usr/bin:/bin", "TMPDIR": lab.env["TMPDIR"]}
    yield env
    if (setup := home / ".local/share/traygrid/program/share/traygrid/setup").exists():
        call(setup, "stop", env=env)


def run_main_job(lab, prefix, monkeypatch):
    monkeypatch.setattr(lab_module, "BIN", prefix / "bin")
    lab.start_master()
    worker = lab.start_worker("w", *EAGER)
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "scan.h5")
    lab.run("run", "fbp", "scan.h5", "--out", "scan")
    assert (lab.folder / "scan/volume.mrc").stat().st_size == 1024 + 4 * 64 * 64 * 4
    lab.run("run", "--array", "7", "--out", "echo", "--", "echo", "{index}")
    assert (lab.folder / "echo/7/stdout").read_text() == "7\n"
    assert Path(f"/proc/{worker.pid}/exe").resolve().is_relative_to(prefix)


@needs_dpkg
@pytest.mark.skipif(os.geteuid() != 0, reason="the packages' scripts make accounts, which takes root")
@pytest.mark.sandbox("on")
def test_the_debs_install_run_the_main_job_and_leave_nothing(lab, packages, monkeypatch):
    root = lab.folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", f"--log={lab.folder}/dpkg.txt", "--force-script-chrootless,depends"]
    call(*dpkg, "--install", *packages.glob("*.deb"))
    assert "traygrid-worker:" in (root / "etc/passwd").read_text()
    assert "libc6" in call("dpkg-deb", "--field", *packages.glob("traygrid-worker_*.deb"), "Depends")
    assert (root / "etc/apparmor.d/traygrid-worker").read_text().count("userns,") == 1
    assert (root / "etc/apparmor.d/disable/traygrid-worker").is_symlink()  # This root has no AppArmor 4.
    run_main_job(lab, root / "usr", monkeypatch)
    for name in ("master", "worker"):
        settings = (root / f"etc/traygrid/{name}.toml").stat()
        assert settings.st_mode & 0o777 == 0o640
        assert f"traygrid-{name}:x:{settings.st_gid}:" in (root / "etc/group").read_text()
        lab.run("--config", root / f"etc/traygrid/{name}.toml", "--version", program=f"traygrid-{name}")
        (root / f"var/lib/traygrid-{name}").mkdir()
        (root / f"var/lib/traygrid-{name}/data").touch()
    call(*dpkg, "--purge", "traygrid", "traygrid-master", "traygrid-worker")
    assert [name for name in files_in(root) if "traygrid" in name] == ["var/lib/traygrid-master/data"]


@pytest.mark.skipif(not shutil.which("rpm"), reason="there is no rpm")
def test_the_rpms_hold_what_the_debs_do(packages):
    in_rpms = call("rpm", "--query", "--list", "--package", *packages.glob("*.rpm")).splitlines()
    listing = "".join(call("dpkg-deb", "--contents", deb) for deb in packages.glob("*.deb"))
    in_debs = {line.split(" .", 1)[1] for line in listing.splitlines() if line.startswith("-")}
    assert in_debs - set(in_rpms) == {"/etc/apparmor.d/traygrid-worker"}


@pytest.mark.sandbox("on")
def test_the_tarball_runs_the_main_job_on_its_own_libraries(lab, unpacked, monkeypatch):
    loaded = call("ldd", *(unpacked / "bin").iterdir()).splitlines()
    foreign = {line.split(".so")[0].strip() for line in loaded if "=>" in line and str(unpacked) not in line}
    assert foreign <= {"libc", "libm", "libpthread", "libresolv", "libstdc++", "libgcc_s"}
    run_main_job(lab, unpacked, monkeypatch)


@pytest.mark.sandbox("on")
def test_the_tarball_is_a_release(lab, unpacked):
    folder = shutil.copytree(unpacked, lab.folder / "next")
    (folder / "share/traygrid/version").write_text("90\n")
    start_grid_with_key(lab)
    lab.start_worker("w", *EAGER)
    lab.run("release", "publish", sign(lab, folder))
    await_version(lab, "90")
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "scan.h5")
    lab.run("run", "fbp", "scan.h5", "--out", "scan")


@pytest.mark.skipif("FRESH_CLONE" not in os.environ, reason="it compiles everything again; set FRESH_CLONE=1")
@pytest.mark.timeout(3600)
@pytest.mark.sandbox("on")
def test_a_clone_installs_and_runs_the_main_job(lab, monkeypatch):
    clone = lab.folder / "clone"
    call("git", "clone", f"file://{ROOT}", clone)
    call(clone / "scripts/build")
    call("cmake", "--install", clone / "build", "--prefix", lab.folder / "prefix")
    shutil.rmtree(clone)
    run_main_job(lab, lab.folder / "prefix", monkeypatch)


def test_the_tutorial_plug_in_builds_against_the_tarball_and_runs_on_its_worker(lab, unpacked, monkeypatch):
    monkeypatch.setattr(lab_module, "BIN", unpacked / "bin")
    project = shutil.copytree(unpacked / "share/doc/traygrid/examples/sudoku", lab.folder / "my sudoku")
    call("cmake", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={unpacked}")
    call("cmake", "--build", project / "build")
    start_grid_with_key(lab)
    lab.start_worker("w", "--cpus", 2, "--backends", "openmp", "--sandbox", "on")
    lab.run("app", "publish", project, "--key", "release.key")

    rows = [
        [(row % 32 * 32 + row // 32 + column) % 1024 + 1 for column in range(1024)] for row in range(1024)
    ]
    rows[1023][0] = rows[1023][1023]
    (lab.folder / "grid.csv").write_text("".join(",".join(map(str, row)) + "\r\n" for row in rows))
    for grid, broken in (
        ("grid.csv", ["row,1024,1023", "column,1,1023", "box,993,1023"]),
        (project / "example.txt", ["column,9,5", "box,9,5"]),
    ):
        lab.run("run", "sudoku", grid, "--out", "checked")
        assert (lab.folder / "checked/broken.csv").read_text().split()[1:] == broken


def test_the_manuals_and_completion_cover_the_commands(unpacked):
    assert call("groff", "-man", "-Tutf8", "-ww", "-z", *unpacked.glob("share/man/man1/*")) == ""
    manual = call("groff", "-man", "-Tutf8", "-P-cbou", unpacked / "share/man/man1/traygrid.1")
    assert all(words in manual for words in ("traygrid release publish", "--canaries N", "--center"))

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _traygrid; echo "${COMPREPLY[@]}"'
        file = unpacked / "share/bash-completion/completions/traygrid"
        return call("bash", "-c", script, file, unpacked / "bin" / words[0], *words[1:]).split()

    assert complete("traygrid", "release", "s") == ["sign", "status"]
    assert complete("traygrid", "run", "fbp", "--cen") == ["--center"]
    assert complete("traygrid", "run", "--", "sh", "--") == []
    assert complete("traygrid-worker", "--update") == ["--update-every", "--updates"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd")
def test_the_units_are_valid(tmp_path):
    for unit in (ROOT / "deploy/systemd").glob("*/*.service"):
        copy = tmp_path / f"{unit.parent.name}-{unit.name}"
        copy.write_text(unit.read_text().replace("/usr/bin/traygrid", f"{BIN}/traygrid"))
        assert "worker" not in unit.name or "ExecStartPre=-+/usr/bin/nvidia-modprobe" in unit.read_text()
        assert copy.name not in call("systemd-analyze", "verify", "--man=no", copy)


@pytest.mark.parametrize("version", [INSTALLED, "90"])
def test_the_masters_line_makes_a_worker_and_uninstalling_leaves_nothing(lab, desktop, version):
    lab.start_master()
    if version != INSTALLED:
        publish(lab, version, "--canaries", 0)
    assert "worker.install" in lab.log("master")
    assert lab.token("worker") not in lab.log("master")
    home = Path(desktop["HOME"])
    (home / ".config/traygrid").mkdir(parents=True)
    (home / ".config/traygrid/worker.toml").write_text('backends = "serial"\nwhen = "always"\n')
    call("sh", "-c", (lab.folder / "master/worker.install").read_text(), env=desktop)
    wait_until(lambda: [each["version"] for each in lab.ask("workers")] == [version], "the worker")
    lab.run("wait", lab.submit("--", "true"))
    if version == INSTALLED:
        loaded = call("ldd", *(home / ".local/share/traygrid/program/bin").iterdir()).splitlines()
        assert all(str(home) in line for line in loaded if "spdlog" in line or "hdf5" in line)

    pid = int((home / ".local/share/traygrid/worker/pid").read_text())
    call(home / ".local/share/traygrid/program/share/traygrid/setup", "uninstall", "--purge", env=desktop)
    await_death([pid])
    assert files_in(home) == []


@pytest.mark.sqlite_only
def test_the_line_sends_no_token_to_another_master(lab, desktop):
    master = lab.start_master()
    line = (lab.folder / "master/worker.install").read_text()
    master.terminate()
    master.wait()
    for name in ("ca.key", "ca.pem"):
        (lab.folder / "master" / name).unlink()
    lab.start_master()
    done = subprocess.run(["sh", "-c", line], env=desktop, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "ca.pem: FAILED\n")
    assert files_in(Path(desktop["HOME"])) == []


def test_setup_hands_the_worker_to_systemd_where_there_is_one(lab, desktop, unpacked):
    (lab.folder / "tools/has-systemd").touch()
    home, setup = Path(desktop["HOME"]), unpacked / "share/traygrid/setup"
    lab.start_master()
    call(setup, "install", env=desktop)
    call(home / ".local/bin/traygrid-worker", "--join", lab.invite_file("worker"), "--join-only", env=desktop)
    call(setup, "start", env=desktop)
    assert "systemctl --user enable --now traygrid-worker.service" in (lab.folder / "tools/calls").read_text()
    unit = (home / ".config/systemd/user/traygrid-worker.service").read_text()
    assert f'ExecStart="{unpacked}/bin/traygrid-worker" --data "{home}/.local/share/traygrid/worker"' in unit
    call(setup, "uninstall", "--purge", env=desktop)
    assert files_in(home) == []


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no clone")
def test_the_manuals_line_installs_the_python_package_from_a_clone(tmp_path):
    [line] = re.findall(r'^pip install "(.*?)"', (ROOT / "docs/python.md").read_text(), re.M)
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        tmp_path,
        line.replace("URL", ROOT.as_uri()),
    )
    assert (tmp_path / "traygrid/__init__.py").exists()
