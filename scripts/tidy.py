"""Runs clang-tidy over the project's sources, skipping those that passed before with the same content.

Most of its time goes to reading headers, so neighbouring files are checked as one text. A text that
fails is halved, until the files at fault stand alone. The batches do not depend on what is cached, so every
machine gives the same verdict. Of a build for Windows, only the *_windows.cpp files are checked.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-22"
SETTINGS = ROOT / ".clang-tidy"
GCC_ONLY = re.compile(
    r" (-Winvalid-pch|-fpch-preprocess|-fno-ipa-ra|--param=\S+"
    r"|-Wa,\S+|-include \S*cmake_pch\S*|-o \S+|-c \S+)"
)
DECLARED_NAME = re.compile(
    r"^(?!namespace|template)[a-zA-Z][^(={\n]*? (\w+)(?: final)?(?: : | ?[(={\[;])", re.M
)
MOST_FILES_AT_ONCE = 16
WINDOWS = "x86_64-w64-mingw32"


@dataclass
class Source:
    path: Path
    compiler: str
    flags: list[str]

    @cached_property
    def tidy_flags(self) -> list[str]:
        if WINDOWS not in self.compiler:
            return self.flags
        # Clang does not find the C++ headers of Debian's compiler for Windows.
        headers = subprocess.check_output([self.compiler, "-print-file-name=include/c++"], text=True).strip()
        library = [f"-isystem{headers}", f"-isystem{headers}/{WINDOWS}"]
        return [f"--target={WINDOWS}", "-Qunused-arguments", *self.flags, *library]

    @cached_property
    def text(self) -> str:
        return self.path.read_text()

    @cached_property
    def names(self) -> set[str]:
        """What it declares outside any class or function, and so might share with another file."""
        return set(DECLARED_NAME.findall(self.text))

    @cached_property
    def fingerprint(self) -> str:
        """Covers the flags, the file and those of our headers that it includes, wherever they are."""
        rule = subprocess.check_output([self.compiler, *self.flags, "-MM", self.path], text=True)
        digest = hashlib.sha256(SETTINGS.read_bytes() + " ".join(self.flags).replace(str(ROOT), "").encode())
        for name in shlex.split(rule.replace("\\\n", ""))[1:]:
            digest.update(Path(name).read_bytes())
        return digest.hexdigest()

    def goes_with(self, other: "Source") -> bool:
        """A file of Highway kernels includes itself."""
        is_plain = "HWY_TARGET_INCLUDE" not in self.text and "HWY_TARGET_INCLUDE" not in other.text
        return is_plain and self.program == other.program and self.names.isdisjoint(other.names)

    @property
    def program(self) -> tuple[str, ...]:
        folders = self.path.parent.relative_to(ROOT).parts
        if folders[:2] == ("kernels", "apps"):
            return folders[:3]
        return folders[: 1 if folders[0] in ("cli", "common", "bench") else 2]


def read_sources(build: Path) -> list[Source]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        if path.suffix == ".cpp" and not path.is_relative_to(build):
            command = GCC_ONLY.sub("", entry["command"]).replace("-isystem ", "-isystem")
            compiler, *flags = shlex.split(command)
            if WINDOWS not in compiler or path.stem.endswith("_windows"):
                sources[path] = Source(path, compiler, flags)
    return [sources[path] for path in sorted(sources)]


def batches_of(sources: list[Source]) -> list[list[Source]]:
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < MOST_FILES_AT_ONCE and all(map(source.goes_with, batch)):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)


def complaints(path: Path, flags: list[str]) -> str:
    options = ["--quiet", f"--config-file={SETTINGS}", f"--header-filter=^{re.escape(str(ROOT))}/"]
    run = subprocess.run([TIDY, *options, path, "--", *flags], capture_output=True, text=True)
    return "" if run.returncode == 0 else run.stdout or run.stderr or f"{path}: {TIDY} failed"


def complaints_together(batch: list[Source]) -> str:
    flags = list(dict.fromkeys(flag for source in batch for flag in source.tidy_flags))
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write("".join(source.text for source in batch))
        joined.flush()
        return complaints(Path(joined.name), flags)


def count_faulty(batch: list[Source], cache: Path) -> int:
    mark = cache / hashlib.sha256("".join(source.fingerprint for source in batch).encode()).hexdigest()
    if mark.exists():
        return 0
    faulty = 0
    if half := len(batch) // 2:
        if complaints_together(batch):
            faulty = count_faulty(batch[:half], cache) + count_faulty(batch[half:], cache)
    elif text := complaints(batch[0].path, batch[0].tidy_flags):
        print(text, flush=True)
        faulty = 1
    if not faulty:
        mark.touch()
    return faulty


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("under", type=Path, nargs="*", default=[ROOT], help="files or folders to check")
    args = parser.parse_args()

    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    cache = args.cache / hashlib.sha256(version).hexdigest()[:12]
    cache.mkdir(parents=True, exist_ok=True)
    batches = [
        batch
        for batch in batches_of(read_sources(args.build.resolve()))
        if any(source.path.is_relative_to(path.resolve()) for source in batch for path in args.under)
    ]
    with ThreadPoolExecutor(args.jobs) as pool:
        faulty = sum(pool.map(lambda batch: count_faulty(batch, cache), batches))
    total = sum(map(len, batches))
    print(f"clang-tidy: {total - faulty} of {total} files are clean")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
