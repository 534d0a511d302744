import hashlib
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from api import Api, ScriptedWorker
from gate import Gate
from lab import wait_until
from stored import count_rows, stored_blobs

BULKY = ["--", "sh", "-c", "head -c 100000 /dev/urandom"]


def blob_files(folder):
    return {path.name for path in folder.glob("blobs/??/*")}


def job_ids(lab):
    return [job["id"] for job in lab.ask("jobs")]


def await_collection(lab):
    """Returns once an upload that is made now, and that no job names, has been removed."""
    name = Api.as_role(lab, "admin").post("files", os.urandom(10)).json["parts"][0]["sha256"]
    wait_until(lambda: name not in stored_blobs(lab), "an unused upload to go")


def start_grid(lab, *options):
    master = lab.start_master(*options)
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    return master


def run_master(lab, *words, status=0):
    return lab.run(*words, program="traygrid-master", status=status)


def test_only_jobs_that_their_owner_fetched_after_the_end_expire(lab):
    start_grid(lab, "--keep", "1s")
    gate = Gate(lab)
    early = lab.submit(*gate.command)
    lab.run("fetch", early, "--out", "early")
    gate.open()
    others = (
        Api.as_role(lab, "user").post("jobs", {"app": "command", "params": {"argv": ["true"]}}).json["id"]
    )
    lab.run("wait", others, "--out", "others")
    unfetched = lab.submit(*BULKY)
    lab.run("wait", unfetched)
    kept = set(stored_blobs(lab))

    fetched = lab.submit(*BULKY)
    lab.run("wait", fetched, "--out", "fetched")
    wait_until(lambda: fetched not in job_ids(lab), "the fetched job to expire")
    wait_until(lambda: set(stored_blobs(lab)) == kept, "its blob to go")
    assert job_ids(lab) == [unfetched, others, early]
    newest = lab.ask("audit")[0]
    assert (newest["actor"], newest["action"], newest["subject"]) == ("(master)", "delete", f"job {fetched}")


def test_a_retried_job_must_be_fetched_anew_before_it_expires(grid):
    job = grid.submit("--retries", 0, "--", "false")
    grid.run("wait", job, "--out", "r", status=1)
    assert count_rows(grid, "fetches") == 1
    grid.run("retry", job)
    assert count_rows(grid, "fetches") == 0


def test_deleting_a_job_stops_it_and_spares_what_another_names(grid):
    gate = Gate(grid)
    (grid.folder / "shared").write_text("for both")
    (grid.folder / "own").write_text("for one")
    doomed = grid.submit("--array", "1-2", "--input", "shared", "--input", "own", *gate.command)
    gate.await_runs(2)
    other = grid.submit("--input", "shared", "--cpus", 64, "--", "true")
    assert grid.ask("delete", doomed)["state"] == "cancelled"
    assert job_ids(grid) == [other]
    grid.run("show", doomed, status=2)
    wait_until(lambda: len(stored_blobs(grid)) == 1, "the job's own input to go")
    assert grid.ask("storage")["used_bytes"] == len("for both")


def test_a_large_job_leaves_no_rows_behind(lab):
    lab.start_master()
    worker = ScriptedWorker(lab, "w", cpus=2500)
    (lab.folder / "rows.csv").write_text("n\n" + "1\n" * 2500)
    job = lab.submit("--table", "rows.csv", "--", "true")
    worker.sync([{"attempt": lease["attempt"], "outcome": "done"} for lease in worker.sync()["leases"]])
    assert count_rows(lab, "packs") == 2500
    lab.run("delete", job)
    wait_until(lambda: count_rows(lab, "jobs") == 0, "the job's row to go")
    assert [count_rows(lab, table) for table in ("packs", "attempts", "pack_data")] == [0, 0, 0]


def test_a_blob_that_was_said_to_be_there_outlives_its_job(lab):
    lab.start_master()
    api = Api.as_role(lab, "user")
    file = api.post("files", b"input").json
    job = {"app": "command", "params": {"argv": ["true"]}, "inputs": [file]}
    first = api.post("jobs", job).json["id"]
    assert api.post("missing-blobs", {"blobs": [file["parts"][0]["sha256"]]}).json["blobs"] == []
    api.call("DELETE", f"jobs/{first}")
    wait_until(lambda: count_rows(lab, "jobs") == 0, "the first job to go")
    assert api.post("jobs", job).status == 201
    assert api.get(f"blobs/{file['parts'][0]['sha256']}").body == b"input"


def test_a_deleted_jobs_results_go_while_their_worker_holds_a_long_pack(grid):
    gate = Gate(grid)
    grid.submit(*gate.command)
    gate.await_runs(1)
    job = grid.submit("--array", "1-3", *BULKY)
    grid.run("wait", job)
    grid.run("delete", job)
    wait_until(lambda: not stored_blobs(grid), "the deleted job's blobs to go", 20)


