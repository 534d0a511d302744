"""A PostgreSQL server of our own on loopback, for the benchmarks and the tests.

scripts/install_postgres installs its programs.
"""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from lab import free_port, wait_until

ACCOUNT = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.


def program(name: str) -> Path:
    versions = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])
    )
    if versions:
        return versions[-1].with_name(name)
    if found := shutil.which(name):
        return Path(found)
    raise RuntimeError("PostgreSQL is not installed: run scripts/install_postgres")


class Postgres:
    """Its databases belong to an ordinary role with a password. Leaving it removes them all."""

    def __init__(self, **settings: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="traygrid-postgres-"))
        self.port = free_port()
        self.password = secrets.token_hex(12)
        self.settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        self.server: subprocess.Popen[bytes] | None = None
        self.as_account: dict[str, Any] = {"cwd": self.folder, "user": ACCOUNT}

    def __enter__(self) -> Self:
        (self.folder / "password").write_text(self.password)
        if ACCOUNT:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, ACCOUNT)
        options = ["--no-sync", "--no-locale", "--auth=scram-sha-256", "--pwfile=password", "--username=root"]
        subprocess.run(
            [program("initdb"), *options, "data"], check=True, capture_output=True, **self.as_account
        )
        self.start()
        self.as_superuser(f"CREATE ROLE grid LOGIN PASSWORD '{self.password}'")
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        with (self.folder / "log").open("a") as log:
            command = [str(program("postgres")), "-D", "data", "-p", str(self.port), *options]
            server = self.server = subprocess.Popen(command, stderr=log, **self.as_account)
        probe = [str(program("pg_isready")), "--quiet", "--dbname", self.url("postgres")]
        wait_until(lambda: server.poll() is not None or subprocess.run(probe).returncode == 0, "PostgreSQL")
        if server.poll() is not None:
            raise RuntimeError((self.folder / "log").read_text())

    def crash(self) -> None:
        """Ends the server at once. It recovers from its journal at the next start."""
        if self.server:
            self.server.send_signal(signal.SIGQUIT)
            self.server.wait()

    def url(self, database: str, user: str = "grid") -> str:
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        name = f"grid_{secrets.token_hex(4)}"
        self.as_superuser(f"CREATE DATABASE {name} OWNER grid")
        return self.url(name)

    def as_superuser(self, sql: str) -> str:
        return psql(self.url("postgres", "root"), sql)


def psql(url: str, sql: str) -> str:
    command = [str(program("psql")), "--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, url]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
