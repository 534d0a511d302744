"""The Windows worker as its owner meets it, under Wine: the tray, idleness, and the installer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lab import ROOT, wait_until
from owner import Owner
from screen import AMBER, BLUE, GREEN, HEIGHT, WIDTH, Screen
from wine import WINDOWS_BIN

USER = "Zoë Ann"
LISTING = r"\Software\Microsoft\Windows\CurrentVersion\Uninstall\Traygrid"
AUTOSTART = r"\Software\Microsoft\Windows\CurrentVersion\Run"
# A desktop of Wine's own has a taskbar, and sees all input.
REGISTRY = rf"""REGEDIT4
[HKEY_CURRENT_USER\Software\Wine]
"Version"="win10"
[HKEY_CURRENT_USER\Software\Wine\Explorer]
"Desktop"="shell"
[HKEY_CURRENT_USER\Software\Wine\Explorer\Desktops]
"shell"="{WIDTH}x{HEIGHT}"
"""
SETTINGS = """
when = "always"
backends = ["serial"]
priority = "normal"
sandbox = "token"
cpus = 1
name = "desk"
"""


class Desktop(Owner):
    def __init__(self, windows):
        super().__init__(windows.lab)
        self.windows = windows
        self.lab.env["USER"] = USER
        self.profile = windows.drive_c / "users" / USER
        if not self.profile.exists():
            (self.lab.folder / "desktop.reg").write_text(REGISTRY)
            self.run("regedit", "/S", "desktop.reg")
            windows.shut_down()
        self.screen = Screen(self.lab, range(HEIGHT - 24, HEIGHT))
        self.lab.start_master()

    def run(self, program, *words, status=0):
        """Returns its output. What it starts may outlive it, and would hold a pipe open."""
        (self.lab.folder / "run.log").write_text("")
        self.windows.boot()
        command = self.lab.start("run", shutil.which("wine"), program, *words)
        ended = command.wait(120)
        output = (self.lab.folder / "run.log").read_text(errors="replace")
        assert status in (ended, None), output
        return output

    def registry(self, key):
        return self.run("reg", "query", key, status=None)

    def programs(self):
        """Ours that run on this Windows."""
        return [line.split()[0] for line in self.run("tasklist").splitlines() if line.startswith("traygrid-")]

    def computes(self):
        self.lab.run("run", "--os", "windows", "--out", "out", "--", "cmd", "/c", "echo", "hello")
        return (self.lab.folder / "out/1/stdout").read_text().strip() == "hello"


@pytest.fixture
def desktop(windows):
    return Desktop(windows)


@pytest.fixture
def occupant(tmp_path):
    program = tmp_path / "occupant.exe"
    source = Path(__file__).with_name("occupant.c")
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", source, "-o", program], check=True)
    return program


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    out = tmp_path_factory.mktemp("setup")
    options = ["--build", WINDOWS_BIN.parent, "--out", out, "--quick"]
    subprocess.run([sys.executable, ROOT / "deploy/package_windows.py", *options], check=True)
    return out / "traygrid-setup.exe"


@pytest.mark.usefixtures("wine_prefix")  # It needs the programs for Windows.
def test_packaging_signs_the_installer_and_all_that_it_holds(tmp_path):
    key, certificate, signer = (tmp_path / name for name in ("key.pem", "certificate.pem", "sign"))
    making = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=Lab",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(["openssl", *making], check=True, capture_output=True)
    signer.write_text(
        f'basename "$1" >>{tmp_path}/signed\n'
        f'osslsigncode sign -certs {certificate} -key {key} -in "$1" -out "$1.new" && mv "$1.new" "$1"\n'
    )
    options = ["--build", WINDOWS_BIN.parent, "--out", tmp_path, "--quick", "--sign", f"sh {signer}"]
    subprocess.run([sys.executable, ROOT / "deploy/package_windows.py", *options], check=True)
    subprocess.run(
        ["osslsigncode", "verify", "-CAfile", certificate, tmp_path / "traygrid-setup.exe"], check=True
    )
    assert {"traygrid-agent.exe", "opencl-backend.dll"} < set((tmp_path / "signed").read_text().split())


def test_the_tray_tells_of_the_owner_and_steers_the_worker(desktop, windows, occupant):
    screen = desktop.screen
    rules = ["--when", "idle", "--idle-after", "1s", "--max-load", "100%", "--disk-reserve", 0]
    windows.start_worker("desk", *rules, "--cpus", 1, "--backends", "serial")
    desktop.await_state("in-use", "traygrid-tray does not run")
    tray = windows.start("tray", "traygrid-tray", "--data", "desk")
    screen.await_icon(BLUE)
    assert windows.start("tray", "traygrid-tray", "--data", "desk").wait(60) == 0
    job = desktop.lab.submit("--os", "windows", "--input", occupant, "--", "occupant.exe", "spin")
    icon = screen.await_icon(GREEN)

    wait_until(lambda: screen.stir() or desktop.listed()["reason"] == "somebody is at the desktop", "input")
    film = windows.start("film", occupant, "film")
    desktop.await_state("in-use", "a program fills the screen")
    film.kill()
    desktop.await_state("computing")

    windows.run("forget", program=occupant)
    wait_until(lambda: not screen.find_icon(GREEN), "the icon to go")
    windows.run("taskbar", program=occupant)
    screen.await_icon(GREEN)

    x, y = WIDTH - 100, HEIGHT - 125  # Amid the menu's three pauses.
    background = screen.pixels()[y, x]
    screen.xdotool("mousemove", *icon, "click", 1)
    wait_until(lambda: screen.pixels()[y, x] != background, "the menu to open")
    screen.xdotool("mousemove", x, y, "click", 1)
    screen.await_icon(AMBER)
    desktop.await_state("paused", "until")
    desktop.lab.run("cancel", job)

    windows.run("resume", "--data", "desk", program="traygrid-worker")
    windows.run("set", "max-load", "1%", "--data", "desk", program="traygrid-worker")
    windows.start("spin", occupant, "spin")
    desktop.await_state("in-use", "other programs keep its processor busy")
    assert tray.poll() is None


def test_one_account_installs_upgrades_and_uninstalls(desktop, setup):
    lab = desktop.lab
    home = desktop.profile / "AppData/Local/Programs/Traygrid"
    invite = lab.invite_file("worker").read_text().strip()
    (lab.folder / "lab settings.toml").write_text(SETTINGS)
    assert "needs an invite" in desktop.run(setup, "/S", status=2)
    withdrawn = invite.replace("token=", "token=x") + "&%PATH%$0;$(x)"
    assert "does not know this token" in desktop.run(setup, "/S", f"/INVITE={withdrawn}", status=3)
    assert not home.exists()

    desktop.run(setup, "/S", f"/INVITE={invite}", "/CONFIG=lab settings.toml")
    assert desktop.computes()
    desktop.screen.await_icon(BLUE)
    assert "traygrid-service.exe" in desktop.registry("HKCU" + AUTOSTART)
    assert "uninstall.exe" in desktop.registry("HKCU" + LISTING)
    worker = desktop.listed()["id"]

    (home / "bin/stale.dll").touch()
    desktop.run(setup, "/S")
    assert desktop.computes()
    assert not (home / "bin/stale.dll").exists()
    assert [each["id"] for each in lab.ask("workers")] == [worker]

    desktop.run(home / "uninstall.exe", "/S", "/PURGE")
    wait_until(lambda: not home.exists(), "the programs to go")
    assert not (desktop.profile / "AppData/Local/traygrid").exists()
    assert desktop.programs() == []
    assert not desktop.screen.find_icon(BLUE)
    assert lab.ask("workers") == []
    assert "Traygrid" not in desktop.registry("HKCU" + AUTOSTART)
    assert "uninstall.exe" not in desktop.registry("HKCU" + LISTING)


def test_the_service_for_everybody_starts_at_boot(desktop, windows, setup):
    lab = desktop.lab
    home = windows.drive_c / "Program Files/Traygrid"
    shutil.copy(lab.invite_file("worker"), lab.folder)
    (lab.folder / "worker.toml").write_text(SETTINGS)
    desktop.run(shutil.copy(setup, lab.folder), "/S", "/ALLUSERS", "/CONFIG=worker.toml")
    desktop.await_state("ready")

    windows.shut_down()
    windows.boot()
    assert desktop.computes()
    status = windows.run("pause", "--json", program="traygrid-worker").stdout
    assert json.loads(status)["state"] == "paused"

    desktop.run(home / "uninstall.exe", "/S")
    wait_until(lambda: not (home / "uninstall.exe").exists(), "the programs to go")
    assert [each.name for each in sorted(home.iterdir())] == ["data", "worker.toml"]
    assert desktop.programs() == []
    assert "traygrid-service" not in desktop.registry(r"HKLM\System\CurrentControlSet\Services\Traygrid")
