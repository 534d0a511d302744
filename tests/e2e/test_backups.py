"""Backups that destroy nothing, masters that refuse a lost database, and the check of both."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from api import Api, command
from lab import wait_until
from postgres import psql
from stored import stored_blobs

on_sqlite = pytest.mark.sqlite_only
on_disk = pytest.mark.disk


def run_master(lab, *words, status=0):
    """Returns all that it prints."""
    place = ["--data", "master", *(["--database", lab.database] if lab.database else [])]
    done = lab.run(*words, *place, program="traygrid-master", status=status)
    return done.stdout + done.stderr


def refusal_to_start(lab, *options):
    with pytest.raises(RuntimeError) as refusal:
        lab.start_master(*options)
    return str(refusal.value).splitlines()[-1]


def stop(master):
    master.terminate()
    master.wait()


def add_job(lab):
    """Returns a job that waits, and the name of its input's blob."""
    api = Api.as_role(lab, "admin")
    parts = api.post("files", os.urandom(20_000)).json["parts"]
    return api.submit(command(inputs=[{"name": "input", "parts": parts}])), parts[0]["sha256"]


def contents(folder):
    """SQLite's index of its log is left out, since every reader writes to that."""
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def flip(file, offset=100):
    content = bytearray(file.read_bytes())
    content[offset] ^= 1
    file.write_bytes(bytes(content))


def zero_table(file, table):
    with closing(sqlite3.connect(file)) as database:
        [page] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]).fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(bytes(4096))


def saved(lab, blob):
    return lab.folder / "safe/blobs" / blob[:2] / blob


class Grid:
    """A stopped master with one job, and its backup in safe/."""

    def __init__(self, lab):
        master = lab.start_master()
        self.job, self.blob = add_job(lab)
        stop(master)
        run_master(lab, "backup", "safe")
        self.data, self.safe = lab.folder / "master", lab.folder / "safe"
        self.database = self.data / "traygrid.db"


@pytest.fixture
def stopped(lab):
    return Grid(lab)


@on_sqlite
def test_a_new_grid_leaves_the_backup_of_a_lost_one_alone(lab, stopped):
    before = contents(stopped.safe)
    shutil.rmtree(stopped.data)
    lab.start_master()
    for _ in range(3):
        add_job(lab)
    assert "another grid" in run_master(lab, "backup", "safe", status=2)
    assert contents(stopped.safe) == before

    (stopped.safe / "backup.db").write_bytes(b"")
    assert "another grid" in run_master(lab, "backup", "safe", status=2)


@on_sqlite
@on_disk
@pytest.mark.parametrize("way_back", ["copy", "restore"])
def test_a_grid_that_went_back_in_time_does_not_replace_its_newer_backup(lab, stopped, way_back):
    shutil.copytree(stopped.data, lab.folder / "copy", ignore=shutil.ignore_patterns("planner"))
    run_master(lab, "backup", "older")
    master = lab.start_master()
    add_job(lab)
    run_master(lab, "backup", "safe")
    stop(master)
    before = contents(stopped.safe)

    shutil.rmtree(stopped.data)
    (lab.folder / "copy").rename(stopped.data) if way_back == "copy" else run_master(lab, "restore", "older")
    lab.start_master()
    for _ in range(3):
        add_job(lab)
    assert "older copy" in run_master(lab, "backup", "safe", status=2)
    assert contents(stopped.safe) == before
    run_master(lab, "backup", "older")


@on_sqlite
def test_a_damaged_database_is_named_and_not_backed_up_but_can_be_restored(lab, stopped):
    before = contents(stopped.safe)
    zero_table(stopped.database, "job_blobs")
    assert "is damaged" in run_master(lab, "backup", "safe", status=2)
    assert contents(stopped.safe) == before
    assert "traygrid.db is damaged" in run_master(lab, "check", status=1)
    run_master(lab, "restore", "safe")
    run_master(lab, "check")


@on_sqlite
def test_a_damaged_record_is_named_and_does_not_replace_a_sound_backup(lab, stopped):
    before = contents(stopped.safe)
    with closing(sqlite3.connect(stopped.database)) as database, database:
        database.execute("UPDATE briefs SET brief = replace(brief, 'true', 'tree')")
    for words in (["check"], ["backup", "safe"], ["backup", "first"], ["check", "first"]):
        assert f"job {stopped.job} " in run_master(lab, *words, status=1)
    assert contents(stopped.safe) == before


def test_a_backup_and_its_grid_mend_each_other(lab, stopped):
    lab.start_master()
    sound = saved(lab, stopped.blob).read_bytes()
    flip(saved(lab, stopped.blob))
    assert f"job {stopped.job}" in run_master(lab, "check", "safe", status=1)
    assert "copied again" in run_master(lab, "backup", "safe")
    assert saved(lab, stopped.blob).read_bytes() == sound

    for mending in (["backup", "safe"], ["check", "--mend-from", "safe"]):
        for harm in (flip, lambda file: file.unlink()):
            harm(stored_blobs(lab)[stopped.blob])
            said = run_master(lab, "check", status=1)
            assert stopped.blob in said and f"job {stopped.job}" in said
            assert "mended" in run_master(lab, *mending)
            assert stored_blobs(lab)[stopped.blob].read_bytes() == sound
    assert "is sound" in run_master(lab, "check") and "is sound" in run_master(lab, "check", "safe")


