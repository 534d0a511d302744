"""What a fetch does to the folder that it writes to. The command line and Python must do the same."""

import io
import os
import shutil
import signal
import sqlite3
import sys
import unicodedata
import zipfile
from contextlib import closing, redirect_stderr

import pytest
import traygrid
from api import Api, ScriptedWorker, command, inline
from lab import ROOT, wait_until
from phantom import Phantom
from proxies import Gateway, GatewayHandler
from stored import stored_blobs

RECORD = ".fetched-by-traygrid"


def contents(folder):
    """Each file's text, by its path. The hidden records are left out."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {str(path.relative_to(folder)): path.read_text(errors="replace") for path in files}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def by_command(lab, job, *flags):
    """Both ways to fetch return whether they succeeded, and what they said."""
    done = lab.run("fetch", job, "--out", "out", *(f"--{flag}" for flag in flags), status=None)
    return done.returncode == 0, done.stderr


def by_python(lab, job, *flags):
    with redirect_stderr(io.StringIO()) as said, traygrid.connect(lab.env["TRAYGRID_INVITE"]) as grid:
        try:
            grid.job(job).fetch(lab.folder / "out", **dict.fromkeys(flags, True))
        except traygrid.Error as error:
            return False, str(error)
    return True, said.getvalue()


either_client = pytest.mark.parametrize("client", [by_command, by_python])
one_then_the_other = pytest.mark.parametrize(
    ("first", "client"), [(by_command, by_python), (by_python, by_command)]
)


class Desk:
    """A master, and a worker whose results the test dictates."""

    def __init__(self, lab):
        lab.start_master()
        self.lab, self.out = lab, lab.folder / "out"
        self.admin, self.worker = Api.as_role(lab, "admin"), ScriptedWorker(lab, "w", cpus=8)

    def finish(self, *packs, outcome="done"):
        """Each pack is a list of files, or their texts by name."""
        leases = sorted(self.worker.sync()["leases"], key=lambda lease: lease["index"])
        results = []
        for lease, files in zip(leases, packs, strict=True):
            if isinstance(files, dict):
                files = [{"name": name, "parts": [inline(text)]} for name, text in files.items()]
            results.append({"attempt": lease["attempt"], "outcome": outcome, "products": {"files": files}})
        self.worker.sync(results)

    def job(self, *packs, outcome="done"):
        job = self.admin.submit(command(array=f"1-{len(packs)}", retries=0))
        self.finish(*packs, outcome=outcome)
        return job

    def fetch(self, client, job, *flags):
        succeeded, said = client(self.lab, job, *flags)
        assert succeeded, said
        return said

    def collected(self):
        ours = ("stdout", "stderr", "packs.csv")
        return {name: text for name, text in contents(self.out).items() if not name.endswith(ours)}


@pytest.fixture
def desk(lab):
    return Desk(lab)


@one_then_the_other
def test_another_jobs_results_and_files_in_the_way_move_aside(desk, first, client):
    desk.fetch(first, desk.job({"a": "old", "sub/b": "old"}, {"a": "old"}))
    earlier = contents(desk.out)
    write(desk.out, {"notes": "mine", "1/notes": "mine", "1/c": "mine", "1/d/inner": "mine", "1/e": "mine"})
    said = desk.fetch(client, desk.job({"a": "new", "c": "new", "d": "new", "e/f": "new"}))
    assert "out/replaced-1" in said
    assert contents(desk.out / "replaced-1") == earlier | {"1/c": "mine", "1/d/inner": "mine", "1/e": "mine"}
    shutil.rmtree(desk.out / "replaced-1")
    assert sorted(os.listdir(desk.out)) == [RECORD, "1", "notes", "packs.csv"]
    new = dict.fromkeys(["1/a", "1/c", "1/d", "1/e/f"], "new")
    assert desk.collected() == new | {"notes": "mine", "1/notes": "mine"}


@either_client
def test_overwrite_deletes_only_what_would_have_moved(desk, client):
    desk.fetch(client, desk.job({"a": "old"}, {"a": "old"}))
    write(desk.out, {"2/notes": "mine", "1/b": "mine"})
    assert "Deleted" in desk.fetch(client, desk.job({"b": "new"}), "overwrite")
    assert desk.collected() == {"1/b": "new", "2/notes": "mine"}


@one_then_the_other
def test_a_retried_job_is_brought_up_to_date_and_edits_are_kept(desk, first, client):
    job = desk.job({"a": "one", "gone/b": "one", "edited": "one"}, {"a": "one"}, outcome="failed")
    desk.fetch(first, job)
    write(desk.out, {"1/edited": "ONE", "1/notes": "mine"})
    desk.admin.post(f"jobs/{job}/retry")
    desk.finish({"a": "two"}, {"a": "two"})
    desk.fetch(client, job)
    expected = {"1/a": "two", "2/a": "two", "1/notes": "mine", "replaced-1/1/edited": "ONE"}
    assert desk.collected() == expected
    assert not (desk.out / "1/gone").exists()
    assert "replaced" not in desk.fetch(first, job)
    assert desk.collected() == expected


@either_client
def test_a_folder_without_a_record_is_recognised(desk, client):
    """Such are an unpacked archive, and what version 0.1 fetched."""
    job = desk.job({"a": "old"}, {"a": "old"})
    archive = zipfile.ZipFile(io.BytesIO(desk.admin.get(f"jobs/{job}/archive").body))
    archive.extractall(desk.out)
    earlier = contents(desk.out)
    desk.fetch(client, job)
    assert contents(desk.out) == earlier
    (desk.out / RECORD).unlink()
    write(desk.out, {"2024/notes": "mine"})
    desk.fetch(client, desk.job({"b": "new"}))
    assert contents(desk.out / "replaced-1") == earlier
    assert sorted(os.listdir(desk.out)) == [RECORD, "1", "2024", "packs.csv", "replaced-1"]


def test_local_runs_are_told_apart_though_each_is_job_1(lab):
    for text in ("first", "second", "third"):
        lab.run("run", "--out", "out", "--env", f"TEXT={text}", "--", "printenv", "TEXT")
    found = [contents(lab.folder / "out")[f"{each}1/stdout"] for each in ("replaced-1/", "replaced-2/", "")]
    assert found == ["first\n", "second\n", "third\n"]


@either_client
def test_links_in_the_folder_are_not_written_through(desk, client):
    write(desk.lab.folder, {"elsewhere/a": "mine", "out/3/keep": "mine"})
    (desk.out / "1").symlink_to("../elsewhere")
    (desk.out / "2").symlink_to("3")
    (desk.out / "3/a").symlink_to("../../elsewhere/a")
    desk.fetch(client, desk.job({"a": "1"}, {"a": "2"}, {"a": "3"}), "overwrite")
    assert desk.collected() == {"1/a": "1", "2/a": "2", "3/a": "3", "3/keep": "mine"}
    assert contents(desk.lab.folder / "elsewhere") == {"a": "mine"}


def test_no_two_files_share_a_name_in_a_folder_or_on_any_system_in_an_archive(desk):
    names = [
        "stdout",
        "stdout.collected",
        "STDERR",
        "Ä",
        "ä",
        "a\u0308",
        "end",
        "end.",
        "a:b",
        "a_b",
        "nul.txt",
    ]
    job = desk.job({name: name for name in [*names, "D/x", "d/x", "d\\x"]})
    for client in (by_command, by_python):
        desk.fetch(client, job)
        found = contents(desk.out / "1")
        assert found.pop("stdout.collected-2") == "stdout"
        assert sum(name == text for name, text in found.items()) == len(names) + 2
        shutil.rmtree(desk.out)
    archive = zipfile.ZipFile(io.BytesIO(desk.admin.get(f"jobs/{job}/archive").body))
    folded = {
        unicodedata.normalize("NFC", name).casefold().rstrip(".").replace(":", "_").replace("\\", "/")
        for name in archive.namelist()
    }
    assert len(folded) == len(names) + 6
    assert archive.read("1/_nul.txt.collected") == b"nul.txt"


def test_times_and_empty_folders_arrive_in_folders_and_archives(desk):
    time_us = 1_600_000_000_123_456
    files = [{"name": "a", "parts": [inline("a")]}, {"name": "empty"}, {"name": "d/e/"}]
    job = desk.job([file | {"modified_us": time_us} for file in files])
    for client in (by_command, by_python):
        desk.fetch(client, job, *["delete"] * (client is by_python))
        assert {(desk.out / "1" / file["name"]).stat().st_mtime_ns for file in files} == {1000 * time_us}
        shutil.rmtree(desk.out)
        if client is by_command:
            archive = zipfile.ZipFile(io.BytesIO(desk.admin.get(f"jobs/{job}/archive").body))
            assert {archive.getinfo(f"1/{file['name']}").date_time[:2] for file in files} == {(2020, 9)}


class Counting(GatewayHandler):
    """It lists the blobs that are asked for, and never answers for the one that is `held`."""

    def do_GET(self):
        if "/blobs/" in self.path:
            self.server.asked.append(name := self.path.rpartition("/")[2].partition("?")[0])
            if name == self.server.held:
                self.server.closing.wait()
        super().do_GET()


@pytest.mark.disk
@either_client
def test_a_killed_fetch_goes_on_where_it_was_and_leaves_no_draft(desk, client):
    lab, texts = desk.lab, [letter * 5000 for letter in "abc"]
    blobs = [desk.worker.upload(text.encode()) for text in texts]
    job = desk.job([{"name": "first", "parts": blobs[:1]}, {"name": "second", "parts": blobs[1:]}])
    with Gateway(lab) as gateway:
        gateway.RequestHandlerClass, gateway.asked, gateway.held = Counting, [], blobs[2]["sha256"]
        lab.env["TRAYGRID_INVITE"] = f"http://{gateway.address}/#token={lab.token('admin')}"
        lab.env["PYTHONPATH"] = str(ROOT / "python/src")
        script = f"import traygrid; traygrid.connect().job({job}).fetch('out')"
        words = (
            ["traygrid", "fetch", job, "--out", "out"]
            if client is by_command
            else [sys.executable, "-c", script]
        )
        killed = lab.start("fetch", *words)
        wait_until(
            lambda: gateway.held in gateway.asked and texts[1] in contents(desk.out).values(), "a draft"
        )
        killed.send_signal(signal.SIGKILL)
        killed.wait()
        gateway.asked, gateway.held = [], None
        desk.fetch(client, job)
        assert gateway.asked == [blobs[2]["sha256"]]
    assert desk.collected() == {"1/first": texts[0], "1/second": texts[1] + texts[2]}
    assert sorted(os.listdir(desk.out)) == [RECORD, "1", "packs.csv"]


class LosingADeletion(GatewayHandler):
    do_DELETE = GatewayHandler.do_GET

    def pass_on(self, status, body):
        if self.command == "DELETE" and status == 200:
            self.close_connection = True
        else:
            super().pass_on(status, body)


@either_client
def test_a_deletion_whose_reply_is_lost_counts_as_done(desk, client):
    job = desk.job({"a": "a"})
    with Gateway(desk.lab) as gateway:
        gateway.RequestHandlerClass = LosingADeletion
        desk.lab.env["TRAYGRID_INVITE"] = f"http://{gateway.address}/#token={desk.lab.token('admin')}"
        desk.fetch(client, job, "delete")
    assert desk.admin.get(f"jobs/{job}").status == 404


def spoil(lab, text, how):
    [blob] = [blob for blob in stored_blobs(lab).values() if blob.read_bytes() == text.encode()]
    blob.unlink() if how == "missing" else blob.write_bytes(b"!" + text.encode()[1:])


@either_client
def test_a_lost_blob_costs_only_its_own_file(desk, client):
    texts = {name: name * 5000 for name in "abcd"}
    job = desk.job(*([{"name": name, "parts": [desk.worker.upload(texts[name].encode())]}] for name in texts))
    spoil(desk.lab, texts["a"], "missing")
    spoil(desk.lab, texts["c"], "flipped")
    succeeded, said = client(desk.lab, job, "delete")
    assert not succeeded and "1/a (" in said and "3/c (" in said
    assert desk.collected() == {"2/b": texts["b"], "4/d": texts["d"]}
    assert desk.admin.get(f"jobs/{job}").status == 200


@either_client
def test_a_fetch_that_waits_ends_with_the_result_computed_again(grid, client):
    text = "".join(f"{number}\n" for number in range(1, 5001))
    grid.run("wait", job := grid.submit("--", "seq", 5000))
    spoil(grid, text, "flipped")
    if client is by_command:
        grid.run("wait", job, "--out", "out")
    else:
        assert by_python(grid, job, "wait")[0]
    assert contents(grid.folder / "out")["1/stdout"] == text


def test_an_archive_with_too_many_files_is_refused_before_it_begins(desk):
    files = [{"name": "/".join([*["x" * 250] * 8, str(number)])} for number in range(10_000)]
    job = desk.admin.submit(command(array="1-4"))
    for lease in desk.worker.sync()["leases"]:
        desk.worker.sync([{"attempt": lease["attempt"], "outcome": "done", "products": {"files": files}}])
    refusal = desk.admin.get(f"jobs/{job}/archive")
    assert (refusal.status, f"traygrid fetch {job}" in refusal.json["detail"]) == (409, True)


def test_an_app_that_writes_in_place_destroys_nothing(lab):
    share = lab.folder / "server"
    out = share / "out"
    write(out, {"volume.mrc": "mine", "notes": "mine"})
    Phantom(columns=32, rows=2, views=30, center=16).save_scan(out / "scan.h5")
    lab.start_master()
    lab.start_worker("w1", "--backends", "serial", "--share", f"{share}:rw")
    words = ["fbp", out / "scan.h5", "--center", 16, "--shared", f"{share}:rw", "--out", out]
    assert "out/replaced-1" in lab.run("run", *words).stderr
    assert contents(out / "replaced-1") == {"volume.mrc": "mine"}

    outputs = {name: contents(out)[name] for name in ("volume.mrc", "preview.png", "job.json")}
    lab.run("wait", lab.submit(*words, "--format", "tiff"))
    assert contents(out / "replaced-2") == outputs

    # That job was never fetched, so only its job.json tells of it.
    write(out, {"volume.h5": "mine"})
    lab.run("run", *words, "--format", "h5", "--overwrite")
    left = ["job.json", "notes", "preview.png", "replaced-1", "replaced-2", "scan.h5", "volume.h5"]
    assert sorted(path.name for path in out.glob("[!.]*")) == left


@either_client
def test_packs_that_a_failure_or_a_cancellation_cut_off_are_no_damage(desk, client):
    for order in ("cancel", None):
        job = desk.admin.submit(command(array="1-30", retries=0 if order is None else 2, max_failures=1))
        lease = desk.worker.sync()["leases"][0]
        desk.worker.sync([{"attempt": lease["attempt"], "outcome": "failed"}])
        if order:
            desk.admin.post(f"jobs/{job}/{order}")
        assert desk.admin.get(f"jobs/{job}").json["ended_at"]
        desk.fetch(client, job)
        assert desk.admin.get(f"jobs/{job}/archive").body


@pytest.mark.sqlite_only
@either_client
def test_a_pack_whose_record_is_damaged_is_named_and_the_job_is_kept(desk, client):
    job = desk.job({"a": "a"}, {"b": "b"})
    with closing(sqlite3.connect(desk.lab.folder / "master/traygrid.db", timeout=30)) as database, database:
        database.execute("UPDATE packs SET products = replace(products, 'YQ==', 'Yg==') WHERE idx = 1")
    succeeded, said = client(desk.lab, job, "delete")
    assert not succeeded and "pack 1, which has to run again" in said
    assert desk.collected() == {"2/b": "b"}
    assert desk.admin.get(f"jobs/{job}").status == 200
