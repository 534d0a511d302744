"""NumPy's values. Bytes never become an array of objects, whose items would be addresses."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from .kinds import Kind


def _described(dtype: Any) -> object:
    return "T" if dtype.kind == "T" else dtype_to_descr(dtype)  # Strings of any length have no description.


def _parts_of_array(array: Any) -> tuple[object, ...]:
    array = np.asarray(array)
    return array.dtype, array.shape, array.ravel().tolist() if array.dtype.hasobject else array.tobytes()


def _array(dtype: Any, shape: tuple[int, ...], content: Any) -> Any:
    dtype = np.dtype(dtype)
    if not dtype.hasobject:
        return np.ndarray(shape, dtype, bytearray(memoryview(content)))
    array = np.empty(len(content), dtype)
    for place, item in enumerate(content):
        array[place] = item
    return array.reshape(shape)


def _number_type(code: str) -> Any:
    return np.dtype(code).type


_NUMBER_TYPE = Kind("numpy.type", (), lambda kind: [np.dtype(kind).str], _number_type)
KINDS = (
    _NUMBER_TYPE,
    Kind("numpy.dtype", (np.dtype,), lambda dtype: [_described(dtype)], descr_to_dtype),
    Kind("numpy.scalar", (np.generic,), _parts_of_array, lambda *parts: _array(*parts)[()]),
    Kind("numpy.constant", (type(np.ma.masked),), lambda _: (), lambda: np.ma.masked),
    Kind(
        "numpy.masked",
        (np.ma.MaskedArray,),
        lambda array: (array.data, array.mask, array.fill_value),
        lambda data, mask, fill: np.ma.MaskedArray(data, mask, fill_value=fill),
    ),
    Kind("numpy.records", (np.recarray,), _parts_of_array, lambda *parts: _array(*parts).view(np.recarray)),
    Kind("numpy.matrix", (np.matrix,), _parts_of_array, lambda *parts: _array(*parts).view(np.matrix)),
    Kind("numpy.array", (np.ndarray,), _parts_of_array, _array),
)


def kind_of(value: object) -> Kind | None:
    if isinstance(value, type):
        return (
            _NUMBER_TYPE
            if value in np.sctypeDict.values() and issubclass(value, (np.number, np.bool_))
            else None
        )
    return next((kind for kind in KINDS if isinstance(value, kind.types)), None)
