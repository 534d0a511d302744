"""Private D-Bus daemons for a lab, and stand-ins for the services that a desktop has on them."""

import os
import select
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_error,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import DBusConnection, open_dbus_connection
from lab import Lab, wait_until

Reply = tuple[str, tuple[Any, ...]]


def start_bus(lab: Lab, kind: str) -> str:
    """Gives the lab's programs a "system" or a "session" bus of their own, and returns its address."""
    listen = f"--address=unix:abstract=traygrid-{lab.port}-{kind}"
    daemon = shutil.which("dbus-daemon") or "dbus-daemon"
    lab.start(f"{kind}-bus", daemon, "--session", "--nofork", "--print-address", listen)
    lines = wait_until(lambda: [each for each in lab.log(f"{kind}-bus").split() if "guid=" in each], "a bus")
    lab.env[f"DBUS_{kind.upper()}_BUS_ADDRESS"] = lines[0]
    return lines[0]


def serve(
    address: str, name: str, answer: Callable[[str, str, tuple[Any, ...]], Reply | None]
) -> DBusConnection:
    """Answers calls by path, method and arguments, until the bus ends."""
    connection = open_dbus_connection(address, enable_fds=True)
    connection.send_and_get_reply(message_bus.RequestName(name))

    def listen() -> None:
        with connection, suppress(OSError):
            while True:
                call = connection.receive()
                if call.header.message_type != MessageType.method_call:
                    continue
                fields = call.header.fields
                reply = answer(fields[HeaderFields.path], fields[HeaderFields.member], call.body)
                unknown = new_error(call, "org.freedesktop.DBus.Error.UnknownMethod")
                connection.send(new_method_return(call, *reply) if reply else unknown)
                if reply and reply[0] == "h":
                    os.close(reply[1][0])

    threading.Thread(target=listen, daemon=True).start()
    return connection


class Logind:
    """As much of org.freedesktop.login1(5) as the worker uses."""

    def __init__(self, lab: Lab) -> None:
        self.sessions: list[tuple[int, str, dict[str, tuple[str, Any]]]] = []
        self.inhibited = ""
        self.locks: list[tuple[str, str, int]] = []
        self.bus = serve(start_bus(lab, "system"), "org.freedesktop.login1", self.answer)

    def log_in(self, kind: str, tty: str = "", seat: str = "seat0", uid: int | None = None) -> dict[str, Any]:
        properties = {
            "Type": ("s", kind),
            "Class": ("s", "user"),
            "State": ("s", "active"),
            "Seat": ("(so)", (seat, "/")),
            "Active": ("b", True),
            "TTY": ("s", tty),
            "IdleHint": ("b", False),
            "IdleSinceHintMonotonic": ("t", 0),
        }
        self.sessions.append((os.getuid() if uid is None else uid, seat, properties))
        return properties

    def held_locks(self, mode: str = "block") -> list[str]:
        held = [lock for lock in self.locks if not select.select([lock[2]], [], [], 0)[0]]
        return [what for what, its_mode, _ in held if its_mode == mode]

    def announce_sleep(self, begins: bool) -> None:
        manager = DBusAddress("/org/freedesktop/login1", interface="org.freedesktop.login1.Manager")
        self.bus.send(new_signal(manager, "PrepareForSleep", "b", (begins,)))

    def answer(self, path: str, method: str, arguments: tuple[Any, ...]) -> Reply | None:
        if method == "ListSessions":
            rows = [(str(i), uid, "ada", seat, f"/s/{i}") for i, (uid, seat, _) in enumerate(self.sessions)]
            return "a(susso)", (rows,)
        if method == "GetAll":
            return "a{sv}", (self.sessions[int(path.removeprefix("/s/"))][2],)
        if method == "Get":
            return "v", (("s", self.inhibited),)
        if method == "Inhibit":
            ours, theirs = os.pipe()
            self.locks.append((arguments[0], arguments[3], ours))
            return "h", (theirs,)
        return None
