"""Makes the tarball, the wheels, and the .deb and .rpm packages from whatever the build installs."""

import argparse
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from files import binaries_in, output, put
from libraries import glibc_needed, libraries_of
from manuals import write_manuals
from system_packages import PACKAGES, Installation, make_deb, make_rpm, package_of
from wheels import write_linux_wheels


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
        for wheel in write_linux_wheels(prefix, prefix / "share/traygrid-master", arguments.level):
            shutil.copy(wheel, arguments.out)
        glibc = glibc_needed(binaries_in(prefix), arguments.libraries is not None)
        installation = Installation(prefix, version, glibc)
        for tool, make in (("dpkg-deb", make_deb), ("rpmbuild", make_rpm)):
            for package in PACKAGES if shutil.which(tool) else ():
                make(package, installation, arguments.out, arguments.level)
        make_tarball(installation, arguments.out, arguments.level)
    print(*sorted(arguments.out.glob(f"traygrid*{version}*")), sep="\n")


if __name__ == "__main__":
    main()
