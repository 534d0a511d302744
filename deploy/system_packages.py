"""Divides an installation into the system's packages, as .deb and as .rpm files."""

import gzip
import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from files import HERE, files_in, output, put

ABOUT = "Traygrid makes one computer out of a lab's desktops and cluster nodes."
# Each package's summary, and the one of ours that it needs.
PACKAGES = {
    "traygrid-worker": ("lends this machine to a lab's Traygrid", None),
    "traygrid-master": ("keeps a lab's jobs and hands their packs to workers", "traygrid-worker"),
    "traygrid": ("runs programs and science apps on a lab's grid, or on this machine", "traygrid-master"),
}
# RPM's scripts are Debian's, behind a line that turns their argument, a count of versions, into a word.
RPM_SCRIPTS = {
    "post": ("postinst", "set -- configure"),
    "preun": ("prerm", '[ "$1" != 0 ] || set -- remove'),
    "postun": ("postrm", "set -- remove"),
}


@dataclass
class Installation:
    prefix: Path
    version: str
    glibc: str  # It needs this version, or a later one.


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
    if package == "traygrid-worker":
        entry = "traygrid-tray.desktop"
        put(root / "etc/xdg/autostart" / entry, (HERE / "desktop" / entry).read_text())
        rules = (HERE / "debian/keep-awake.rules").read_text()
        put(root / f"usr/share/polkit-1/rules.d/50-{package}.rules", rules)


def lay_out(package: str, prefix: Path, root: Path) -> None:
    for file in files_in(prefix):
        name = file.relative_to(prefix)
        if package_of(name) != package:
            continue
        if name.is_relative_to("share/man"):
            put(root / f"usr/{name}.gz", gzip.compress(file.read_bytes(), mtime=0))
        else:
            (root / "usr" / name.parent).mkdir(parents=True, exist_ok=True)
            os.link(file, root / "usr" / name)
    if package != "traygrid":
        add_service(root, package)


def make_deb(package: str, installation: Installation, out: Path, level: int) -> None:
    root = installation.prefix.parent / "deb" / package
    lay_out(package, installation.prefix, root)
    if package == "traygrid-worker":
        put(root / "etc/apparmor.d" / package, (HERE / "debian/apparmor-profile").read_text())
    summary, sibling = PACKAGES[package]
    control = {
        "Package": package,
        "Version": installation.version,
        "Architecture": output("dpkg", "--print-architecture").strip(),
        "Maintainer": os.environ.get("DEBEMAIL", "Traygrid <root@localhost>"),
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": sum(file.stat().st_size for file in files_in(root)) // 1024,
        "Depends": f"{sibling} (= {installation.version})" if sibling else f"libc6 (>= {installation.glibc})",
        "Suggests": "ocl-icd-libopencl1",
        "Description": f"{summary}\n {ABOUT}",
    }
    put(root / "DEBIAN/control", "".join(f"{field}: {value}\n" for field, value in control.items()))
    if package != "traygrid":
        put(
            root / "DEBIAN/conffiles",
            "".join(f"/{each.relative_to(root)}\n" for each in files_in(root / "etc")),
        )
        for script in ("postinst", "prerm", "postrm"):
            shutil.copy(HERE / "debian" / script, root / "DEBIAN")
    output("dpkg-deb", "--root-owner-group", "-Zgzip", f"-z{level}", "--build", root, out)


def rpm_file_list(root: Path) -> list[str]:
    lines = []
    for path in sorted(root.rglob("*")):
        name = f'"/{path.relative_to(root)}"'
        if path.is_file():
            lines.append(f"%config(noreplace) {name}" if name.startswith('"/etc/') else name)
        elif "traygrid" in name.lower():
            lines.append(f"%dir {name}")
    return lines


def make_rpm(package: str, installation: Installation, out: Path, level: int) -> None:
    top = installation.prefix.parent / "rpm"
    lay_out(package, installation.prefix, top / package)
    summary, sibling = PACKAGES[package]
    version = installation.version.replace("-", "~")
    spec = [
        f"Name: {package}",
        f"Version: {version}",
        "Release: 1",
        f"Summary: {summary}",
        "License: see /usr/share/doc/traygrid",
        "AutoReqProv: no",
        f"Requires: {sibling} = {version}"
        if sibling
        else f"Requires: glibc >= {installation.glibc}, libgcc_s.so.1()(64bit)",
        f"%description\n{ABOUT}",
        "%files\n%defattr(-,root,root,-)",
        *rpm_file_list(top / package),
    ]
    for section, (script, start) in RPM_SCRIPTS.items() if package != "traygrid" else ():
        text = (HERE / "debian" / script).read_text().replace("%", "%%")
        spec += [f"%{section}", f"DPKG_MAINTSCRIPT_PACKAGE={package}", start, text]
    put(top / f"{package}.spec", "\n".join(spec) + "\n")
    macros = {
        "_topdir": top,
        "_rpmdir": out.resolve(),
        "_build_name_fmt": f"{package}-{version}-1.{platform.machine()}.rpm",
        "_binary_payload": f"w{level}.gzdio",
        "_build_id_links": "none",
        "_buildhost": "localhost",
    }
    definitions = (f"--define={name} {value}" for name, value in macros.items())
    output(
        "rpmbuild", "--quiet", "-bb", f"--buildroot={top / package}", *definitions, top / f"{package}.spec"
    )
