"""What Linux programs need of the machine that runs them."""

import os
import re
from pathlib import Path

from files import output

# These come from the machine: GPU drivers are loaded beside them, and may need newer ones than ours.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|OpenCL))\.so")
OLDEST_GLIBC = (2, 28)


def libraries_of(binaries: list[Path], gathered: Path | None) -> set[Path]:
    env = os.environ | ({"LD_LIBRARY_PATH": str(gathered / "lib")} if gathered else {})
    dynamic = [each for each in binaries if "(NEEDED)" in output("readelf", "--dynamic", each)]
    found = re.findall(r" => (/.*) \(0x", output("ldd", *dynamic, env=env))
    return {path for path in map(Path, found) if not SYSTEM_LIBRARY.match(path.name)}


def glibc_needed(binaries: list[Path], is_portable: bool) -> str:
    needed = OLDEST_GLIBC
    for binary in binaries:
        needs = output("readelf", "--wide", "--version-info", binary).partition("Version needs")[2]
        newest = max([(2, int(minor)) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)], default=needed)
        if is_portable and (newest > OLDEST_GLIBC or "GLIBCXX" in needs):
            raise SystemExit(f"{binary.name} needs more than glibc 2.28:{needs}")
        needed = max(needed, newest)
    return ".".join(map(str, needed))