def test_a_check_changes_nothing(lab, stopped):
    flip(stored_blobs(lab)[stopped.blob])
    before = contents(stopped.data), contents(stopped.safe)
    run_master(lab, "check", status=1)
    run_master(lab, "check", "safe")
    assert (contents(stopped.data), contents(stopped.safe)) == before
    assert "neither" in lab.run("check", "tmp", program="traygrid-master", status=2).stderr


@on_sqlite
@pytest.mark.parametrize("offset", [80, 400, None])
def test_a_damaged_or_lost_authority_stops_the_master_and_comes_back_from_the_backup(lab, stopped, offset):
    key = stopped.data / "ca.key"
    sound = key.read_bytes()
    for mending in (["backup", "safe"], ["check", "--mend-from", "safe"]):
        key.unlink() if offset is None else flip(key, offset)
        assert "--mend-from" in refusal_to_start(lab)
        assert "ca.key" in run_master(lab, "check", status=1)
        run_master(lab, *mending)
        assert key.read_bytes() == (stopped.safe / "ca.key").read_bytes() == sound


@on_sqlite
def test_a_backup_keeps_an_authority_that_the_grid_has_replaced(lab, stopped):
    earlier = (stopped.data / "ca.key").read_bytes()
    for name in ("ca.key", "ca.pem"):
        (stopped.data / name).unlink()
    lab.start_master()
    assert "authority is a new one" in lab.log("master")
    run_master(lab, "backup", "safe")
    assert [file.read_bytes() for file in stopped.safe.glob("ca.key.*")] == [earlier]


