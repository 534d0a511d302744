"""Installs pip's packages for the workers' system with uv, and copies them into an archive."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import sysconfig
from email.parser import BytesHeaderParser
from importlib.metadata import PathDistribution
from pathlib import Path

from uv import find_uv_bin

from ..._errors import Error, Unavailable
from ..recipe import Recipe
from . import report
from .conda_package import CondaPackage
from .settings import Settings
from .tree import SHEBANG, Tree

_PLATFORMS = {"linux": "x86_64-manylinux_2_28", "windows": "x86_64-pc-windows-msvc"}
# pip takes these in a file, and uv only on its command line.
_ARGUMENTS = {"--pre": "--prerelease=allow", "--trusted-host": "--allow-insecure-host"}
_ARGUMENTS |= {"--no-deps": "--no-deps", "--require-hashes": "--require-hashes"}
_OF_THIS_MACHINE = ("uv_cache.json", "uv_build.json", "direct_url.json")
_THIS_PYTHON = re.compile(rb"#!/bin/sh\n'''exec' .*\n' '''\n|#!(?!/usr/bin/env).*python[\w.]*\"?\r?\n")
_NO_NETWORK = re.compile("Failed to fetch|Failed to download `|error sending request|Request failed after")
_SHOWN_LINES = 25


class Wheels:
    """A folder laid out as this machine's Python has it, with packages for the workers' Python."""

    def __init__(self, recipe: Recipe, python: str, work: Path) -> None:
        self._recipe, self._python, self._work = recipe, python, work
        self._prefix = work / "prefix"
        scheme = "nt" if os.name == "nt" else "posix_prefix"
        folders = sysconfig.get_paths(scheme, {"base": str(self._prefix)})
        self._site, self._scripts = Path(folders["purelib"]), Path(folders["scripts"])
        self._stand_ins: dict[Path, CondaPackage] = {}

    def install(self, packages: list[CondaPackage], settings: Settings, downloads: Path) -> None:
        """As pip would after conda, it leaves those of `packages` in place that satisfy the requirements."""
        self._site.mkdir(parents=True)
        if os.name != "nt":  # Red Hat's Pythons keep compiled packages apart.
            (self._prefix / "lib64").symlink_to("lib")
        for package in packages if self._recipe.conda else []:
            for metadata in package.python_metadata():
                self._stand_in_for(package, metadata)
        os.environ.setdefault("UV_CACHE_DIR", str(downloads / "uv"))
        os.environ.setdefault("UV_INDEX_STRATEGY", "unsafe-first-match")  # Files for pip count on it.
        command = [find_uv_bin(), "pip", "install", "--color=never", "--no-progress"]
        command += [
            "--python",
            sys.executable,
            "--prefix",
            str(self._prefix),
            "--python-version",
            self._python,
        ]
        command += ["--python-platform", _PLATFORMS[self._recipe.system], *self._arguments(settings)]
        report.progress(0.45, "choosing and fetching pip's packages")
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=self._work)
        if ended.returncode != 0:
            raise self._failure(ended.stderr.decode(errors="replace"))

    def has_replaced(self, package: CondaPackage) -> bool:
        return any(not mark.exists() for mark, owner in self._stand_ins.items() if owner == package)

    def add_to(self, tree: Tree) -> None:
        skipped = {mark.parent for mark in self._stand_ins if mark.exists()} | {self._prefix / ".lock"}
        for info in sorted(set(self._site.glob("*.dist-info")) - skipped):
            self._warn_if_built_here(info)
            skipped |= {info / name for name in _OF_THIS_MACHINE}
            record = (info / "RECORD").read_bytes().splitlines(keepends=True)
            kept = [
                line for line in record if not re.match(rb"\.\.|.*/(uv_\w+|direct_url)\.json,|.*\.pyc,", line)
            ]
            (info / "RECORD").unlink()  # It may be a link into uv's cache.
            (info / "RECORD").write_bytes(b"".join(sorted(kept)))
            for entry in PathDistribution(info).entry_points:
                if entry.group in ("console_scripts", "gui_scripts"):
                    tree.add_entry_point(entry.name, entry.value)
                    skipped.add(self._scripts / (entry.name + ".exe" * (os.name == "nt")))
        for path in sorted(self._prefix.rglob("*"), key=Path.as_posix):
            if path.is_file() and not skipped & {path, path.parent} and path.parent.name != "__pycache__":
                self._add_file(tree, path)

    def _add_file(self, tree: Tree, path: Path) -> None:
        if path.parent == self._scripts:
            content = path.read_bytes()
            if shebang := _THIS_PYTHON.match(content):
                content = SHEBANG + content[shebang.end() :]
            tree.add_bytes(f"{tree.scripts}/{path.name}", content, is_program=True)
            return
        if path.is_relative_to(self._site):
            name = f"{tree.site_packages}/{path.relative_to(self._site).as_posix()}"
        else:
            name = path.relative_to(self._prefix).as_posix()
        with path.open("rb") as file:
            is_program = file.read(4).startswith((b"\x7fELF", b"#!"))  # Windows keeps no permissions.
            file.seek(0)
            tree.add_file(name, file, path.stat().st_size, is_program=is_program)

    def _stand_in_for(self, package: CondaPackage, metadata: bytes) -> None:
        headers = BytesHeaderParser().parsebytes(metadata)
        name, version = (re.sub(r"[^\w.+!]+", "_", str(headers[key])) for key in ("Name", "Version"))
        info = self._site / f"{name}-{version}.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_bytes(metadata)
        (info / "conda").touch()
        (info / "RECORD").write_text(
            "".join(f"{info.name}/{each},,\n" for each in ("METADATA", "conda", "RECORD"))
        )
        self._stand_ins[info / "conda"] = package

    def _arguments(self, settings: Settings) -> list[str]:
        """What may hold a password goes into files, where other users cannot see it."""
        recipe, arguments = self._recipe, []
        lines = [*settings.index_options(), *recipe.requirements, *recipe.constraints]
        options = [line for line in lines if line.startswith("-")]
        for option in options:
            name, *values = option.split()
            arguments += [_ARGUMENTS[name], *values] if name in _ARGUMENTS else []
        indexes = [option for option in options if option.startswith("--index-url")]  # The last one counts.
        kept = [each for each in options if each.split()[0] not in _ARGUMENTS and each not in indexes]
        contents = {"requirements": recipe.requirements, "constraints": recipe.constraints}
        for kind, content in (contents | {"overrides": recipe.overrides}).items():
            content = [line for line in content if not line.startswith("-")]
            content += indexes[-1:] + kept if kind == "requirements" else []
            if content:
                (self._work / f"{kind}.txt").write_text("\n".join(content), "utf-8")
                arguments += [f"--{kind}", (self._work / f"{kind}.txt").as_uri()]
        # uv would take a local package for unchanged as long as its pyproject.toml is.
        return arguments + ["--refresh"] * bool(recipe.local_stamps)

    def _warn_if_built_here(self, info: Path) -> None:
        if re.search(rb"^Tag: .*-linux_x86_64", (info / "WHEEL").read_bytes(), re.MULTILINE):
            report.note(
                f"warning: {info.stem} was compiled here, so it works only on workers whose Linux "
                "is as new and has the same libraries; conda-forge may have a build for all"
            )

    def _failure(self, printed: str) -> Error:
        lines = [
            line
            for line in printed.splitlines()
            if line.strip() and not line.startswith(("Using ", "Resolved "))
        ]
        if len(lines) > _SHOWN_LINES:
            lines[5 : 5 - _SHOWN_LINES] = ["..."]
        cause = "\n".join(lines)
        if _NO_NETWORK.search(printed):
            way_out = "Check the network, or name your index, proxy or certificate with `pip config set`."
            return Unavailable(f"cannot fetch pip's packages:\n{cause}\n{way_out}")
        python = self._python.rpartition(".")[0]
        way_out = (
            "Check the names, and the password of a private index. Choose versions that have a wheel for "
            f"Python {python} on {self._recipe.system}. "
            "End the line of a package for one system with a marker, such as "
            '`; sys_platform == "win32"`. A conda file can name another Python, and conda-forge\'s builds.'
        )
        return report.unresolved(self._recipe, cause, way_out)
