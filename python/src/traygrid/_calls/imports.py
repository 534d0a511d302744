"""Follows imports through the user's own modules, without running them, to all that a worker must be sent."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .._environments import installed_from_index

_LARGEST_DATA_FILE_BYTES = 10 << 20
_NEVER_ON_A_WORKER = ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")
# Their files are sent. What they import is either built into Python or of no use on a worker.
_SELF_CONTAINED = ("cloudpickle", "traygrid")


@dataclass
class Needs:
    distributions: set[str] = field(default_factory=set)
    files: dict[str, Path] = field(default_factory=dict)  # By the names that make them importable.


def needs_of(modules: Iterable[str]) -> Needs:
    """A module that is not here is passed over: the code may well do without it."""
    needs = Needs()
    waiting, seen = ["cloudpickle", *modules], {"__main__", "__mp_main__", ""}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        package = name.partition(".")[0]
        if package not in _SELF_CONTAINED and (distributions := installed_from_index(name)) is not None:
            needs.distributions.update(distributions)
            continue
        waiting.append(name.rpartition(".")[0])
        spec = spec_of(name)
        if spec is None or not spec.has_location or not os.path.isfile(str(spec.origin)):
            continue
        source, place = Path(str(spec.origin)), name.replace(".", "/")
        if spec.submodule_search_locations is None:
            needs.files[place + "".join(source.suffixes)] = source
        else:
            needs.files.update(files_in(source.parent, place))
        if source.suffix == ".py" and package not in _SELF_CONTAINED:
            with suppress(SyntaxError, ValueError):
                waiting.extend(_imports_under(ast.parse(source.read_bytes()), spec.parent or ""))
    return needs


def files_in(package: Path, place: str) -> Iterator[tuple[str, Path]]:
    """Its code and its small data. Hidden files, such as .env, stay here."""
    for path in sorted(package.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__" or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path, f"{place}/{path.name}")
        elif path.is_file() and (
            path.name.endswith(tuple(importlib.machinery.all_suffixes()))
            or path.stat().st_size <= _LARGEST_DATA_FILE_BYTES
        ):
            yield f"{place}/{path.name}", path


def names_imported(module: str, names: Iterable[str], level: int, package: str) -> list[str]:
    """Of `from MODULE import NAMES`. Each of those may be a module too."""
    with suppress(ImportError):
        module = importlib.util.resolve_name("." * level + module, package)
        return [module, *(f"{module}.{name}" for name in names if name != "*")]
    return []


def _imports_under(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from names_imported(
            node.module or "", [alias.name for alias in node.names], node.level, package
        )
    is_passed_over = isinstance(node, ast.If) and ast.unparse(node.test) in _NEVER_ON_A_WORKER
    for child in node.orelse if is_passed_over else ast.iter_child_nodes(node):  # type: ignore[attr-defined]
        yield from _imports_under(child, package)


def spec_of(name: str) -> importlib.machinery.ModuleSpec | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent = name.rpartition(".")[0]
    if not parent:
        return importlib.util.find_spec(name)
    above = spec_of(parent)
    if above is None or above.submodule_search_locations is None:
        return None
    # Under its full name, a folder without __init__.py would be found only if its parent had been imported.
    spec = importlib.machinery.PathFinder.find_spec(
        name.rpartition(".")[2], list(above.submodule_search_locations)
    )
    if spec is not None:
        spec.name = name
    return spec
