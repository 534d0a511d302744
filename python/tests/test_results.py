"""Results, against a made-up master that can be larger, slower or ruder than a test's real one."""

import base64
import dataclasses
import random
from datetime import datetime
from types import SimpleNamespace

import pytest

from traygrid import BadInput, JobStatus
from traygrid._net.session import Session
from traygrid._results.arrivals import Arrivals
from traygrid._results.fetch import Fetch
from traygrid._results.live import _Stream
from traygrid._results.names import files_of


class PackList(Session):
    """A job whose packs end when the test says so. It counts the packs that it has listed."""

    def __init__(self, total):
        super().__init__(None, 0, False)
        self.total = total
        self.states = {}
        self.counts = SimpleNamespace(done=0, failed=0)
        self.listed = 0

    def end(self, index, state="done"):
        self.states[index] = state
        vars(self.counts)[state] += 1

    def pack(self, index):
        self.listed += 1
        return {"index": index, "state": self.states.get(index, "waiting"), "attempts": 0}

    def get(self, route, after=None, limit=None, details=None):
        if limit is None:
            return self.pack(int(route.rpartition("/")[2]))
        first = int(after or 0) + 1
        last = min(first + limit - 1, self.total)
        return {
            "items": [*map(self.pack, range(first, last + 1))],
            "next": str(last) if last < self.total else None,
        }

    def take(self, arrivals, has_ended=False):
        status = SimpleNamespace(packs=SimpleNamespace(**vars(self.counts)), has_ended=has_ended)
        return [pack["index"] for pack in arrivals.take(self, status)]


def test_a_million_packs_arrive_once_each_and_are_listed_about_twice():
    master, arrivals, chance = PackList(10**6), Arrivals(1), random.Random(1)
    order = sorted(range(2, master.total + 1), key=lambda index: index + 200 * chance.random())
    arrived = []
    for start in range(0, len(order), 1100):
        batch = order[start : start + 1100]
        for index in batch:
            master.end(index, "failed" if index % 1000 == 0 else "done")
        arrived += master.take(arrivals)
        assert len(arrived) == start + len(batch)
    master.end(1)
    arrived += master.take(arrivals, has_ended=True)
    assert sorted(arrived) == list(range(1, master.total + 1))
    assert master.listed < 2 * master.total


def test_nothing_is_listed_while_nothing_ends_nor_behind_the_last_result_of_a_cancelled_job():
    master, arrivals = PackList(10**8), Arrivals(1)
    assert master.take(arrivals) == [] and master.listed == 0
    master.end(2000)
    assert master.take(arrivals, has_ended=True) == [2000] and master.listed == 2000


@pytest.mark.parametrize("name", ["../out", "a/../../out", "{root}/out", "a//b", ".", "", "a\nb"])
@pytest.mark.parametrize("place", ["output", "file"])
def test_no_name_from_the_master_leads_out_of_the_folder(tmp_path, name, place):
    name = name.format(root=tmp_path)
    pack = {"index": 1, "state": "done", "products": {"files": [{"name": name}]}}
    master = PackList(1)
    master.master = SimpleNamespace(access=SimpleNamespace(pin=""))
    master.get = lambda *_, **__: {"items": [{"name": name} if place == "output" else pack], "next": None}
    status = JobStatus(1, "", "", "", "running", 0, master.counts, [], {}, [], None, datetime.now(), None)
    status = dataclasses.replace(status, has_outputs=place == "output")
    with pytest.raises(BadInput, match="no plain relative path"):
        Fetch(master, status, tmp_path / "results", overwrite=False, is_durable=False).run()
    ours = {"results", ".fetched-by-traygrid", "packs.csv", "1", "stdout", "stderr"}
    assert {path.name for path in tmp_path.rglob("*")} <= ours


def test_an_index_that_is_no_number_leads_nowhere():
    with pytest.raises(ValueError):
        files_of({"index": "../out", "products": {}}, [], None)


def test_on_a_disk_that_ignores_case_files_are_named_as_by_the_command_line():
    taken = set()

    def claim(path):
        return path.lower() not in taken and not taken.add(path.lower())

    files = files_of({"index": 1}, [{"name": name} for name in ("A/x", "A/X", "a/x", "STDOUT")], claim)
    names = "1/stdout 1/stderr 1/A/x 1/A/X.collected 1/a.collected/x 1/STDOUT.collected"
    assert [file["name"] for file in files] == names.split()


@pytest.mark.parametrize(
    ("whole", "rest"), [("one twö three", "ö three"), ("[cut] one twö three", "ö three"), ("anew", "anew")]
)
def test_a_followed_stream_ends_with_what_was_not_seen_yet(whole, rest):
    stream = _Stream("stdout")
    seen = stream.take({"offset": 0, "data": base64.b64encode("one twö".encode()[:-1])})
    assert [piece.text for piece in seen] == ["one tw"]
    assert "".join(piece.text for piece in stream.finish(whole.encode())).lstrip("\ufffd") == rest