def test_an_upload_that_no_result_names_goes_while_its_worker_holds_a_long_pack(lab):
    lab.start_master("--upload-grace", "1s", "--lease-timeout", "60s")
    worker = ScriptedWorker(lab, "w")
    lab.submit("--", "true")
    worker.sync()
    worker.upload(b"of a pack that was stopped")
    wait_until(lambda: not stored_blobs(lab), "the upload to go", 20)


def test_a_job_is_not_retried_after_its_failed_prerequisite_was_deleted(grid):
    first = grid.submit("--retries", 0, "--", "false")
    second = grid.submit("--after", first, "--", "true")
    grid.run("wait", second, status=1)
    grid.run("delete", first)
    wait_until(lambda: count_rows(grid, "jobs") == 1, "the prerequisite's row to go")
    assert "did not succeed" in grid.run("retry", second, status=3).stderr


def test_a_job_is_retried_after_its_finished_prerequisite_was_deleted(grid):
    first = grid.submit("--", "true")
    second = grid.submit("--after", first, "--retries", 0, "--", "test", "-e", grid.folder / "ready")
    grid.run("wait", second, status=1)
    grid.run("delete", first)
    wait_until(lambda: count_rows(grid, "jobs") == 1, "the prerequisite's row to go")
    (grid.folder / "ready").touch()
    grid.run("retry", second)
    grid.run("wait", second)


def test_a_page_of_packs_is_cut_short_by_their_lists_of_files(lab):
    lab.start_master()
    worker = ScriptedWorker(lab, "w", cpus=3)
    job = lab.submit("--array", "1-3", "--", "true")
    products = {"files": [{"name": f"empty-{number}"} for number in range(20_000)]}
    leases = worker.sync()["leases"]
    worker.sync([{"attempt": lease["attempt"], "outcome": "done", "products": products} for lease in leases])
    page = Api.as_role(lab, "admin").get(f"jobs/{job}/packs?details=true&after=1:1").json
    assert ([len(pack["products"]["files"]) for pack in page["items"]], page["next"]) == ([20_000], "1:2")


def test_a_workers_upload_waits_for_its_result_beyond_the_grace(lab):
    lab.start_master("--upload-grace", "1s", "--lease-timeout", "4s")
    worker = ScriptedWorker(lab, "w")
    job = lab.submit("--", "true")
    [lease] = worker.sync()["leases"]
    worker.sync(uploading=[lease["attempt"]])
    part = worker.api.call("PUT", f"blobs/{hashlib.sha256(b'late').hexdigest()}", b"late").json
    await_collection(lab)
    worker.sync([{"attempt": lease["attempt"], "outcome": "done", "products": {"stdout_parts": [part]}}])
    assert lab.run("logs", job, 1).stdout == "late"


def test_a_file_that_a_crash_left_without_a_row_is_removed(lab):
    orphan = lab.folder / "master/blobs/00" / ("0" * 64)
    orphan.parent.mkdir(parents=True)
    orphan.touch()
    lab.start_master()
    wait_until(lambda: not orphan.exists(), "the orphan to go")


def test_a_quota_refuses_uploads_until_a_job_is_deleted(lab):
    lab.start_master("--quota", "100K")
    for name in "ab":
        (lab.folder / name).write_bytes(os.urandom(60_000))
    jobs = [lab.submit("--input", "a", "--", "true") for _ in range(2)]
    assert "quota" in lab.run("submit", "--input", "b", "--", "true", status=3).stderr
    admin = Api.as_role(lab, "admin")
    assert admin.post("files", bytes(60_000)).status == 403
    assert admin.post("files", iter([bytes(60_000)])).status == 403
    assert Api.as_role(lab, "user").post("files", bytes(60_000)).status == 201

    for job in jobs:
        lab.run("delete", job)
    wait_until(lambda: lab.ask("storage")["used_bytes"] == 0, "the room to come back")
    lab.submit("--input", "b", "--", "true")


def test_results_are_taken_beyond_the_quota_but_new_jobs_are_not(lab):
    start_grid(lab, "--quota", "10K")
    lab.run("run", "--out", "r", *BULKY)
    assert (lab.folder / "r/1/stdout").stat().st_size == 100_000
    assert "quota" in lab.run("submit", "--", "true", status=3).stderr


def test_small_results_count_against_the_quota_until_their_job_is_deleted(lab):
    start_grid(lab, "--quota", "50K")
    job = lab.submit("--array", "1-20", "--retries", 1, "--", "sh", "-c", "printf %3000s; test {index} != 7")
    lab.run("wait", job, status=1)
    assert not stored_blobs(lab)
    assert 60_000 < lab.ask("storage")["used_bytes"] < 82_000
    assert "quota" in lab.run("submit", "--", "true", status=3).stderr
    lab.run("delete", job)
    wait_until(lambda: lab.ask("storage")["used_bytes"] == 0, "the room to come back")


