"""A name is one person, an owner's whereabouts are private, and text stays text."""

import json
import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest
import traygrid
from api import Api, ScriptedWorker, command
from lab import BIN
from postgres import program
from test_upgrade import unpack

BACKWARDS = "\N{RIGHT-TO-LEFT OVERRIDE}"
UNSEEN = "\N{ZERO WIDTH SPACE}"


def person(lab, name, *options):
    return Api(lab, lab.ask("invite", "--name", name, *options)["token"])


def jobs_of(api):
    return [job["id"] for job in api.get("jobs").json["items"]]


def test_a_new_holder_of_a_name_gets_nothing_of_the_last_one(lab):
    lab.start_master()
    old = person(lab, "alex")
    file = old.post("files", os.urandom(20_000)).json
    blob = f"blobs/{file['parts'][0]['sha256']}"
    job = old.submit(command(inputs=[file | {"name": "secret"}]))
    assert jobs_of(person(lab, "alex")) == [job]
    lab.run("revoke", "alex")
    assert jobs_of(person(lab, "alex", "--returning")) == [job]
    lab.run("revoke", "alex")
    lab.run("invite", "--role", "worker", "--name", "alex")

    new = person(lab, "alex")
    assert (jobs_of(new), new.get(f"jobs/{job}").status, new.get(blob).status) == ([], 404, 404)
    assert new.get("storage").json["used_bytes"] == 0
    assert not any(new.get("overview").json["jobs"].values())
    lab.start_worker("w", "--cpus", 1, "--backends", "serial")
    lab.run("wait", job)
    assert lab.ask("show", job)["owner"] == "alex (former)"
    assert person(lab, "alex (former)", "--returning").get(blob).status == 200

    new.submit(command())
    lab.run("revoke", "alex")
    assert "'alex (former 2)'" in lab.run("invite", "--name", "alex").stderr


def test_names_are_tidied_and_look_alikes_refused(lab):
    lab.start_master()
    carols = [person(lab, name) for name in ("carol", "carol ", "\N{NO-BREAK SPACE}carol\t")]
    assert person(lab, "zoe\N{COMBINING DIAERESIS}  b").get("grid").json["name"] == "zoë b"
    wide, cyrillic = "\N{FULLWIDTH LATIN SMALL LETTER C}arol", "c\N{CYRILLIC SMALL LETTER A}rol"
    for name in (
        "Carol",
        f"carol{UNSEEN}",
        f"da{UNSEEN}ve",
        f"{BACKWARDS}lorac",
        wide,
        cyrillic,
        " ",
        "(Master)",
    ):
        lab.run("invite", "--name", name, status=2)
    for name in ("Ирина", "田中 太郎"):
        lab.run("invite", "--name", name)
    lab.run("revoke", "carol")
    assert [carol.get("jobs").status for carol in carols] == [401] * 3


@pytest.mark.disk
@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_the_names_of_a_released_grid_are_tidied_and_stay_apart(lab, engine, request):
    unpack(lab, engine, request)
    names = ["carol ", "dave", f"dave{UNSEEN}"]
    tables = ("jobs", "job_tallies", "blob_owners", "promises", "usage")
    script = "".join(f"UPDATE {table} SET owner = 'carol ';" for table in tables)
    script += "".join(
        f"INSERT INTO tokens (sha256, role, name) VALUES ('{name}', 'user', '{name}');"
        for name in [*names, "x"]
    )
    script += "DELETE FROM tokens WHERE name = 'x';"
    if lab.database:
        load = [program("psql"), "--quiet", "--set=ON_ERROR_STOP=1", "--file", lab.folder / "dump.sql"]
        load += ["--command", f"SET search_path = public; {script}", lab.database]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
    else:
        with closing(sqlite3.connect(lab.folder / "master/traygrid.db")) as database:
            database.executescript(script)
    lab.start_master()
    numbers = {token["name"]: token["id"] for token in lab.ask("tokens")}
    assert set(numbers) == {"admin", "worker", "carol", "dave", "dave (2)"}
    assert numbers["worker"] == numbers["dave (2)"] + 2, "a revoked token's number was given out again"
    assert jobs_of(person(lab, "carol")) == [job["id"] for job in lab.ask("jobs")]


def test_only_admins_learn_why_an_owner_has_a_desktop(lab):
    lab.start_master()
    ada, admin = person(lab, "ada"), Api.as_role(lab, "admin")
    laptop = ScriptedWorker(lab, "laptop")
    withheld = {"reason": "somebody is at the desktop"}
    sync = {"protocol": 2, "session": "s", "sequence": 1, "withheld": withheld, "results": [{"attempt": 99}]}
    assert laptop.api.post("worker/sync", sync).status == 200
    job = ada.submit(command())
    for route in ("workers", f"jobs/{job}/why"):
        assert b"laptop" in ada.get(route).body
        assert [b"somebody" in api.get(route).body for api in (ada, admin)] == [False, True]


def in_terminal(lab, *words):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([BIN / "traygrid", *map(str, words)], stdout=theirs, stderr=theirs, env=lab.env):
        os.close(theirs)
        with suppress(OSError):  # The terminal has hung up.
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_no_control_and_no_stray_byte_reaches_a_terminal(grid, capsys):
    script = r"printf 'a\233b\302\233c\342\200\256d' | tee /dev/stderr; exit 1"
    job = grid.submit("--retries", 0, "--", "sh", "-c", script)
    grid.run("wait", job, status=1)
    assert "a\\x9bb\\u009bc\\u202ed" in in_terminal(grid, "logs", job, 1)
    grid.run("submit", "--name", f"gpj.{BACKWARDS}exe", "--", "true", status=2)

    ScriptedWorker(grid, "odd", sandbox=f"a\x9b{BACKWARDS}")
    for words in (["workers"], ["workers", "--json"], ["wait", job], ["packs", job], ["show", job, "--json"]):
        assert not {"\x9b", BACKWARDS} & set(in_terminal(grid, *words)), words
    assert json.loads(in_terminal(grid, "workers", "--json"))[1]["sandbox"] == f"a\x9b{BACKWARDS}"

    with pytest.raises(traygrid.JobFailed) as failure:
        traygrid.connect(grid.invite_file("admin")).job(job).wait()
    assert "c\\u202ed" in str(failure.value)
    assert not {"\x9b", BACKWARDS} & set(str(failure.value) + capsys.readouterr().err)
