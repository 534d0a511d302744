"""Makes the wheels that a master serves: the Python package alone, and with the programs of one system."""

import argparse
import ast
import base64
import csv
import hashlib
import io
import platform
import re
import zipfile
from pathlib import Path

from files import HERE, files_in
from libraries import glibc_needed, libraries_of

PYTHON = HERE.parent / "python"
Contents = dict[str, Path]


def metadata(version: str) -> str:
    """Of python/pyproject.toml, which is read by pattern: the system's Python may have no reader for it."""
    project = (PYTHON / "pyproject.toml").read_text()

    def value(key: str) -> str:
        return str(re.findall(rf'^{key} = (".*?"$|\[.*?\]$)', project, re.MULTILINE | re.DOTALL)[0])

    return "\n".join(
        [
            "Metadata-Version: 2.1",
            "Name: traygrid",
            f"Version: {version}",
            f"Summary: {ast.literal_eval(value('description'))}",
            f"Requires-Python: {ast.literal_eval(value('requires-python'))}",
            *(f"Requires-Dist: {each}" for each in ast.literal_eval(value("dependencies"))),
            "Provides-Extra: hdf5",
            *(f'Requires-Dist: {each}; extra == "hdf5"' for each in ast.literal_eval(value("hdf5"))),
            "",
        ]
    )


def write_wheel(out: Path, version: str, system: str, data: Contents, level: int) -> Path:
    """`data` go to the environment's own folders: "scripts/…" is on its PATH, and "data/" is its top."""
    name, tag = f"traygrid-{version}", f"py3-none-{system}"
    sources = [file for file in files_in(PYTHON / "src") if file.suffix in (".py", ".typed")]
    files = {file.relative_to(PYTHON / "src").as_posix(): file for file in sources}
    files |= {f"{name}.data/{place}": file for place, file in data.items()}
    out.mkdir(parents=True, exist_ok=True)
    draft = out / f".{tag}"
    with zipfile.ZipFile(draft, "w") as wheel:
        record = io.StringIO()

        def add(place: str, content: bytes, mode: int = 0o100644) -> None:
            entry = zipfile.ZipInfo(place)
            entry.external_attr = mode << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, level)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            csv.writer(record).writerow([place, f"sha256={digest}", len(content)])

        for place, file in files.items():
            add(place, file.read_bytes(), file.stat().st_mode | 0o644)
        add(f"{name}.dist-info/METADATA", metadata(version).encode())
        add(f"{name}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n".encode())
        add(f"{name}.dist-info/RECORD", f"{record.getvalue()}{name}.dist-info/RECORD,,\r\n".encode())
    return draft.replace(out / f"{name}-{tag}.whl")


def version_of(installation: Path) -> str:
    return (installation / "share/traygrid/version").read_text().strip()


def write_linux_wheels(installation: Path, out: Path, level: int) -> list[Path]:
    """The master and the worker come along, for `traygrid run --local`."""
    programs = sorted(installation.glob("bin/traygrid*"))
    folders = ("lib/traygrid", "lib/traygrid-master", "share/traygrid", "share/doc/traygrid/licences")
    others = [file for folder in folders for file in files_in(installation / folder)]
    data = {f"scripts/{program.name}": program for program in programs}
    data |= {f"data/{file.relative_to(installation)}": file for file in others}
    foreign = [each for each in libraries_of(programs, None) if not each.is_relative_to(installation)]
    data |= {f"data/lib/traygrid/{library.name}": library for library in sorted(foreign)}
    glibc = glibc_needed([*programs, *foreign], is_portable=False).replace(".", "_")
    for stale in out.glob("*-manylinux_*.whl"):
        stale.unlink()
    return [
        write_wheel(out, version_of(installation), "any", {}, level),
        write_wheel(out, version_of(installation), f"manylinux_{glibc}_{platform.machine()}", data, level),
    ]


def write_windows_wheel(installation: Path, out: Path, level: int) -> Path:
    files = [installation / "bin/traygrid.exe", *sorted(installation.glob("bin/*.dll"))]
    data = {f"scripts/{file.name}": file for file in files}
    return write_wheel(out, version_of(installation), "win_amd64", data, level)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, whose master then serves them")
    build = parser.parse_args().build.resolve()
    write_linux_wheels(build, build / "share/traygrid-master", level=1)


if __name__ == "__main__":
    main()