def test_a_backup_takes_no_folder_of_other_things_nor_one_in_use(lab, stopped):
    (lab.folder / "theirs").mkdir()
    (lab.folder / "theirs/BACKUP.txt").write_text("Remember to make one.")
    assert "other than a backup" in run_master(lab, "backup", "theirs", status=2)
    assert contents(lab.folder / "theirs") == {"BACKUP.txt": b"Remember to make one."}
    with (stopped.safe / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another backup" in run_master(lab, "backup", "safe", status=3)


@on_sqlite
@on_disk
@pytest.mark.parametrize("ignoring", ["", "trap '' XFSZ;"], ids=["killed", "out of room"])
def test_a_backup_that_is_cut_short_leaves_the_last_one_whole(lab, stopped, ignoring):
    master = lab.start_master()
    lab.run("delete", stopped.job)
    (lab.folder / "large").write_bytes(os.urandom(3 << 20))
    lab.submit("--input", "large", "--", "true")
    wait_until(lambda: stopped.blob not in stored_blobs(lab), "the first input to go")
    stop(master)
    before = (stopped.safe / "backup.db").read_bytes()
    for blocks in (100, 4000):  # The first limit strikes in the database, and the second in the blob.
        limited = ["sh", "-c", f'{ignoring} ulimit -c 0; ulimit -f {blocks}; exec "$@"', "sh"]
        words = ["backup", "safe", "--data", "master"]
        assert lab.run(*words, program="traygrid-master", status=None, under=limited).returncode != 0
        assert (stopped.safe / "backup.db").read_bytes() == before
        run_master(lab, "check", "safe")
    run_master(lab, "backup", "safe")
    assert [file.name for file in stopped.safe.glob("blobs/*/*")] == list(stored_blobs(lab))


@on_sqlite
def test_a_restore_names_the_damage_in_a_backup(lab, stopped):
    shutil.rmtree(stopped.data)
    flip(saved(lab, stopped.blob))
    said = run_master(lab, "restore", "safe", status=1)
    assert stopped.blob in said and f"job {stopped.job}" in said

    shutil.rmtree(stopped.data)
    database = stopped.safe / "backup.db"
    flip(database, database.read_bytes().rindex(b"admin"))
    assert "backup.db is damaged" in run_master(lab, "check", "safe", status=1)
    zero_table(database, "jobs")
    assert "backup.db is damaged" in run_master(lab, "restore", "safe", status=2)
    assert not stopped.data.exists()


def put_another_grids(lab, database):
    other = lab.start("other", "traygrid-master", "--data", "other", "--listen", "127.0.0.1:0")
    wait_until(lambda: "is serving" in lab.log("other"), "another master")
    stop(other)
    shutil.copy(lab.folder / "other/traygrid.db", database)


def lose_all_but_blobs(_, database):
    for file in database.parent.glob("*.*"):
        file.unlink()


LOSSES = {
    "gone": lambda _, database: database.unlink(),
    "empty": lambda _, database: database.write_bytes(b""),
    "cut short": lambda _, database: os.truncate(database, database.stat().st_size - 4096),
    "garbled": lambda _, database: database.write_bytes(os.urandom(10_000)),
    "older": lambda lab, database: shutil.copy(lab.folder / "safe/backup.db", database),
    "another grid's": put_another_grids,
    "all but blobs": lose_all_but_blobs,
}


@on_sqlite
@on_disk
@pytest.mark.parametrize("loss", LOSSES)
def test_a_master_refuses_a_lost_database_and_restore_keeps_what_is_left(lab, stopped, loss):
    master = lab.start_master()
    _, newer_blob = add_job(lab)
    stop(master)
    LOSSES[loss](lab, stopped.database)
    before, backup = contents(stopped.data), contents(stopped.safe)
    assert "traygrid-master restore" in refusal_to_start(lab)
    run_master(lab, "check", status=1)
    run_master(lab, "backup", "safe", status=2)
    assert contents(stopped.safe) == backup
    assert contents(stopped.data) | {"housekeeping.lock": b""} == before | {"housekeeping.lock": b""}

    saved(lab, stopped.blob).unlink()
    run_master(lab, "restore", "safe")
    kept = contents(stopped.data / "replaced-1")
    assert kept.get("traygrid.db") == before.get("traygrid.db")
    assert f"blobs/{newer_blob[:2]}/{newer_blob}" in kept
    lab.start_master()
    assert [job["id"] for job in lab.ask("jobs")] == [stopped.job]
    run_master(lab, "backup", "safe")
    run_master(lab, "check", "safe")


@on_sqlite
def test_a_copy_of_the_database_from_earlier_in_the_same_run_is_refused(lab):
    master = lab.start_master()
    run_master(lab, "backup", "safe")
    stamp = (lab.folder / "master/grid.json").read_text()
    add_job(lab)
    wait_until(lambda: (lab.folder / "master/grid.json").read_text() != stamp, "the stamp to move on")
    master.kill()
    master.wait()
    (lab.folder / "master/traygrid.db-wal").unlink()
    shutil.copy(lab.folder / "safe/backup.db", lab.folder / "master/traygrid.db")
    assert "delete grid.json" in refusal_to_start(lab)
    (lab.folder / "master/grid.json").unlink()
    lab.start_master()


@on_sqlite
@on_disk
def test_a_restore_leaves_the_remains_of_another_grid_alone(lab, stopped):
    shutil.rmtree(stopped.data)
    stop(lab.start_master())
    stopped.database.unlink()
    before = contents(stopped.data)
    assert "another grid" in run_master(lab, "restore", "safe", status=2)
    assert contents(stopped.data) == before


@on_sqlite
@on_disk
@pytest.mark.parametrize("blocks", [0, 1, 2, 40, 300])
def test_a_first_start_that_was_killed_halfway_is_no_obstacle(lab, blocks):
    limited = ["sh", "-c", f'ulimit -c 0; ulimit -f {blocks}; exec "$@"', "sh"]
    first = ["--data", "master", "--listen", "127.0.0.1:0"]
    assert lab.run(*first, program="traygrid-master", status=None, under=limited).returncode != 0
    lab.start_master()


@on_disk
@pytest.mark.parametrize("blobs", [[], ["--blobs", "shared"]], ids=["own folder", "shared folder"])
def test_a_grid_whose_postgresql_database_was_emptied_is_restored_in_place(lab, postgres, blobs):
    lab.database = postgres.new_database()
    lab.master_options += blobs
    stopped = Grid(lab)
    lose_database(lab)
    before = contents(stopped.data)
    assert "traygrid-master restore" in refusal_to_start(lab)
    assert "holds no grid" in run_master(lab, "check", status=1)
    run_master(lab, "backup", "safe", status=2)
    assert contents(stopped.data) == before

    run_master(lab, "restore", "safe")
    lab.start_master()
    assert [job["id"] for job in lab.ask("jobs")] == [stopped.job]
    assert "1 blob checked" in run_master(lab, "check")
    run_master(lab, "backup", "safe")


def lose_database(lab):
    if lab.database:
        psql(lab.database, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    else:
        (lab.folder / "master/traygrid.db").unlink()


@pytest.mark.bucket
def test_a_grid_that_is_restored_in_place_takes_its_bucket_back(lab, stopped):
    lose_database(lab)
    assert "traygrid-master restore" in refusal_to_start(lab)
    run_master(lab, "restore", "safe")
    lab.start_master()
    wait_until(lambda: "have moved to the bucket" in lab.log("master"), "the move")
    flip(stored_blobs(lab)[stopped.blob])
    assert f"job {stopped.job}" in run_master(lab, "check", status=1)
    run_master(lab, "check", "--mend-from", "safe")
    assert stored_blobs(lab)[stopped.blob].read_bytes() == saved(lab, stopped.blob).read_bytes()


@on_disk
def test_a_result_that_was_computed_again_no_longer_counts_as_damage(grid):
    grid.run("run", "--out", "first", "--", "head", "-c", 20_000, "/dev/urandom")
    [blob] = stored_blobs(grid).values()
    flip(blob)
    assert Api.as_role(grid, "admin").get(f"blobs/{blob.name}?verify=true").status == 404
    grid.run("wait", 1, "--out", "second")
    assert (grid.folder / "second/1/stdout").read_bytes() != (grid.folder / "first/1/stdout").read_bytes()
    run_master(grid, "check")
    run_master(grid, "backup", "safe")
