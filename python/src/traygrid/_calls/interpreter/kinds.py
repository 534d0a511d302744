"""The standard library's plain values: how each is taken apart, and how it is made again from those parts.

Whatever parts a maker is given, it must not run code of their choice, nor give an object attributes by name.
"""

from __future__ import annotations

import datetime as dt
import pathlib
import uuid
import zoneinfo
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """The tag of a kind from another module of this folder begins with that module's library and a dot."""

    tag: str
    types: tuple[type, ...]
    parts_of: Callable[[Any], Iterable[object]]
    make: Callable[..., object]


_TYPES = {kind.__name__: kind for kind in (bool, int, float, complex, str, bytes, list, tuple, set, dict)}


def is_plain_type(value: object) -> bool:
    return any(value is kind for kind in _TYPES.values())


def _zone_of(moment: dt.time | dt.datetime) -> dt.tzinfo | None:
    """Another library's zone travels as its offset at that moment."""
    offset = moment.utcoffset()
    if offset is None:
        return None
    return moment.tzinfo if isinstance(moment.tzinfo, zoneinfo.ZoneInfo) else dt.timezone(offset)


def _moment(kind: Any) -> Kind:
    return Kind(
        kind.__name__,
        (kind,),
        lambda moment: (moment.replace(tzinfo=None).isoformat(), _zone_of(moment), moment.fold),
        lambda text, zone, fold: kind.fromisoformat(text).replace(tzinfo=zone, fold=fold),
    )


def _textual(kind: Any) -> Kind:
    return Kind(kind.__name__, (kind,), lambda value: [str(value)], kind)


_KINDS = (
    Kind("tuple", (tuple,), iter, lambda *items: items),
    Kind("set", (set,), iter, lambda *items: set(items)),
    Kind("frozenset", (frozenset,), iter, lambda *items: frozenset(items)),
    Kind("int", (int,), lambda number: [hex(number)], lambda text: int(text, 16)),
    Kind("complex", (complex,), lambda number: (number.real, number.imag), complex),
    Kind("bytearray", (bytearray,), lambda data: [bytes(data)], lambda data: bytearray(memoryview(data))),
    Kind("range", (range,), lambda run: (run.start, run.stop, run.step), range),
    Kind("slice", (slice,), lambda run: (run.start, run.stop, run.step), slice),
    Kind("type", (), lambda kind: [kind.__name__], _TYPES.__getitem__),
    Kind("OrderedDict", (OrderedDict,), lambda items: [dict(items)], OrderedDict),
    Kind("Counter", (Counter,), lambda items: [dict(items)], Counter),
    Kind(
        "defaultdict",
        (defaultdict,),
        lambda items: (items.default_factory if is_plain_type(items.default_factory) else None, dict(items)),
        defaultdict,
    ),
    Kind("deque", (deque,), lambda items: (list(items), items.maxlen), deque),
    Kind("date", (dt.date,), lambda day: [day.isoformat()], dt.date.fromisoformat),
    Kind(
        "timedelta", (dt.timedelta,), lambda span: (span.days, span.seconds, span.microseconds), dt.timedelta
    ),
    Kind("timezone", (dt.timezone,), lambda zone: [zone.utcoffset(None)], dt.timezone),
    Kind("ZoneInfo", (zoneinfo.ZoneInfo,), lambda zone: [zone.key], zoneinfo.ZoneInfo),
    Kind("Path", (pathlib.PosixPath, pathlib.WindowsPath), lambda path: [path.as_posix()], pathlib.Path),
    *map(_moment, (dt.time, dt.datetime)),
    *map(_textual, (Decimal, Fraction, uuid.UUID, pathlib.PurePosixPath, pathlib.PureWindowsPath)),
)
_BY_TAG = {kind.tag: kind for kind in _KINDS}
_BY_TYPE = {each: kind for kind in _KINDS for each in kind.types}
_LIBRARIES = ("numpy", "pandas")


def _kinds_of(library: str) -> Any:
    return import_module(f".{library}_kinds", __package__)


def kind_of(value: object) -> Kind | None:
    if is_plain_type(value):
        return _BY_TAG["type"]
    library = (value if isinstance(value, type) else type(value)).__module__.partition(".")[0]
    kind: Kind | None = (
        _kinds_of(library).kind_of(value) if library in _LIBRARIES else _BY_TYPE.get(type(value))
    )
    return kind


def kind_tagged(tag: str) -> Kind:
    library = tag.partition(".")[0]
    if tag not in _BY_TAG and library in _LIBRARIES:
        _BY_TAG.update((kind.tag, kind) for kind in _kinds_of(library).KINDS)
    return _BY_TAG[tag]
