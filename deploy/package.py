"""Makes the tarball and the .deb and .rpm packages from whatever the build installs."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from files import binaries_in, output, put
from manuals import write_manuals
from system_packages import PACKAGES, Installation, make_deb, make_rpm, package_of

# These come from the machine: GPU drivers are loaded beside them, and may need newer ones than ours.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|OpenCL))\.so")
OLDEST_GLIBC = (2, 28)


def libraries_of(binaries: list[Path], gathered: Path | None) -> set[Path]:
    env = os.environ | ({"LD_LIBRARY_PATH": str(gathered / "lib")} if gathered else {})
    dynamic = [each for each in binaries if "(NEEDED)" in output("readelf", "--dynamic", each)]
    found = re.findall(r" => (/.*) \(0x", output("ldd", *dynamic, env=env))
    return {path for path in map(Path, found) if not SYSTEM_LIBRARY.match(path.name)}


def add_debians_licences(libraries: set[Path], folder: Path) -> None:
    patterns = [f"*/{library.resolve().name}" for library in libraries]
    owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True).stdout
    for package in {line.partition(":")[0] for line in owners.splitlines()}:
        if (notice := Path(f"/usr/share/doc/{package}/copyright")).exists():
            put(folder / package, notice.read_bytes())


def add_libraries(prefix: Path, gathered: Path | None) -> None:
    """Those that no worker needs lie apart, so that no worker downloads them."""
    binaries = binaries_in(prefix)
    workers = [each for each in binaries if package_of(each.relative_to(prefix)) == "traygrid-worker"]
    libraries, for_workers = libraries_of(binaries, gathered), libraries_of(workers, gathered)
    for library in libraries:
        folder = prefix / ("lib/traygrid" if library in for_workers else "lib/traygrid-master")
        folder.mkdir(exist_ok=True)
        output("strip", "--strip-unneeded", "-o", folder / library.name, library)
    licences = prefix / "share/doc/traygrid/licences"
    if gathered:
        shutil.copytree(gathered / "licences", licences)
    elif shutil.which("dpkg-query"):
        add_debians_licences(libraries, licences)


def glibc_needed(prefix: Path, is_portable: bool) -> str:
    needed = OLDEST_GLIBC
    for binary in binaries_in(prefix):
        needs = output("readelf", "--wide", "--version-info", binary).partition("Version needs")[2]
        newest = max([(2, int(minor)) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)], default=needed)
        if is_portable and (newest > OLDEST_GLIBC or "GLIBCXX" in needs):
            raise SystemExit(f"{binary.name} needs more than glibc 2.28:{needs}")
        needed = max(needed, newest)
    return ".".join(map(str, needed))


def make_tarball(installation: Installation, out: Path, level: int) -> None:
    prefix = installation.prefix
    top = prefix.rename(prefix.with_name(f"traygrid-{installation.version}-linux-{platform.machine()}"))
    archive = out / f"{top.name}.tar.gz"
    output(
        "tar", "--owner=0", "--group=0", "-I", f"gzip -{level}", "-cf", archive, "-C", top.parent, top.name
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument(
        "--libraries", type=Path, help="for a portable build, where its libraries were gathered"
    )
    parser.add_argument("--out", type=Path, default=Path("build/packages"), help="where the packages go")
    parser.add_argument("--level", type=int, default=6, help="how hard gzip tries, from 1 to 9")
    arguments = parser.parse_args()
    os.umask(0o022)
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "usr")
        output("cmake", "--install", arguments.build, "--prefix", prefix, "--strip")
        add_libraries(prefix, arguments.libraries)
        version = (prefix / "share/traygrid/version").read_text().strip()
        write_manuals(prefix, version)
        installation = Installation(prefix, version, glibc_needed(prefix, arguments.libraries is not None))
        for tool, make in (("dpkg-deb", make_deb), ("rpmbuild", make_rpm)):
            for package in PACKAGES if shutil.which(tool) else ():
                make(package, installation, arguments.out, arguments.level)
        make_tarball(installation, arguments.out, arguments.level)
    print(*sorted(arguments.out.glob(f"traygrid*{version}*")), sep="\n")


if __name__ == "__main__":
    main()
