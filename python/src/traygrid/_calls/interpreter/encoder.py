"""Turns a result into data that can be loaded without trusting it, which a pickle cannot.

None, truth values, numbers and text stand for themselves. Any other value is a list: a tag, and then its
parts. Each such value gets the next number, by which "again" refers to it. A list, a dict or an object gets
its number before its contents, so that they can refer to it, and any other value after its parts.
"""

from __future__ import annotations

import copyreg
import enum
import io
import types
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

from .kinds import kind_of

_SELF_EVIDENT = frozenset((type(None), bool, float, str))
_LARGE_INT = 1 << 64


class Encoder:
    def __init__(self, data: BinaryIO, is_for_plain_values: bool = False) -> None:
        """Bytes are written to `data`, and named by their place there."""
        self._data = data
        self._is_for_plain_values = is_for_plain_values
        self._numbers: dict[int, int] = {}
        self._numbered: list[object] = []  # No id is used again while they live.

    def encode(self, value: Any) -> object:
        if type(value) in _SELF_EVIDENT or (type(value) is int and abs(value) < _LARGE_INT):
            return value
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        if type(value) in (list, dict):
            self._number(value)
            items = value if type(value) is list else chain.from_iterable(value.items())
            return [type(value).__name__, *map(self.encode, items)]
        if type(value) is bytes:
            node = ["bytes", self._data.tell(), self._data.write(value)]
        elif isinstance(value, BaseException):
            node = ["exception", *map(self.encode, _parts_of_exception(value))]
        elif kind := kind_of(value):
            node = [kind.tag, *map(self.encode, kind.parts_of(value))]
        elif self._is_for_plain_values:
            raise TypeError
        elif isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
            node = ["name", _name_of(value)]
        else:
            return self._encode_object(value)
        self._number(value)
        return node

    def _number(self, value: object) -> None:
        self._numbers[id(value)] = len(self._numbered)
        self._numbered.append(value)

    def _encode_object(self, value: Any) -> object:
        """By pickle's protocol: what makes it, with which arguments, and what it is then given."""
        maker, arguments, state, items, pairs = (*_reduced(value), None, None, None)[:5]
        keywords: dict[str, object] = {}
        is_blank = maker.__name__ in ("__newobj__", "__newobj_ex__")
        if is_blank:
            has_keywords = maker.__name__ == "__newobj_ex__"
            maker, arguments, keywords = arguments if has_keywords else (arguments[0], arguments[1:], {})
        head = ["object", _name_of(maker), is_blank, self.encode(arguments), self.encode(keywords)]
        self._number(value)
        return [*head, *map(self.encode, (state, list(items or ()), list(pairs or ())))]


def _name_of(named: Any) -> list[str]:
    return [str(getattr(named, "__module__", None)), named.__qualname__]


def _reduced(value: Any) -> tuple[Any, ...]:
    if isinstance(value, enum.Enum):
        return type(value), (value.value,)
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        raise TypeError(f"{value!r} is known only by its name")
    return tuple(reduced)


def _text_of(value: object, spell: Any) -> str:
    with suppress(Exception):
        return str(spell(value))
    return f"<{type(value).__name__}>"


def _plain(value: object) -> object:
    with suppress(Exception):
        Encoder(io.BytesIO(), is_for_plain_values=True).encode(value)
        return value
    return _text_of(value, repr)


def _parts_of_exception(error: BaseException) -> tuple[object, ...]:
    """They always load: an argument or attribute that is no plain value gives way to its `repr`."""
    built_in: Any = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    arguments = [_plain(each) for each in built_in.__reduce__(error)[1]]
    attributes = {name: _plain(value) for name, value in vars(error).items()}
    return _name_of(type(error)), _text_of(error, str), arguments, attributes
