"""Makes the .deb packages and the tarball from whatever the build installs."""

import argparse
import gzip
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from manuals import write_manuals

HERE = Path(__file__).resolve().parent
# Each package's summary, and the one of ours that it needs.
PACKAGES = {
    "traygrid-worker": ("lends this machine to a lab's Traygrid", None),
    "traygrid-master": ("keeps a lab's jobs and hands their packs to workers", "traygrid-worker"),
    "traygrid": ("runs programs and science apps on a lab's grid, or on this machine", "traygrid-master"),
}
# These come from the machine: GPU drivers are loaded beside them, and may need newer ones than ours.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s))\.so")


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def binaries_in(folder: Path) -> list[Path]:
    def is_binary(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return list(filter(is_binary, files_in(folder)))


def put(file: Path, content: str | bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)


def package_of(name: Path) -> str:
    if "traygrid-master" in (name.stem, name.parent.name):
        return "traygrid-master"
    is_for_people = any(map(name.is_relative_to, ("share/doc", "include", "lib/cmake")))
    return "traygrid" if name.stem == "traygrid" or is_for_people else "traygrid-worker"


def add_service(root: Path, package: str) -> None:
    settings = f"etc/traygrid/{package.removeprefix('traygrid-')}.toml"
    put(root / settings, (HERE / "debian" / Path(settings).name).read_text())
    put(root / f"usr/lib/sysusers.d/{package}.conf", f'u {package} - "Traygrid" /var/lib/{package}\n')
    put(root / f"usr/lib/tmpfiles.d/{package}.conf", f"d /var/lib/{package} 0700 {package} {package}\n")
    if (root / "usr/bin/traygrid-tray").exists():
        entry = "traygrid-tray.desktop"
        put(root / "etc/xdg/autostart" / entry, (HERE / "desktop" / entry).read_text())
        rules = (HERE / "debian/keep-awake.rules").read_text()
        put(root / f"usr/share/polkit-1/rules.d/50-{package}.rules", rules)
    if (root / "usr/bin/traygrid-runner").exists():
        put(root / "etc/apparmor.d" / package, (HERE / "debian/apparmor-profile").read_text())
    put(root / "DEBIAN/conffiles", "".join(f"/{each.relative_to(root)}\n" for each in files_in(root / "etc")))
    for script in ("postinst", "prerm", "postrm"):
        shutil.copy(HERE / "debian" / script, root / "DEBIAN")


def libraries_needed(root: Path) -> str:
    put(root.parent / "debian/control", "")  # dpkg-shlibdeps insists on one.
    found = output("dpkg-shlibdeps", "-O", "--warnings=0", *binaries_in(root), cwd=root.parent)
    return found.strip().removeprefix("shlibs:Depends=")


def make_deb(package: str, prefix: Path, version: str, out: Path) -> None:
    root = prefix.parent / package
    (root / "DEBIAN").mkdir(parents=True)
    for file in files_in(prefix):
        name = file.relative_to(prefix)
        if package_of(name) != package:
            continue
        if name.is_relative_to("share/man"):
            put(root / f"usr/{name}.gz", gzip.compress(file.read_bytes(), mtime=0))
        else:
            (root / "usr" / name.parent).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / "usr" / name)
    summary, sibling = PACKAGES[package]
    depends = [libraries_needed(root), *([f"{sibling} (= {version})"] if sibling else [])]
    if (root / f"usr/lib/systemd/system/{package}.service").exists():
        add_service(root, package)
        depends.append("systemd | systemd-sysusers")
    control = {
        "Package": package,
        "Version": version,
        "Architecture": output("dpkg", "--print-architecture").strip(),
        "Maintainer": os.environ.get("DEBEMAIL", "Traygrid <root@localhost>"),
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": sum(file.stat().st_size for file in files_in(root)) // 1024,
        "Depends": ", ".join(depends),
        "Description": f"{summary}\n Traygrid makes one computer out of a lab's desktops and cluster nodes.",
    }
    put(root / "DEBIAN/control", "".join(f"{field}: {value}\n" for field, value in control.items()))
    output("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, out)


def add_licences(libraries: list[Path], prefix: Path) -> None:
    patterns = [f"*/{library.resolve().name}" for library in libraries]
    owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True).stdout
    for package in {line.partition(":")[0] for line in owners.splitlines()}:
        if (notice := Path(f"/usr/share/doc/{package}/copyright")).exists():
            put(prefix / "share/doc/traygrid/licences" / package, notice.read_bytes())


def make_tarball(prefix: Path, version: str, out: Path) -> None:
    found = re.findall(r" => (/.*) \(0x", output("ldd", *binaries_in(prefix)))
    libraries = [path for path in map(Path, set(found)) if not SYSTEM_LIBRARY.match(path.name)]
    for library in libraries:
        shutil.copy(library, prefix / "lib/traygrid")
    if shutil.which("dpkg-query"):
        add_licences(libraries, prefix)
    top = prefix.rename(prefix.with_name(f"traygrid-{version}-linux-{platform.machine()}"))
    archive = out / f"{top.name}.tar.gz"
    output("tar", "--owner=0", "--group=0", "-I", "gzip -3", "-cf", archive, "-C", top.parent, top.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--out", type=Path, default=Path("build/packages"), help="where the packages go")
    arguments = parser.parse_args()
    os.umask(0o022)
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "usr")
        output("cmake", "--install", arguments.build, "--prefix", prefix, "--strip")
        version = (prefix / "share/traygrid/version").read_text().strip()
        write_manuals(prefix, version)
        for package in PACKAGES if shutil.which("dpkg-shlibdeps") else ():
            make_deb(package, prefix, version, arguments.out)
        make_tarball(prefix, version, arguments.out)
    print(*sorted(arguments.out.glob(f"traygrid*{version}*")), sep="\n")


if __name__ == "__main__":
    main()
