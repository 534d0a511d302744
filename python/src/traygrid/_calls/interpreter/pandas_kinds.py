"""The values of pandas, in terms of NumPy's. The first kind that fits a value is its own."""

from __future__ import annotations

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd

from .kinds import Kind


def _values_of(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _zone_of(times: Any) -> object:
    """A zone of pytz goes by its name, and a fixed one by its offset."""
    zone = times.tz
    if zone is None or isinstance(zone, dt.timezone):
        return zone
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or dt.timezone(zone.utcoffset(None))


def _in_utc(times: Any) -> Any:
    return (times if times.tz is None else times.tz_convert(None)).to_numpy()


def _in_zone(times: Any, zone: object) -> Any:
    if isinstance(zone, str) and zone.startswith("dateutil/"):
        raise ValueError("a time zone names a file")
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def _series(values: Any, index: Any = None, name: object = None, attrs: Any = ()) -> Any:
    series = pd.Series(values, index, values.dtype, name)
    series.attrs = dict(attrs)
    return series


def _frame(columns: Any, index: Any, attrs: Any, *values: Any) -> Any:
    frame = pd.DataFrame(dict(enumerate(map(_series, values))), index=range(len(index)))
    frame.index, frame.columns, frame.attrs = index, columns, dict(attrs)
    return frame


def _index(values: Any, name: object, frequency: str | None) -> Any:
    index = pd.Index(values, values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency else index


def _frequency_of(index: Any) -> str | None:
    """One that its name does not describe, such as a calendar's, is left out."""
    if not isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)) or index.freq is None:
        return None
    return str(index.freqstr) if index.freq == index.freqstr else None


def _name_of(dtype: Any) -> str:
    return f"string[{dtype.storage}]" if str(dtype) == "string" else str(dtype)


KINDS = (
    Kind(
        "pandas.frame",
        (pd.DataFrame,),
        lambda frame: (
            frame.columns,
            frame.index,
            frame.attrs,
            *(_values_of(each) for _, each in frame.items()),
        ),
        _frame,
    ),
    Kind(
        "pandas.series",
        (pd.Series,),
        lambda each: (_values_of(each), each.index, each.name, each.attrs),
        _series,
    ),
    Kind(
        "pandas.range",
        (pd.RangeIndex,),
        lambda index: (index.start, index.stop, index.step, index.name),
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    Kind(
        "pandas.levels",
        (pd.MultiIndex,),
        lambda index: (list(index.levels), list(index.codes), list(index.names)),
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    Kind(
        "pandas.index",
        (pd.Index,),
        lambda index: (_values_of(index), index.name, _frequency_of(index)),
        _index,
    ),
    Kind(
        "pandas.categories",
        (pd.Categorical,),
        lambda values: (values.codes, values.categories, values.ordered),
        lambda codes, categories, ordered: pd.Categorical.from_codes(codes, categories, ordered),
    ),
    Kind(
        "pandas.times",
        (pd.arrays.DatetimeArray,),
        lambda times: (_in_utc(times), _zone_of(times)),
        lambda times, zone: _in_zone(pd.DatetimeIndex(times), zone).array,
    ),
    Kind(
        "pandas.intervals",
        (pd.arrays.IntervalArray,),
        lambda spans: (spans.left, spans.right, spans.closed),
        lambda left, right, closed: pd.arrays.IntervalArray.from_arrays(left, right, closed),
    ),
    Kind(
        "pandas.sparse",
        (pd.arrays.SparseArray,),
        lambda values: (values.to_dense(), values.fill_value),
        lambda dense, fill: pd.arrays.SparseArray(np.asarray(dense), fill_value=fill),
    ),
    Kind(
        "pandas.array",
        (pd.api.extensions.ExtensionArray,),
        lambda values: (values.astype(object).tolist(), _name_of(values.dtype)),
        lambda items, dtype: pd.array(items, str(dtype)),
    ),
    Kind(
        "pandas.time",
        (pd.Timestamp,),
        lambda time: (_in_utc(time), _zone_of(time)),
        lambda time, zone: _in_zone(pd.Timestamp(time), zone),
    ),
    Kind("pandas.duration", (pd.Timedelta,), lambda span: [span.to_numpy()], lambda span: pd.Timedelta(span)),
    Kind(
        "pandas.period",
        (pd.Period,),
        lambda period: (period.ordinal, period.freqstr),
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    Kind("pandas.interval", (pd.Interval,), lambda span: (span.left, span.right, span.closed), pd.Interval),
    Kind("pandas.NA", (type(pd.NA),), lambda _: (), lambda: pd.NA),
    Kind("pandas.NaT", (type(pd.NaT),), lambda _: (), lambda: pd.NaT),
)


def kind_of(value: object) -> Kind | None:
    return next((kind for kind in KINDS if isinstance(value, kind.types)), None)
