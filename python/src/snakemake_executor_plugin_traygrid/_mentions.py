"""What a rule needs without declaring it: the workflow's files that its code names, and Python's modules."""

from __future__ import annotations

import ast
import importlib.metadata
import importlib.util
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from traygrid._environments import installed_from_index

from ._mirror import Mirror, lies_within

_SCRIPT_ENDINGS = (".py", ".r", ".rmd", ".sh", ".bash", ".pl", ".jl", ".rb", ".awk", ".m")
_WORDS = (r"[^\s'\"`;|&<>(){}\[\],=:]+", r"(?<=')[^'\n]+(?=')", r'(?<=")[^"\n]+(?=")')
_PYTHON = re.compile(r"(?<![\w./-])python(3(\.\d+)?)?(?![\w./-])")
_PROGRAM = re.compile(r"(?:^|[;|&(`])\s*([\w.-]+)(?=\s|$)", re.MULTILINE)
_IMPORTS = re.compile(r"(?:\bfrom|\s-m)\s+(\w+)|\bimport\s+(\w[\w., ]*)")


class Mentions:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self.files: set[str] = set()
        self.module_folders: set[str] = set()
        self.distributions: set[str] = set()
        self.needs_python = False

    def read_command(self, text: str, folder: str = "") -> None:
        self.read_words(text, folder)
        if _PYTHON.search(text):
            found = (module or modules for module, modules in _IMPORTS.findall(text))
            self.add_modules(re.findall(r"(?:^|,) *(\w+)", ",".join(found)))
        if modules := [_programs()[word] for word in _PROGRAM.findall(text) if word in _programs()]:
            self.add_modules(modules)

    def read_words(self, text: str, folder: str = "") -> None:
        """Only the workflow's own files are taken. Nothing else of the user's leaves this machine unasked."""
        for word in {text, *(word for pattern in _WORDS for word in re.findall(pattern, text))}:
            for path in {self._mirror.full(word), self._mirror.full(os.path.join(folder, word))}:
                is_declared = path in self._mirror.declared and self._mirror.travels(path)
                if (is_declared or lies_within(path, self._mirror.homes)) and os.path.isfile(path):
                    self.add_file(path)

    def read_value(self, value: object) -> None:
        """Reads the texts in it, at any depth."""
        if isinstance(value, (str, os.PathLike)):
            self.read_words(str(value))
        elif isinstance(value, (list, tuple, set, dict)):
            for item in value.values() if isinstance(value, dict) else value:
                self.read_value(item)

    def read_config(self, config: dict[object, object], keys: set[str]) -> None:
        """Reads only the entries whose keys the code spells, since the others may name files of any size."""
        for key, value in config.items():
            if isinstance(value, dict):
                self.read_config(value, keys)
            elif key in keys:
                self.read_value(value)

    def add_file(self, path: str) -> None:
        """If it is a script, what it names comes too."""
        if path in self.files:
            return
        self.files.add(path)
        if not (text := _script_in(path)):
            return
        folder = os.path.dirname(path)
        if path.endswith(".py") or _PYTHON.search(text.partition("\n")[0].replace("/", " ")):
            self.read_words(text, folder)
            self.add_modules(_imports_of(text), folder)
        else:
            self.read_command(text, folder)

    def add_modules(self, modules: Iterable[str], folder: str = "") -> None:
        self.needs_python = True
        beside = [self._mirror.full(folder), *self._mirror.homes]
        for module in set(modules) - {"", "__main__"}:
            package = module.partition(".")[0]
            near = PathFinder.find_spec(package, beside)
            if near and near.origin:
                self._add_own(near)
            elif (distributions := installed_from_index(module)) is not None:
                self.distributions.update(distributions)
            elif found := _spec_of(package) or near:
                self._add_own(found)

    def _add_own(self, module: ModuleSpec) -> None:
        for place in map(Path, module.submodule_search_locations or filter(None, [module.origin])):
            self.module_folders.add(self._mirror.full(str(place.parent)))
            # A folder without an __init__.py may be anything, such as one of data.
            for file in place.rglob("*" if module.origin else "*.py") if place.is_dir() else [place]:
                if file.is_file() and "__pycache__" not in file.parts:
                    self.add_file(self._mirror.full(str(file)))


def _script_in(path: str) -> str | None:
    with suppress(OSError), open(path, errors="replace") as file:
        if path.lower().endswith(_SCRIPT_ENDINGS) or (os.access(path, os.X_OK) and file.read(2) == "#!"):
            file.seek(0)
            return file.read(1 << 20)
    return None


def _imports_of(source: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # Python will say so on the worker.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _spec_of(module: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None


@cache
def _programs() -> dict[str, str]:
    """The module of each command that came with a package of this Python."""
    points = (point for each in importlib.metadata.distributions() for point in each.entry_points)
    return {point.name: point.value.partition(":")[0] for point in points if point.group == "console_scripts"}
