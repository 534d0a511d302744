"""Runs clang-tidy over the project's sources, skipping those that passed before with the same content."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-16"
GCC_ONLY = re.compile(r" (-Winvalid-pch|-fpch-preprocess|-include \S*cmake_pch\S*|-o \S+|-c \S+)")


@dataclass
class Source:
    path: Path
    compiler: str
    flags: list[str]


def read_sources(build: Path) -> list[Source]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        if path.suffix == ".cpp" and not path.is_relative_to(build):
            compiler, *flags = shlex.split(GCC_ONLY.sub("", entry["command"]))
            sources[path] = Source(path, compiler, flags)
    return list(sources.values())


def fingerprint(source: Source, settings: bytes) -> str:
    """Covers the flags, the file and those of our headers that it includes, but not where the checkout is."""
    rule = subprocess.check_output([source.compiler, *source.flags, "-MM", source.path], text=True)
    digest = hashlib.sha256(settings + " ".join(source.flags).replace(str(ROOT), "").encode())
    for name in shlex.split(rule.replace("\\\n", ""))[1:]:
        digest.update(Path(name).read_bytes())
    return digest.hexdigest()


def passes(source: Source, cache: Path, settings: bytes) -> bool:
    mark = cache / fingerprint(source, settings)
    if mark.exists():
        return True
    options = ["--quiet", f"--header-filter=^{re.escape(str(ROOT))}/"]
    run = subprocess.run([TIDY, *options, source.path, "--", *source.flags], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("under", type=Path, nargs="*", default=[ROOT], help="files or folders to check")
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"]).splitlines()[0]
    settings = version + (ROOT / ".clang-tidy").read_bytes()
    sources = [
        source
        for source in read_sources(args.build.resolve())
        if any(source.path.is_relative_to(path.resolve()) for path in args.under)
    ]
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda source: passes(source, args.cache, settings), sources))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
