"""All that decides what an environment holds. Equal recipes share one archive."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .._errors import BadInput, Error

# What making an environment needs, by the name of its module. They are among the package's dependencies.
TOOLS = {
    "filelock": "filelock>=3.12",
    "packaging": "packaging>=22",
    "rattler": "py-rattler>=0.25,<0.31",
    "uv": "uv>=0.14",
    "yaml": "PyYAML>=6",
    "zstandard": "zstandard>=0.22",
}


@dataclass
class Recipe:
    system: str
    python: str = f"{sys.version_info.major}.{sys.version_info.minor}"  # Unless `conda` says otherwise.
    sources: list[str] = field(default_factory=list)  # The user's files, for messages. None for a function.

    channels: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    conda_constraints: list[str] = field(default_factory=list)
    is_export: bool = False  # `conda` lists all of another machine's packages, of which some may not suit.

    # These are lines of pip's files, without comments, includes and relative paths.
    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    local_stamps: list[str] = field(default_factory=list)  # They change with the files that those lines name.

    def __post_init__(self) -> None:
        if self.system not in ("linux", "windows"):
            raise BadInput(
                f"an environment is made for one system, so the job's os must be linux or windows, "
                f"not {self.system!r}"
            )


@contextmanager
def needing_tools() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        install = f'{sys.executable} -m pip install "{TOOLS.get(error.name or "", error.name)}"'
        raise Error(f"making an environment needs a package that is missing: {install}") from None
