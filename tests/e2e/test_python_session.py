"""The Python package as a user meets it: installed by pip, after the manual, in a terminal and a notebook."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import pytest
from jupyter_client.manager import run_kernel
from lab import ROOT

SOURCE = ROOT / "python"
# The interpreter that the package is installed for, to try another version than the tests' own.
PYTHON = os.environ.get("TRAYGRID_PYTHON", sys.executable)
WAIT_FOR_A_TAG = """
import traygrid
job = traygrid.connect().submit(["true"], needs="<b>tape")
"""


def pip(*words, python=sys.executable):
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", "--disable-pip-version-check"]
    subprocess.run([*command, *words], check=True)


@pytest.fixture
def new_python(tmp_path):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    return tmp_path / "venv/bin/python"


def test_the_manuals_examples_run_from_a_wheel_in_a_new_environment(grid, new_python):
    pip("wheel", "--no-deps", "--wheel-dir", grid.folder, SOURCE)
    pip("install", "--no-compile", *grid.folder.glob("*.whl"), "pandas==2.2.3", python=new_python)
    pages = [page.read_text() for page in (ROOT / "docs/scientist.md", ROOT / "docs/python.md")]
    examples = [code for page in pages for code in re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)]
    assert len(examples) > 5
    (grid.folder / "examples.py").write_text("\n".join(examples))
    subprocess.run(
        [new_python, "-W", "error::UserWarning", "examples.py"], cwd=grid.folder, env=grid.env, check=True
    )


def test_it_installs_from_a_git_url_with_its_types(tmp_path, new_python):
    clone = tmp_path / "clone"
    shutil.copytree(SOURCE, clone / "python", ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", clone, "-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--message", "All"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    pip(
        "install",
        "--no-compile",
        f"traygrid @ git+file://localhost{clone}#subdirectory=python",
        python=new_python,
    )
    subprocess.run([new_python, "-c", "from traygrid import *; connect"], cwd=tmp_path, check=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    assert (packages / "traygrid/py.typed").exists()


def test_a_terminal_gets_a_bar_and_ctrl_c_leaves_the_job_running(grid):
    screen, terminal = pty.openpty()
    env = grid.env | {"PYTHONPATH": str(SOURCE / "src"), "TERM": "xterm"}
    script = f"import signal; signal.signal(2, signal.default_int_handler){WAIT_FOR_A_TAG}job.wait()"
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal, env=env) as python:
        os.close(terminal)
        shown = b""
        try:
            while not re.search(rb"job 1 \[-+\] 0 of 1 packs, waiting: ", shown):
                shown += os.read(screen, 4096)
            python.send_signal(signal.SIGINT)
            while b"KeyboardInterrupt" not in shown:
                shown += os.read(screen, 4096)
        finally:
            python.kill()
            os.close(screen)
    assert b"Job 1 goes on: grid.job(1).wait()" in shown
    assert grid.ask("show", 1)["state"] == "waiting"


def test_a_notebook_gets_one_bar_that_moves_and_keeps_text_as_text(grid, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(grid.folder))
    env = grid.env | {"PYTHONPATH": str(SOURCE / "src"), "IPYTHONDIR": str(grid.folder / "ipython")}
    displays = []

    def watch(message):
        if message["msg_type"].endswith("display_data"):
            displays.append((message["msg_type"], message["content"]["data"]["text/html"]))
            if "&lt;b&gt;tape" in displays[-1][1] and not (grid.folder / "w2").exists():
                grid.start_worker("w2", "--tag", "<b>tape", "--backends", "serial")

    with run_kernel(env=env) as kernel:
        reply = kernel.execute_interactive(f"{WAIT_FOR_A_TAG}job.wait();", output_hook=watch, timeout=60)
    assert reply["content"]["status"] == "ok"
    assert [kind for kind, _ in displays].count("display_data") == 1
    assert '<progress value="1.0000"' in displays[-1][1] and "1 of 1 packs, done" in displays[-1][1]
