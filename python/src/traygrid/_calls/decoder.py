"""Loads what `interpreter.encoder` wrote on someone else's machine. It calls nothing that was not allowed."""

from __future__ import annotations

import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any

from .._console import printable
from .._errors import BadInput, CallFailed
from .interpreter.kinds import kind_tagged


class NotAllowed(Exception):
    """Its message is the end of a sentence about a result."""


class Allowed:
    """The classes and functions that the caller has named, one by one or by their package."""

    def __init__(self, named: object) -> None:
        self._named: dict[tuple[str, str], object] = {}
        self._prefixes: list[str] = []
        is_one = isinstance(named, (str, type)) or not isinstance(named, Iterable)
        each: Any
        for each in [named] if is_one else named:  # type: ignore[attr-defined]
            if isinstance(each, (str, types.ModuleType)):
                self._prefixes.append(f"{getattr(each, '__name__', each)}.")
            elif hasattr(each, "__qualname__"):
                # A class that was sent by value knows only the last part of its name.
                for name in (each.__qualname__, each.__name__):
                    self._named[each.__module__, name] = each
            else:
                raise BadInput(f"allow takes classes and the names of packages, and {each!r} is neither")

    def find(self, module: str, name: str) -> Any:
        if (module, name) in self._named:
            return self._named[module, name]
        if "<lambda>" in name:
            raise NotAllowed("holds a lambda, and code never comes back from a worker: return data")
        if self._covers(module, name) and not module.endswith(".__main__"):
            found = reduce(getattr, name.split("."), import_module(module))
            if self._covers(found.__module__, found.__qualname__):  # It is not merely imported there.
                return found
        own_name, package = name.rpartition(".")[2], module.partition(".")[0]
        choices = f"allow=[{own_name}]" + (
            "" if package in ("__main__", "builtins") else f' or allow="{package}"'
        )
        raise NotAllowed(
            f"needs {module}.{name}, and only plain data, NumPy and pandas load unless you name more. "
            f"Return such data or, if you trust that code with whatever a worker sends, pass {choices}"
        )

    def _covers(self, module: str, name: str) -> bool:
        return f"{module}.{name}.".startswith(tuple(self._prefixes))


class Decoder:
    def __init__(self, data: memoryview, allowed: Allowed) -> None:
        self._data = data
        self._allowed = allowed
        self._numbered: list[Any] = []

    def decode(self, node: Any) -> Any:
        if type(node) is dict:
            raise ValueError("a value has no tag")
        if type(node) is not list:
            return node
        tag, *parts = node
        if tag == "again":
            return self._numbered[parts[0]]
        if tag == "object":
            return self._decode_object(*parts)
        decoded = map(self.decode, parts)
        if tag == "list":
            items = self._number([])
            items.extend(decoded)
            return items
        if tag == "dict":
            pairs = self._number({})
            pairs.update(zip(decoded, decoded))
            return pairs
        if tag == "bytes":
            return self._number(bytes(self._data[parts[0] : parts[0] + parts[1]]))
        if tag == "name":
            return self._number(self._allowed.find(*parts[0]))
        return self._number((_exception if tag == "exception" else kind_tagged(tag).make)(*decoded))

    def _number(self, value: Any) -> Any:
        self._numbered.append(value)
        return value

    def _decode_object(self, name: list[str], is_blank: bool, *parts: object) -> Any:
        maker = self._allowed.find(*name)
        decoded = map(self.decode, parts)
        arguments, keywords = next(decoded), next(decoded)
        made = maker.__new__(maker, *arguments, **keywords) if is_blank else maker(*arguments, **keywords)
        self._number(made)
        state, items, pairs = decoded
        for item in items:
            made.append(item)
        for key, value in pairs:
            made[key] = value
        if state is not None:
            _set_state(made, state)
        return made


def _set_state(made: Any, state: Any) -> None:
    if hasattr(made, "__setstate__"):
        made.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    if attributes:
        vars(made).update(_ordinary(attributes))
    for name, value in _ordinary(slots or {}).items():
        object.__setattr__(made, name, value)


def _ordinary(attributes: dict[str, object]) -> dict[str, object]:
    """Others have a meaning to Python or to NumPy, such as an address in `__array_interface__`."""
    return {name: value for name, value in attributes.items() if not name.startswith("__")}


def _kinds_under(kind: type) -> Iterator[type]:
    yield kind
    for each in type.__subclasses__(kind):
        yield from _kinds_under(each)


def _exception(
    name: list[str], message: str, arguments: list[object], attributes: dict[str, object]
) -> Exception:
    """Of its own class, if this program has that already. Only the built-in class above it is called."""
    known = [kind for kind in _kinds_under(Exception) if [kind.__module__, kind.__qualname__] == name]
    if known:
        built_in: Any = next(kind for kind in known[-1].__mro__ if kind.__module__ == "builtins")
        with suppress(Exception):
            error: Exception = built_in.__new__(known[-1], *arguments)
            built_in.__init__(error, *arguments)
            vars(error).update(_ordinary(attributes))
            str(error)
            return error
    return CallFailed(printable(f"{'.'.join(name).removeprefix('builtins.')}: {message}", kept="\n"))
