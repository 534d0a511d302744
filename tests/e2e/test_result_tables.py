"""Each pack's small results, joined with its parameters."""

import csv
import io
import sys
from pathlib import Path

import pandas as pd
import pytest
import traygrid
from test_python import client, connect, within_the_lab, write  # noqa: F401

# ruff: noqa: F811


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_both_clients_join_results_with_parameters_and_keep_failed_packs(grid, client):
    script = """echo '{"loss": {alpha}, "fit": {"ok": true}, "alpha": 9,
        "curve": [1, 2], "note": "=1+1"}' > r.json
        [ {index} != 3 ] || echo '{"loss": ' > r.json; [ {index} != 2 ]"""
    table = {"alpha": [0.5, 1.5, 2.5, 4], "label": ["007", "b", "c", "d"]}
    job = client.submit(["sh", "-c", script], table=table, collect="r.json", retries=0)
    frame = job.to_dataframe()
    assert list(frame)[:9] == [
        "index",
        "alpha",
        "label",
        "loss",
        "fit.ok",
        "r.alpha",
        "curve",
        "note",
        "state",
    ]
    assert list(frame["label"]) == table["label"]
    assert list(frame["state"]) == ["done", "failed", "done", "done"]
    pd.testing.assert_series_equal(frame["loss"], pd.Series([0.5, None, None, 4], name="loss"))
    assert list(frame.loc[0, ["alpha", "fit.ok", "curve", "note"]]) == [0.5, True, [1, 2], "=1+1"]
    assert "r.json" in frame["error"][2]

    printed = grid.run("fetch", job.id, "--merge", "r.json")
    assert "pack 3" in printed.stderr
    rows = rows_in(printed.stdout)
    assert list(rows[0]) == list(frame)
    assert [(row["loss"], row["note"]) for row in rows] == [
        ("0.5", "'=1+1"),
        ("", ""),
        ("", ""),
        ("4", "'=1+1"),
    ]
    grid.run("fetch", job.id, "--merge", "r.json", "--out", "out")
    assert Path("out/merged.csv").read_text() == printed.stdout

    assert "r.json" in grid.run("fetch", job.id, "--merge", "typo.json", "--out", "typo", status=2).stderr
    assert Path("typo/4/r.json").exists()
    with pytest.raises(traygrid.BadInput, match="r.json"):
        job.to_dataframe("typo.json")


def test_a_table_of_several_pages_has_every_row_and_columns_that_come_late(grid, client):
    script = "(echo x,y$([ {index} = 3 ] && echo 2); seq -f %g,{index} 30000) > 'fit {index}.csv'"
    job = client.submit(["sh", "-c", script], array="1-3", collect="*.csv")
    frame = job.to_dataframe("fit {index}.csv")
    assert (len(frame), frame["y"].sum(), frame["y2"].sum()) == (90_000, 90_000, 90_000)
    merged = pd.read_csv(io.StringIO(grid.run("fetch", job.id, "--merge", "fit*.csv").stdout))
    pd.testing.assert_frame_equal(merged[list(frame)[:4]], frame[list(frame)[:4]])


def test_stdout_is_the_result_where_nothing_is_collected(client):
    seed = 2**63 - 25
    script = f"""echo starting; [ {{index}} = 1 ] && echo '{{"seed": {seed}}}'"""
    frame = client.submit(["sh", "-c", script], array="1-2", retries=0).to_dataframe()
    assert frame["seed"][0] == seed
    assert list(client.submit(["echo", "{index}.5"], array="1-2").to_dataframe()["stdout"]) == [1.5, 2.5]


def test_peak_memory_and_processor_time_stand_in_packs_csv(grid, client):
    script = "import time\nheld = b'x' * ({index} << 20)\nwhile time.process_time() < 0.2: pass"
    job = client.submit([sys.executable, "-c", script], array=[1, 150]).wait()
    grid.run("fetch", job.id, "--out", "cli")
    text = (job.fetch("python") / "packs.csv").read_text()
    assert Path("cli/packs.csv").read_text() == text
    small, large = rows_in(text)
    assert int(small["peak_memory_bytes"]) < 100 << 20 < 150 << 20 < int(large["peak_memory_bytes"])
    assert float(small["cpu_seconds"]) >= 0.19
    assert job.pack(150).peak_memory_bytes == int(large["peak_memory_bytes"])
