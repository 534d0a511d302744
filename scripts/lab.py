"""A grid of the real programs on loopback, for the demo, the benchmarks and the end-to-end tests."""

import json
import os
import secrets
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, urlsplit

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("TRAYGRID_BIN", ROOT / "build" / "bin"))
SLOWDOWN = int(os.environ.get("TRAYGRID_SLOWDOWN", 1))  # Stretches every wait, as for a sanitizer.

T = TypeVar("T")
Word = str | int | float | Path


def wait_until(condition: Callable[[], T | None], what: str, patience_s: float = 60) -> T:
    """Returns the first true value of `condition`."""
    patience_s *= SLOWDOWN
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience_s} s for {what}")
        time.sleep(0.02)
    return value


def free_port() -> int:
    """Tests that run side by side draw from ranges of their own, below those that the system hands out."""
    first = 12000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 20)
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", first + secrets.randbelow(1000)))
            return int(probe.getsockname()[1])


class Lab:
    """Programs that share one folder and an environment of their own. Leaving it stops them all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.database: str | None = None  # PostgreSQL's URL, for a master that is not to use SQLite.
        self.processes: list[subprocess.Popen[str]] = []
        # Options that a worker gets unless it is given them.
        self.worker_defaults: dict[str, Word] = {"--when": "always"}
        self.master_options: list[Word] = []  # For every master, and its backups.
        self.before_master: Callable[[], object] = lambda: None
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("TRAYGRID_") and not name.lower().endswith("_proxy")
        }
        self.env.setdefault("POCL_CACHE_DIR", str(Path.home() / ".cache" / "pocl"))
        self.env |= {
            "XDG_CONFIG_HOME": str(folder / "config"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XDG_DATA_HOME": str(folder / "data"),
            "TMPDIR": str(folder / "tmp"),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self.processes):
            process.send_signal(signal.SIGCONT)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()

    def start(
        self, log_name: str, program: str | Path, *words: Word, under: Sequence[Word] = ()
    ) -> subprocess.Popen[str]:
        """Starts a program in the background, with all its output in the lab's LOG_NAME.log.

        `under` is a command that sets the scene and then becomes the program, as `env` does.
        """
        with (self.folder / f"{log_name}.log").open("a") as log:
            process = subprocess.Popen(
                [*map(str, under), BIN / program, *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.env,
                text=True,
            )
        self.processes.append(process)
        return process

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def invite_file(self, role: str) -> Path:
        return self.folder / "master" / f"{role}.invite"

    def token(self, role: str) -> str:
        return parse_qs(urlsplit(self.invite_file(role).read_text().strip()).fragment)["token"][0]

    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.folder / "master" / "ca.pem")

    def start_master(self, *options: Word, under: Sequence[Word] = ()) -> subprocess.Popen[str]:
        """Starts the master, or starts it again, and makes the lab's commands its admin's."""
        (self.folder / "master.log").touch()
        starts = self.log("master").count("is serving")
        place = ["--data", "master", "--listen", f"127.0.0.1:{self.port}"]
        place += ["--database", self.database] if self.database else []
        self.before_master()
        master = self.start("master", "traygrid-master", *place, *self.master_options, *options, under=under)
        wait_until(
            lambda: self.log("master").count("is serving") > starts or master.poll() is not None, "the master"
        )
        if master.poll() is not None:
            raise RuntimeError(self.log("master"))
        self.env["TRAYGRID_INVITE"] = str(self.invite_file("admin"))
        return master

    def start_worker(
        self,
        name: str,
        *options: Word,
        data: Word | None = None,
        invite: Word | None = None,
        program: str | Path = "traygrid-worker",
        under: Sequence[Word] = (),
    ) -> subprocess.Popen[str]:
        """Returns once the master lists the worker."""
        (self.folder / f"{name}.log").touch()
        starts = self.log(name).count("working for")
        joining = ["--join", invite or self.invite_file("worker")]
        for flag, value in self.worker_defaults.items():
            if flag not in options:
                options += (flag, value)
        worker = self.start(
            name, program, "--data", data or name, "--name", name, *joining, *options, under=under
        )
        wait_until(lambda: self.log(name).count("working for") > starts or worker.poll() is not None, name)
        if worker.poll() is not None:
            raise RuntimeError(self.log(name))
        return worker

    def run(
        self,
        *words: Word,
        status: int | None = 0,
        program: str | Path = "traygrid",
        under: Sequence[Word] = (),
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end, and insists on the exit status unless that is None."""
        if program == "traygrid-master":
            words += tuple(self.master_options)
        command = [*map(str, under), str(BIN / program), *map(str, words)]
        done = subprocess.run(
            command, capture_output=True, cwd=self.folder, env=self.env, text=True, errors="replace"
        )
        if status is not None and done.returncode != status:
            raise RuntimeError(f"{command} exited with {done.returncode}, not {status}:\n{done.stderr}")
        return done

    def ask(self, *words: Word) -> Any:
        return json.loads(self.run(*words, "--json").stdout)

    def submit(self, *words: Word) -> int:
        return int(self.run("submit", *words).stdout)
