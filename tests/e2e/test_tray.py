"""The tray on real desktops: Xvfb with Xfce's panel, and KWin's Wayland compositor."""

import os
import shutil
import signal

import pytest
from buses import serve, start_bus
from jeepney import DBusAddress, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection
from lab import wait_until
from owner import Desk
from processes import named
from screen import AMBER, BLUE, GREEN, GREY, HEIGHT, WIDTH, Screen

PANEL = """<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="panel-1" type="empty">
      <property name="position" type="string" value="p=6;x=0;y=0"/>
      <property name="size" type="uint" value="36"/>
      <property name="length" type="uint" value="100"/>
      <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
    </property>
  </property>
  <property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray"/></property>
</channel>"""


class Desktop(Desk):
    def __init__(self, lab):
        super().__init__(lab)
        (lab.folder / "run").mkdir(0o700)
        lab.env |= {"HOME": str(lab.folder), "XDG_RUNTIME_DIR": str(lab.folder / "run")}
        lab.env |= {"NO_AT_BRIDGE": "1", "GIO_USE_VFS": "local"}
        self.screen = Screen(lab, range(36))
        self.bus = start_bus(lab, "session")
        self.logind.log_in("x11")

    def launch(self, program, *words):
        return self.lab.start(program, shutil.which(program), *words)

    def start_tray(self):
        self.tray = self.lab.start("tray", "traygrid-tray", *self.place)

    def start_panel(self):
        settings = self.lab.folder / "config" / "xfce4" / "xfconf" / "xfce-perchannel-xml"
        settings.mkdir(parents=True, exist_ok=True)
        (settings / "xfce4-panel.xml").write_text(PANEL)
        self.launch("xfce4-panel", "--disable-wm-check", "--sm-client-disable")

    def stir_until_frozen(self):
        def holds():
            self.screen.stir()
            return self.is_frozen() and self.listed()["reason"] == "somebody is at the desktop"

        wait_until(holds, "the pointer to be noticed")

    def menu_call(self, method, types, *arguments):
        with open_dbus_connection(self.bus) as bus:
            for name in bus.send_and_get_reply(message_bus.ListNames()).body[0]:
                if bus.send_and_get_reply(message_bus.GetConnectionUnixProcessID(name)).body == (
                    self.tray.pid,
                ):
                    menu = DBusAddress("/MenuBar", name, "com.canonical.dbusmenu")
                    return bus.send_and_get_reply(new_method_call(menu, method, types, arguments)).body
        return ([],)

    def menu(self):
        """The number of each visible item, by its label."""
        (items,) = self.menu_call("GetGroupProperties", "aias", [], [])
        return {item["label"][1]: number for number, item in items if item["visible"][1]}

    def click(self, label):
        number = wait_until(lambda: self.menu().get(label), label)
        self.menu_call("Event", "isvu", number, "clicked", ("i", 0), 0)


@pytest.fixture
def desktop(lab):
    return Desktop(lab)


def test_moving_the_pointer_stops_the_pack_which_then_resumes(desktop):
    desktop.start_tray()
    desktop.start_panel()
    desktop.screen.await_icon(GREY)
    desktop.start()
    desktop.begin_pack("--name", "spike_protein")
    desktop.screen.await_icon(GREEN)
    assert f"Job {desktop.job} for admin: spike__protein" in desktop.menu()

    desktop.stir_until_frozen()
    desktop.await_frozen(False)
    assert desktop.end_pack() == 1


def test_the_panel_shows_a_menu_that_pauses(desktop):
    desktop.start()
    desktop.start_panel()
    desktop.start_tray()
    icon = desktop.screen.await_icon(BLUE)
    desktop.screen.xdotool("mousemove", *icon, "click", 1)
    wait_until(lambda: desktop.screen.pixels()[60:150].any(axis=0).sum() > 150, "the menu to open")
    desktop.screen.xdotool("key", "Down", "Down", "Return")
    desktop.screen.await_icon(AMBER)
    desktop.await_state("paused", "until")
    desktop.click("Resume")
    desktop.screen.await_icon(BLUE)


def test_the_menu_changes_settings_opens_the_page_and_leaves(desktop):
    lab = desktop.lab
    browser = lab.folder / "run" / "xdg-open"
    browser.write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o755)
    lab.env["PATH"] = f"{browser.parent}:{lab.env['PATH']}"
    desktop.start()
    desktop.start_tray()
    wait_until(lambda: "Settings" in desktop.menu(), "the menu")
    desktop.click("Nights and weekends only")
    wait_until(lambda: desktop.status()["rules"]["hours"] == "nights,weekends", "the new hours")
    desktop.click("Open the grid's web page")
    wait_until(lambda: f"opened https://127.0.0.1:{lab.port}\n" in lab.log("tray"), "the browser")
    desktop.click("Yes, take this machine off the grid")
    assert desktop.worker.wait(20) == 0


def test_a_display_that_hangs_leaves_idleness_unknown_and_the_menu_working(desktop):
    desktop.start()
    desktop.start_tray()
    desktop.begin_pack()
    desktop.screen.server.send_signal(signal.SIGSTOP)
    desktop.await_state("in-use", "unknown: the desktop does not answer the tray")
    desktop.click("Pause until resumed")
    desktop.await_state("paused")
    desktop.screen.server.send_signal(signal.SIGCONT)
    desktop.click("Resume")
    os.kill(wait_until(lambda: named("traygrid-tray", desktop.tray), "a probe")[0], signal.SIGKILL)
    assert desktop.end_pack() == 1
    desktop.tray.kill()
    desktop.await_state("in-use", "traygrid-tray does not run")


def test_under_wayland_x11_is_not_believed_and_gnome_is(desktop):
    desktop.lab.env["WAYLAND_DISPLAY"] = "absent"
    desktop.start()
    desktop.start_tray()
    desktop.await_state("in-use", "unknown: the Wayland compositor cannot be reached")
    serve(desktop.bus, "org.gnome.Mutter.IdleMonitor", lambda *_: ("t", (60_000,)))
    desktop.await_state("ready")
    serve(desktop.bus, "org.gnome.SessionManager", lambda _path, _method, flags: ("b", (flags == (8,),)))
    desktop.await_state("in-use", "screen saver")


def test_input_to_a_wayland_compositor_stops_the_pack(desktop):
    """KWin draws into a window on Xvfb, and gets its input from there."""
    lab = desktop.lab
    kwin = shutil.copy(shutil.which("kwin_wayland"), lab.folder)  # The original wants a capability.
    lab.env["KWIN_COMPOSE"] = "Q"
    window = ["--x11-display", desktop.screen.display, "--width", WIDTH, "--height", HEIGHT]
    lab.start("kwin", kwin, *window, "--socket", "wl", "--no-lockscreen", "--no-global-shortcuts")
    wait_until((lab.folder / "run" / "wl").exists, "KWin")
    lab.env["WAYLAND_DISPLAY"] = "wl"
    del lab.env["DISPLAY"]
    desktop.start()
    desktop.start_tray()
    desktop.begin_pack()
    desktop.stir_until_frozen()
    desktop.await_frozen(False)
    assert desktop.end_pack() == 1
