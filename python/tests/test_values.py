"""What Python's values become on their way to the master."""

import csv
import datetime
import decimal
import enum
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from traygrid import BadInput
from traygrid._quantities import bytes_of, seconds_of
from traygrid._records import App, Option
from traygrid._submit.array import runs_of, spelt
from traygrid._submit.params import params_of
from traygrid._submit.table import Table, table_of
from traygrid._submit.text import filled


class Solver(str, enum.Enum):
    FAST = "fast"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("007", "007"),
        (b"bytes", "bytes"),
        (7, "7"),
        (0.1, "0.1"),
        (2.0, "2.0"),
        (1e-7, "1e-07"),
        (float("inf"), "inf"),
        (True, "True"),
        (np.float32(0.1), "0.1"),
        (np.float64(0.1), "0.1"),
        (np.uint64(2**63), str(2**63)),
        (np.bool_(False), "False"),
        (np.str_("a"), "a"),
        (np.array(3), "3"),
        (decimal.Decimal("1.10"), "1.10"),
        (Path("a/b"), "a/b"),
        (Solver.FAST, "fast"),
        (datetime.date(2024, 5, 1), "2024-05-01"),
        (pd.Timestamp("2024-05-01 12:00"), "2024-05-01T12:00:00"),
        *[(gap, "") for gap in (None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT"))],
        (np.ma.masked, ""),
    ],
)
def test_a_cell_is_the_text_that_one_would_write(value, text):
    assert table_of([{"x": value}]).rows == [(text,)]


def test_every_form_of_a_table_gives_the_same_packs():
    columns = {"n": [1, 2], "x": [0.5, 0.1]}
    frame = pd.DataFrame(columns)
    forms = [
        columns,
        [{"n": 1, "x": 0.5}, {"x": 0.1, "n": 2}],
        csv.DictReader(io.StringIO("n,x\n1,0.5\n2,0.1\n")),
        {"n": range(1, 3), "x": np.array([0.5, 0.1], np.float32)},
        frame,
        frame.astype({"x": "float32"}),
        frame.convert_dtypes(),
        frame.set_index("n"),
        frame.set_index("n", drop=False),
        frame.set_axis([9, 9]),
        frame.to_records(index=False),
    ]
    for form in forms:
        assert table_of(form) == Table(["n", "x"], [("1", "0.5"), ("2", "0.1")])


def test_whole_numbers_stay_whole_though_pandas_makes_floats_around_a_gap():
    frame = pd.DataFrame({"seed": [1, None], "x": [1.0, 2.0], "y": [1.5, None]})
    assert table_of(frame).rows == [("1", "1.0", "1.5"), ("", "2.0", "")]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ([], "is empty"),
        (pd.DataFrame({"a": []}), "is empty"),
        ({"a": ["NA", "0,5"]}, "row 2 of the table: '0,5' in column 'a' may have a decimal comma"),
        (5, "not of type int"),
        ([1, 2], "row 1 of the table is of type int"),
        ([{"a": 1}, {"b": 1}], "rows 1 and 2 of the table differ in 'a', 'b'"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ({"a": "text"}, "column 'a' is not a list"),
        ([{"a": 1}, {"a": np.ones(3)}], "'a' in row 2 of the table is of type ndarray"),
        ([{1: 1, "1": 1}], "two columns named '1'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns named 'a'"),
    ],
)
def test_a_doubtful_table_is_refused(table, complaint):
    with pytest.raises(BadInput, match=complaint):
        table_of(table)


def test_decimal_commas_are_converted_on_request_but_not_in_lists():
    table = {"a": ["-0,5", "1.234,5e3", "NA"], "b": ["1,2", "1,2,3", "4"]}
    assert table_of(table, "convert").rows == [("-0.5", "1,2"), ("1234.5e3", "1,2,3"), ("NA", "4")]
    with pytest.raises(BadInput, match="could mark thousands"):
        table_of({"a": ["0,5", "1.234"]}, "convert")


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (range(1, 101), "1-100:1"),
        (range(90, -1, -10), "0-90:10"),
        (range(10**14), f"0-{10**14 - 1}:1"),
        ([9, 1, 2, 3], "1-3:1,9"),
        (np.arange(3), "0-2:1"),
        ("1, 5,10-21:2", "1,5,10-20:2"),
    ],
)
def test_an_array_is_sent_as_runs(array, text):
    assert spelt(runs_of(array)) == text


@pytest.mark.parametrize("array", [10, [], range(0), [-1], [0.5], [1, 1], "5-1", "1-5:0", "a", ""])
def test_a_doubtful_array_is_refused(array):
    with pytest.raises(BadInput, match="array"):
        runs_of(array)


def as_typed(form, value):
    app = App("a", 1, "", [Option("x", "text", form=form)])
    return params_of(app, [], {"x": value})["x"]


def test_numbers_for_an_option_of_text_come_as_one_would_type_them():
    assert as_typed("plain", 5) == "5"
    assert as_typed("plain", (64, 64, 32)) == as_typed("plain", np.array([64, 64, 32])) == "64,64,32"
    assert as_typed("plain", [0, -1, np.float32(1.1)]) == "0,-1,1.1"
    assert as_typed("range", range(8)) == "0:8"
    assert as_typed("range", np.s_[10::2]) == "10::2"
    for doubtful in [("range", [0, 5, 10]), ("plain", np.eye(3)), ("plain", {1, 2}), ("plain", ["a", "b"])]:
        with pytest.raises(BadInput, match="no one form as text"):
            as_typed(*doubtful)


def test_placeholders_are_filled_once_and_other_braces_stay():
    assert filled("{{a}} {b} {print} }{", {"a": "{b}", "b": "2"}) == "{{b}} 2 {print} }{"


def test_sizes_and_times_are_read_as_by_the_command_line():
    assert [bytes_of("m", size) for size in (5, 4e9, "1.5 KiB", "512M")] == [5, 4 * 10**9, 1536, 512 << 20]
    times = (90, "90", "1m30s", "1.5 min", "0:01:30", "90000ms", datetime.timedelta(seconds=90))
    assert {seconds_of("t", time) for time in times} == {90}
    for bad in (-1, True, float("nan"), "1:30", "4 parsecs", ""):
        for read in (bytes_of, seconds_of):
            with pytest.raises(BadInput, match="is not a"):
                read("x", bad)
