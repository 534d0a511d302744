"""What a function returns on a worker is what its caller gets, and loading it runs nothing unnamed."""

import collections
import dataclasses
import datetime as dt
import enum
import io
import json
import os
import uuid
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traygrid import BadInput, CallFailed
from traygrid._calls.decoder import Allowed, Decoder, NotAllowed
from traygrid._calls.interpreter.encoder import Encoder


def load(node, data=b"", allow=()):
    return Decoder(memoryview(data), Allowed(allow)).decode(json.loads(json.dumps(node)))


def sent_back(value, allow=()):
    data = io.BytesIO()
    return load(Encoder(data).encode(value), data.getvalue(), allow)


KEYS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
PLAIN = st.recursive(
    KEYS | st.sets(KEYS, max_size=1),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(PLAIN)
def test_plain_data_come_back_with_their_types(value):
    assert repr(sent_back(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        [float("nan"), float("-inf"), -0.0, 1 + 2j, -(7**200), "\udc80"],
        (bytearray(b"\n"), range(1, 9, 2), slice(None, 3), frozenset([1]), float),
        (Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=5), Path("a/b")),
        (dt.date(2020, 2, 29), dt.time(1, 2, 3, 4), dt.timedelta(-1, 2, 3)),
        dt.datetime(2020, 10, 25, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin")),
        (collections.Counter("aab"), collections.OrderedDict(b=1, a=2), collections.deque([1], 3)),
        collections.defaultdict(list, a=[1]),
        (np.float32(0.1), np.bool_(True), np.str_("a"), np.str_(""), np.datetime64("2020-01"), np.int16),
        (np.zeros((0, 3), ">i2"), np.array(5), np.arange(12.0).reshape(3, 4).T[::2]),
        np.array([(1, "ab", [1, 2])], [("n", "u1"), ("s", "U2"), ("v", "f4", 2)]),
        np.array([[{"a": 1}, None], [[1, 2], "x"]], object),
        np.array(["long text", ""], np.dtypes.StringDType()),
        np.ma.array([1, 2], mask=[0, 1], fill_value=9),
        (pd.NA, pd.NaT, pd.Timestamp("2020-01-01 00:00:00.000000001", tz="Asia/Tokyo"), pd.Period("2020Q1")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_standard_librarys_and_numpys_values_come_back(value):
    assert repr(sent_back(value)) == repr(value)


def frames():
    mixed = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int32"),
            "text": pd.array(["a", None, "c"], "string"),
            "any": ["a", 2, None],
            "kind": pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
            "bin": pd.cut([1, 5, 9], 2),
            "time": pd.date_range("2020-03-28", periods=3, tz="Europe/Berlin"),
            "span": pd.to_timedelta([1, 2, None], "s"),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "rare": pd.arrays.SparseArray([0, 0, 2.5], fill_value=0),
        }
    )
    mixed.attrs["unit"] = "nm"
    numbers = pd.DataFrame(np.arange(6).reshape(3, 2), pd.date_range("2020", periods=3), ["x", "x"])
    grouped = mixed.groupby(["kind", "month"], observed=True).agg({"n": ["sum", "max"]})
    return [mixed, mixed.iloc[:0], mixed[[]], numbers, grouped, pd.DataFrame()]


@pytest.mark.parametrize("frame", frames())
def test_data_frames_and_their_columns_come_back(frame):
    pd.testing.assert_frame_equal(sent_back(frame), frame, check_exact=True)
    assert sent_back(frame).attrs == frame.attrs
    for _, column in frame.items():
        pd.testing.assert_series_equal(sent_back(column), column, check_exact=True)


def test_an_array_that_came_back_can_be_written():
    array = sent_back(np.zeros(3))
    array += 1
    assert array.sum() == 3


def test_shared_and_circular_values_stay_so():
    shared = (np.ones(2), b"x")
    ring = [shared, {"again": shared}]
    ring.append(ring)
    loaded = sent_back(ring)
    assert loaded[2] is loaded and loaded[0] is loaded[1]["again"]


@dataclasses.dataclass(frozen=True, slots=True)
class Fit:
    slope: float


class Colour(enum.Enum):
    RED = 1


Point = collections.namedtuple("Point", "x y")


@pytest.mark.parametrize("value", [Fit(2.0), Colour.RED, Point(1, 2)])
def test_another_type_loads_only_when_it_is_named(value):
    with pytest.raises(NotAllowed, match=rf"allow=\[{type(value).__name__}\]"):
        sent_back([value])
    assert sent_back([value], allow=[type(value)]) == sent_back([value], allow=__name__) == [value]


class Remover:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.remove, (self.path,)


@pytest.mark.parametrize("wrap", [list, tuple, lambda items: np.array(items, object), pd.Series])
def test_a_result_that_asks_for_a_call_is_refused_wherever_it_hides(tmp_path, wrap):
    (kept := tmp_path / "thesis").touch()
    with pytest.raises(NotAllowed, match="remove"):
        sent_back(wrap([Remover(kept)]), allow=[Remover, "json"])
    assert kept.exists()


def test_naming_a_package_does_not_allow_what_that_imports():
    with pytest.raises(NotAllowed):
        load(["name", [__name__, "os.remove"]], allow=__name__)


def test_bytes_never_become_an_array_of_addresses():
    array = load(["numpy.array", ["numpy.dtype", "O"], ["tuple", 8], ["bytes", 0, 8]], b"\x01" * 8)
    assert array.tolist() == [1] * 8


class Diverged(ArithmeticError):
    def __init__(self, step, *, state):
        super().__init__(f"at step {step}")
        self.step, self.state = step, state


def test_an_exception_keeps_its_class_without_its_constructor_being_run():
    error = sent_back(Diverged(3, state=Fit(1.0)))
    assert (type(error), str(error), error.step, error.state) == (Diverged, "at step 3", 3, "Fit(slope=1.0)")
    missing = sent_back(FileNotFoundError(2, "No such file", "a.txt"))
    assert (type(missing), missing.filename) == (FileNotFoundError, "a.txt")


def test_an_exception_of_a_class_that_is_not_loaded_or_that_would_end_python_is_a_failed_call():
    unknown = load(["exception", ["tuple", "far.away", "Odd"], "it is odd", ["list"], ["dict"]])
    assert (type(unknown), str(unknown)) == (CallFailed, "far.away.Odd: it is odd")
    assert str(sent_back(SystemExit(3))) == "SystemExit: 3"


def test_allow_takes_only_classes_and_packages():
    with pytest.raises(BadInput, match="allow takes classes"):
        Allowed([3])