def start_master_on_small_disk(lab):
    """Its data folder is a tmpfs in a mount namespace of its own, which the lab reaches through /proc."""
    disk = lab.folder / "disk"
    disk.mkdir()
    mounted = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=16m none "$0" && exec "$@"', disk]
    if subprocess.run([*mounted, "true"]).returncode != 0:
        pytest.skip("this system forbids mounting a tmpfs in a user namespace")
    master = lab.start(
        "master", "traygrid-master", "--data", disk, "--listen", f"127.0.0.1:{lab.port}", under=mounted
    )
    wait_until(lambda: "is serving" in lab.log("master"), "the master")
    (lab.folder / "master").symlink_to(Path(f"/proc/{master.pid}/root{disk}"))
    lab.env["TRAYGRID_INVITE"] = str(lab.invite_file("admin"))


@pytest.mark.disk
def test_results_wait_out_a_full_disk(lab):
    start_master_on_small_disk(lab)
    lab.start_worker("w1", "--cpus", 2, "--backends", "serial")
    (lab.folder / "big").write_bytes(bytes(20 << 20))
    assert "has room for" in lab.run("submit", "--input", "big", "--", "true", status=3).stderr

    gate = Gate(lab)
    dashes, shell, flag, script, *files = gate.command
    job = lab.submit(
        "--array", "1-2", dashes, shell, flag, script + "; seq $(({index} * {index} * 500))", *files
    )
    gate.await_runs(2)
    filler = lab.folder / "master/filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(16 << 20))
    gate.open()
    wait_until(lambda: "cannot upload a result yet" in lab.log("w1"), "the worker to be turned away")
    api = Api.as_role(lab, "admin")
    assert (
        api.post("jobs", {"app": "command", "params": {"argv": ["echo", *["x" * 100_000] * 5]}}).status == 503
    )

    filler.unlink()
    lab.run("wait", job, "--out", "r")
    assert (lab.folder / "r/2/stdout").read_text().endswith("\n2000\n")
    assert (sorted(gate.runs()), job_ids(lab)) == ([1, 2], [job])


@pytest.mark.sqlite_only
def test_a_live_backup_restores_and_its_grid_works_on(lab):
    master = start_grid(lab)
    finished = lab.submit(*BULKY)
    lab.run("wait", finished, "--out", "before")
    gate = Gate(lab)
    unfinished = lab.submit("--array", "1-4", *gate.command)
    gate.await_runs(2)
    run_master(lab, "backup", "safe", "--data", "master")
    lost = lab.submit("--", "true")
    master.kill()
    master.wait()

    (lab.folder / "master").rename(lab.folder / "burnt")
    run_master(lab, "restore", "safe", "--data", "master")
    lab.start_master()
    gate.open()
    lab.run("wait", unfinished)
    lab.run("fetch", finished, "--out", "after")
    assert (lab.folder / "after/1/stdout").read_bytes() == (lab.folder / "before/1/stdout").read_bytes()
    assert job_ids(lab) == [unfinished, finished]
    assert lab.submit("--cpus", 8, "--", "true") > lost + 1000
    assert ScriptedWorker(lab, "big", cpus=8).sync()["leases"][0]["attempt"] > 10**9


@pytest.mark.sqlite_only
def test_a_repeated_backup_follows_the_grid_and_names_damage(lab):
    lab.start_master()
    for name in "ab":
        (lab.folder / name).write_text(name)
    first = lab.submit("--input", "a", "--", "true")
    run_master(lab, "backup", "safe", "--data", "master")
    lab.run("delete", first)
    wait_until(lambda: not stored_blobs(lab), "the first input to go")
    lab.submit("--input", "b", "--", "true")
    run_master(lab, "backup", "safe", "--data", "master")
    assert blob_files(lab.folder / "safe") == set(stored_blobs(lab))

    [blob] = stored_blobs(lab).values()
    blob.write_bytes(b"x")
    assert blob.name in run_master(lab, "backup", "other", "--data", "master", status=1).stderr


@pytest.mark.sqlite_only
def test_a_database_from_a_newer_version_is_not_backed_up(lab):
    (lab.folder / "master").mkdir()
    with closing(sqlite3.connect(lab.folder / "master/traygrid.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer Traygrid" in run_master(lab, "backup", "safe", "--data", "master", status=2).stderr


@pytest.mark.sqlite_only
def test_backup_and_restore_overwrite_nothing(lab):
    lab.start_master()
    run_master(lab, "backup", "safe", "--data", "master")
    assert "other than a backup" in run_master(lab, "backup", "master", "--data", "master", status=2).stderr
    assert "holds a grid" in run_master(lab, "restore", "safe", "--data", "master", status=2).stderr
    assert "is a backup" in run_master(lab, "--data", "safe", "--listen", "127.0.0.1:0", status=2).stderr
