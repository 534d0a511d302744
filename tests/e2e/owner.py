"""A worker, "desk", on somebody's desktop, and what its owner sees of it."""

import json

from buses import Logind
from gate import Gate
from lab import wait_until
from processes import descendants


class Owner:
    def __init__(self, lab):
        self.lab = lab

    def listed(self):
        return self.lab.ask("workers")[0]

    def await_state(self, state, reason=""):
        """As the master lists it."""

        def holds():
            workers = self.lab.ask("workers")
            return workers and workers[0]["state"] == state and reason in (workers[0]["reason"] or "")

        wait_until(holds, f"the state {state} {reason}")


class Desk(Owner):
    # The load, the disk and the heat of the machine that runs the tests must not count.
    RULES = (
        "--when",
        "idle",
        "--idle-after",
        "2s",
        "--max-load",
        "100%",
        "--disk-reserve",
        0,
        "--max-temperature",
        "none",
    )

    def __init__(self, lab):
        super().__init__(lab)
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "DBUS_SESSION_BUS_ADDRESS"):
            lab.env.pop(name, None)
        self.logind = Logind(lab)
        self.place = ["--data", "desk"]
        lab.start_master()

    def start(self, *options):
        self.worker = self.lab.start_worker(
            "desk", *self.RULES, "--cpus", 1, "--backends", "serial", *options
        )

    def tell(self, *words, status=0):
        return self.lab.run(*words, *self.place, program="traygrid-worker", status=status)

    def status(self):
        return json.loads(self.tell("status", "--json").stdout)

    def begin_pack(self, *options):
        self.gate = Gate(self.lab)
        self.job = self.lab.submit("--retries", 0, *options, *self.gate.command)
        self.gate.await_runs(1)

    def is_frozen(self):
        return "T" in descendants(self.worker.pid).values()

    def await_frozen(self, frozen=True):
        wait_until(lambda: self.is_frozen() == frozen, f"frozen to be {frozen}")

    def end_pack(self):
        """Returns how often it was begun."""
        self.gate.open()
        self.lab.run("wait", self.job)
        return len(self.gate.runs())
