"""Getting the Python package and the command from a master, with the line that its page shows."""

import os
import subprocess
import sys

import pytest
from api import Api


@pytest.fixture
def install(grid):
    """Types a system's line into a new virtual environment. Only the wheel's dependencies are left out."""

    def install(system, spoil=lambda line: line):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", grid.folder / "venv"], check=True)
        lines = {
            each["system"]: each["line"] for each in Api.as_role(grid, "admin").get("clients").json["items"]
        }
        pip = f'pip() {{ "{sys.executable}" -m pip --python venv/bin/python "$@"; }}'
        command = f"{pip}; {spoil(lines[system])} --no-deps --no-compile cloudpickle"
        return subprocess.run(
            command, shell=True, cwd=grid.folder, env=grid.env, capture_output=True, text=True
        )

    return install


def as_newcomer(grid, *words, stdin=""):
    env = {name: value for name, value in grid.env.items() if name != "TRAYGRID_INVITE"}
    env["PATH"] = f"{grid.folder}/venv/bin:{os.defpath}"
    done = subprocess.run(words, input=stdin, cwd=grid.folder, env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_line_for_linux_brings_the_command_which_needs_no_grid(grid, install):
    assert install("linux").returncode == 0
    as_newcomer(grid, "traygrid", "run", "--local", "--out", "here", "--", "echo", "hello")
    assert [path.read_text() for path in grid.folder.glob("here/*/stdout")] == ["hello\n"]
    as_newcomer(grid, "traygrid", "login", grid.invite_file("admin"))
    assert as_newcomer(grid, "python", "-c", "import traygrid; print(traygrid.connect().role)") == "admin\n"


def test_python_alone_logs_in_and_the_command_shares_that_login(grid, install):
    assert install("any").returncode == 0
    assert not (grid.folder / "venv/bin/traygrid").exists()
    invite = grid.run("invite", "--role", "user", "--name", "ada", "--uses", 1).stdout
    assert "as ada (role: user)" in as_newcomer(grid, "python", "-m", "traygrid", "login", stdin=invite)
    assert (grid.folder / "config/traygrid/login.json").stat().st_mode & 0o077 == 0
    whoami = ("python", "-c", "import traygrid; print(traygrid.connect().user)")
    assert as_newcomer(grid, *whoami) == as_newcomer(grid, *whoami) == "ada\n"
    del grid.env["TRAYGRID_INVITE"]
    assert grid.ask("show", grid.submit("--", "true"))["owner"] == "ada"

    as_newcomer(grid, "python", "-m", "traygrid", "logout")
    assert "python -m traygrid login" in as_newcomer(grid, *whoami)


def test_pip_refuses_a_wheel_that_is_not_the_one_in_the_line(grid, install):
    done = install("any", spoil=lambda line: line.replace("#sha256=", "#sha256=0")[:-2] + '"')
    assert done.returncode != 0 and "HASHES" in done.stderr
