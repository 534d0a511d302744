"""What the `traygrid` command runs for --requirements and --conda, with whichever Python it finds.

The answer's first line is "made", or the kind of error. Without an answer, the command tries another Python.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from .._console import Progress, say
from .._errors import Error, Unavailable
from . import from_files
from .cache import cache_folder
from .lifeline import end_with_parent
from .recipe import TOOLS

_SHOWN_ERROR_LINES = 8


def main(system: str, requirements: str, conda: str) -> None:
    end_with_parent()
    try:
        if not all(map(find_spec, TOOLS)):
            sys.path.insert(0, str(_own_tools()))
        with Progress("Making the environment", True) as progress:
            answer = f"made\n{from_files(requirements or None, conda or None, system, progress)}\n"
    except Error as error:
        answer = f"{type(error).__name__}\n{error}\n"
    except OSError as error:
        answer = f"Unavailable\ncannot make the environment in {cache_folder()}: {error}\n"
    sys.stdout.buffer.write(answer.encode(errors="surrogateescape"))


def _own_tools() -> Path:
    """They go into the cache, for the user's Python is not ours to change."""
    kind = [*TOOLS.values(), sys.implementation.cache_tag, sysconfig.get_platform()]
    folder = cache_folder() / "tools" / hashlib.sha256(repr(kind).encode()).hexdigest()[:16]
    if not folder.exists():
        installer = _installer()
        say("Fetching uv and rattler, once, to make environments with")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            _install(installer, Path(work, "tools"))
            with suppress(OSError):  # Another command has been quicker.
                Path(work, "tools").rename(folder)
    os.utime(folder)
    return folder


def _installer() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable]
    sys.exit()


def _install(installer: list[str], folder: Path) -> None:
    ended = subprocess.run(
        [*installer, "--quiet", "--only-binary", ":all:", "--target", str(folder), *TOOLS.values()],
        env=os.environ | {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=folder.parent,
    )
    if ended.returncode != 0:
        printed = "\n".join(ended.stderr.decode(errors="replace").splitlines()[-_SHOWN_ERROR_LINES:])
        raise Unavailable(
            f"{printed}\ncannot fetch the tools that make environments: check the network, or name your "
            "index, proxy or certificate with `pip config set`"
        )
