"""Pickles functions and arguments. It sets their large pieces apart, and notes the modules that they need."""

from __future__ import annotations

import dis
import hashlib
import inspect
import io
import pickle
import types
import weakref
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cloudpickle

from .._errors import BadInput
from .._records import Json
from .._submit.hashing import BLOB_BYTES, part_of
from .imports import names_imported
from .interpreter.files import Parcel

_LARGE_ARGUMENT_BYTES = 32 << 10
_LARGE_FUNCTION_BYTES = 3 << 10
# A large argument is looked for so deep within small tuples, lists and dicts.
_DEEPEST_ARGUMENT, _WIDEST_CONTAINER = 6, 32


@dataclass(eq=False)
class Piece:
    """Bytes that travel apart from their calls, once. `content` is let go when they are on the master."""

    name: str
    parts: list[Json]
    content: bytes | None
    is_counted: bool = False

    def count_once(self) -> int:
        """Its size the first time, and then 0."""
        was_counted, self.is_counted = self.is_counted, True
        return 0 if was_counted else len(self.content or b"")


@dataclass
class Luggage:
    """What must go along with a call."""

    pieces: set[Piece] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)  # The files of the code that was pickled by value.


class Packer:
    def __init__(self) -> None:
        self._pieces: weakref.WeakValueDictionary[str, Piece] = weakref.WeakValueDictionary()

    def pack_function(self, function: object, luggage: Luggage) -> Parcel:
        try:
            return self._parcel(function, luggage, _LARGE_FUNCTION_BYTES)
        except Exception as error:
            raise self._refusal(
                f"the function {name_of(function)}{self._culprit_in(function)}", error
            ) from error

    def pack_arguments(self, positional: tuple[object, ...], keywords: Json, luggage: Luggage) -> Parcel:
        arguments = (positional, keywords)
        try:
            data, buffers = self._pickled(arguments, luggage)
            if len(data) < _LARGE_ARGUMENT_BYTES:
                return data, buffers
            apart: dict[int, object] = {}
            for leaf in _leaves_of(arguments, _DEEPEST_ARGUMENT):
                parcel = self._parcel(leaf, luggage, _LARGE_ARGUMENT_BYTES)
                if isinstance(parcel[0], str) or parcel[1]:
                    apart[id(leaf)] = (len(apart), parcel)
            return self._parcel(arguments, luggage, _LARGE_ARGUMENT_BYTES, apart)
        except Exception as error:
            raise self._refusal("an argument", error) from error

    def piece_of(self, content: bytes | memoryview) -> Piece:
        """The content is hashed anew each time, for the caller may have changed it since the last call."""
        view = memoryview(content)
        parts = [part_of(view[start : start + BLOB_BYTES]) for start in range(0, len(view), BLOB_BYTES)]
        name = hashlib.sha256("".join(part["sha256"] for part in parts).encode()).hexdigest()
        return self._pieces.get(name) or self._pieces.setdefault(name, Piece(name, parts, bytes(content)))

    def _set_apart(self, content: bytes | memoryview, luggage: Luggage) -> str:
        luggage.pieces.add(piece := self.piece_of(content))
        return piece.name

    def _parcel(
        self, value: object, luggage: Luggage, most_bytes: int, apart: Mapping[int, object] = {}
    ) -> Parcel:
        data, buffers = self._pickled(value, luggage, apart)
        return data if len(data) < most_bytes else self._set_apart(data, luggage), buffers

    def _pickled(
        self, value: object, luggage: Luggage, apart: Mapping[int, object] = {}
    ) -> tuple[bytes, tuple[str, ...]]:
        buffers = []

        def stays_within(buffer: pickle.PickleBuffer) -> bool:
            if is_large := buffer.raw().nbytes >= _LARGE_ARGUMENT_BYTES:
                buffers.append(self._set_apart(buffer.raw(), luggage))
            return not is_large

        pickler = (_OuterPickler if apart else _Pickler)(data := io.BytesIO(), 5, stays_within)
        pickler.luggage, pickler.apart = luggage, apart
        pickler.dump(value)
        return data.getvalue(), tuple(buffers)

    def _culprit_in(self, function: Any) -> str:
        with suppress(TypeError, ValueError):
            used = inspect.getclosurevars(function)
            for name, value in {**used.globals, **used.nonlocals}.items():
                try:
                    cloudpickle.dumps(value)
                except Exception:
                    return f", which uses '{name}',"
        return ""

    @staticmethod
    def _refusal(what: str, error: Exception) -> BadInput:
        return BadInput(
            f"{what} cannot be pickled for the workers: {error}. Open files, locks, connections and "
            "generators cannot travel, so make them inside the function, and pass it data or a file's name"
        )


def name_of(function: Any) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def _leaves_of(value: Any, depth: int) -> Iterator[object]:
    if type(value) not in (tuple, list, dict) or len(value) > _WIDEST_CONTAINER or depth == 0:
        yield value
        return
    for item in value.values() if type(value) is dict else value:
        yield from _leaves_of(item, depth - 1)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    luggage: Luggage
    apart: Mapping[int, object]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.CodeType):
            # cloudpickle leaves out its file, which a traceback should name.
            maker, parts = self.dispatch_table[types.CodeType](value)
            return maker, tuple(value.co_filename if part == "<dynamic-code>" else part for part in parts)
        reduced = super().reducer_override(value)
        modules = self.luggage.modules
        if isinstance(value, types.ModuleType):
            modules.add(value.__name__)
        elif isinstance(value, types.FunctionType) and reduced is not NotImplemented:
            modules.update(_imports_in(value.__code__, value.__globals__.get("__package__") or ""))
            self.luggage.sources.add(value.__code__.co_filename)
        elif (
            callable(value)
            and reduced is NotImplemented
            and isinstance(getattr(value, "__name__", None), str)
        ):
            modules.add(pickle.whichmodule(value, value.__name__))  # type: ignore[attr-defined]
        return reduced


class _OuterPickler(_Pickler):
    def persistent_id(self, value: object) -> object:
        return self.apart.get(id(value))


@lru_cache(maxsize=1000)
def _imports_in(code: types.CodeType, package: str) -> frozenset[str]:
    """An import's level and the names that it takes are pushed just before it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    found: set[str] = set()
    for level, names, step in zip(steps, steps[1:], steps[2:]):
        if step.opname == "IMPORT_NAME":
            found.update(names_imported(step.argval, names.argval or (), level.argval, package))
    inner = (_imports_in(each, package) for each in code.co_consts if isinstance(each, types.CodeType))
    return frozenset(found.union(*inner))
