"""Admins list, change and remove people."""

import os

import pytest
import traygrid
from api import Api, ScriptedWorker, command
from lab import wait_until
from playwright.sync_api import expect
from test_names import jobs_of, person

KEY = {"Traygrid-Page-Key": "k" * 40}


def users_of(lab):
    return {user["name"]: user for user in lab.ask("users")}


def allotment_of(lab, name):
    user = users_of(lab)[name]
    return [user[member] for member in ("group", "weight", "max_cores", "max_gpus")]


def used_bytes(api):
    return api.get("storage").json["used_bytes"]


def test_only_what_is_named_changes_and_it_outlasts_a_restart(lab):
    master = lab.start_master()
    name = "zoë/b & c"
    zoe = person(lab, name)
    lab.run("user", "set", name, "--group", " cryo ", "--weight", 2.5, "--max-cores", 2, "--max-gpus", 0)
    lab.run("user", "set", name, "--max-gpus", "None")
    assert lab.ask("audit")[0]["detail"] == "max GPUs from 0 to none"

    for wrong in (
        *[("--weight", weight) for weight in ("0", "-1", "1001", "nan", "inf", "1,000", "much")],
        *[("--max-cores", cap) for cap in ("-1", "1.5", "all", "1000001")],
        ("--role", "worker"),
        (),
    ):
        lab.run("user", "set", name, *wrong, status=2)
    assert "write 'cryo'" in lab.run("user", "set", "admin", "--group", "Cryo", status=2).stderr
    assert "do you mean 'admin'" in lab.run("user", "set", "Admin", "--weight", 2, status=None).stderr
    assert zoe.post("users/admin", {"weight": 0.01}).status == 403
    assert zoe.post("users/admin/remove").status == 403
    assert [user["name"] for user in zoe.get("users").json["items"]] == [name]

    master.terminate()
    master.wait()
    lab.start_master()
    assert allotment_of(lab, name) == ["cryo", 2.5, 2, None]
    zoe.submit(command(array="1-9"))
    worker = ScriptedWorker(lab, "w", cpus=4)
    assert len(worker.sync()["leases"]) == 2
    assert users_of(lab)[name]["cores"] == 2
    lab.run("user", "set", name, "--max-cores", "none", "--group", "none")
    worker.sync()
    assert (users_of(lab)[name]["cores"], users_of(lab)[name]["share_cores"]) == (4, 4)
    assert allotment_of(lab, name) == ["", 2.5, None, None]


def test_removal_ends_every_way_in_keeps_results_and_leaves_nothing_to_a_namesake(grid):
    alex = person(grid, "alex")
    counted = person(grid, "alex", "--uses", 2)
    login = Api(grid, counted.post("logins").json["token"])
    session = KEY | {"Cookie": alex.post("session", headers=KEY).headers["Set-Cookie"].split(";")[0]}
    grid.run("user", "set", "alex", "--weight", 5, "--group", "cryo")
    done = alex.run(command("echo", "kept"))
    half = alex.submit(command("sh", "-c", "echo {index}; test {index} = 1 || sleep 600", array="1-2"))
    later = alex.submit(command(after=[half]))
    wait_until(lambda: grid.ask("show", half)["packs"]["done"], "the first pack")
    assert Api(grid).get("jobs", headers=session).status == 200

    removal = grid.ask("user", "remove", "alex")
    assert (removal["cancelled_jobs"], removal["kept_jobs"], removal["new_owner"]) == (2, 3, "alex (former)")
    assert [api.get("grid").status for api in (alex, counted, login)] == [401] * 3
    assert Api(grid).get("jobs", headers=session).status == 401
    assert [grid.ask("show", job)["state"] for job in (done, half, later)] == [
        "done",
        "cancelled",
        "cancelled",
    ]
    assert (grid.run("logs", done, 1).stdout, grid.run("logs", half, 1).stdout) == ("kept\n", "1\n")
    wait_until(lambda: grid.ask("workers")[0]["running"] == 0, "the worker to stop the pack")

    assert jobs_of(person(grid, "alex", "--returning")) == []
    assert allotment_of(grid, "alex") == ["", 1, None, None]
    assert [row["name"] for row in grid.ask("usage", "--by", "user")] == ["alex (former)"]
    assert grid.ask("user", "remove", "alex (former)", "--delete-jobs")["deleted_jobs"] == 3
    assert (grid.ask("jobs"), list(users_of(grid))) == ([], ["admin", "alex"])


def test_jobs_that_are_handed_over_go_on_with_their_files_and_their_room(lab):
    lab.start_master()
    alex, ada = person(lab, "alex"), person(lab, "ada")
    common = os.urandom(20_000)
    jobs = []
    for api, own in ((alex, os.urandom(30_000)), (ada, b"small")):
        files = [api.post("files", data).json | {"name": name} for name, data in (("a", common), ("b", own))]
        reply = api.post("jobs", command("wc", "-c", "b", inputs=files), headers={"Idempotency-Key": "same"})
        jobs.append(reply.json["id"])
    both = used_bytes(alex) + used_bytes(ada) - len(common)

    for wrong in ("nobody", "alex"):
        assert lab.run("user", "remove", "alex", "--give-to", wrong, status=None).returncode != 0
    assert jobs_of(alex) == jobs[:1]
    lab.run("user", "remove", "alex", "--give-to", "ada")
    assert (jobs_of(ada), used_bytes(ada)) == (jobs[::-1], both)
    assert ada.get("overview").json["jobs"]["waiting"] == 2

    lab.start_worker("w", "--cpus", 1, "--backends", "serial")
    lab.run("wait", *jobs)
    assert ada.get(f"jobs/{jobs[0]}/packs/1/stdout").body == b"30000 b\n"
    lab.run("delete", *jobs)
    wait_until(lambda: used_bytes(ada) == 0, "the room to be refunded")


def test_the_last_admin_stays_and_a_role_changes_at_once(lab):
    lab.start_master()
    ada = person(lab, "ada")
    person(lab, "guest", "--role", "admin", "--expires", "1d")
    for words in (("remove", "admin"), ("set", "admin", "--role", "user")):
        assert "last admin" in lab.run("user", *words, status=None).stderr
    lab.run("user", "set", "ada", "--role", "admin")
    assert ada.post("users/admin/remove").status == 200
    assert ada.post("users/ada/remove").status == 409


def test_a_revoked_name_passes_on_no_allotment_unless_its_holder_returns(lab):
    lab.start_master()
    person(lab, "alex")
    lab.run("user", "set", "alex", "--weight", 9)
    for options, weight in ((["--returning"], 9), ([], 1)):
        lab.run("revoke", "alex")
        person(lab, "alex", *options)
        assert users_of(lab)["alex"]["weight"] == weight


def test_invites_show_their_last_use_also_after_a_restart(lab):
    master = lab.start_master()
    used, _ = person(lab, "ada"), person(lab, "ada")
    used.get("grid")
    master.terminate()
    master.wait()
    lab.start_master()
    first, second = [token["last_used_at"] for token in lab.ask("tokens") if token["name"] == "ada"]
    assert first
    assert (second, users_of(lab)["ada"]["last_used_at"]) == (None, first)


def test_python_changes_and_removes_people(lab):
    lab.start_master()
    with traygrid.connect(lab.invite_file("admin")) as grid:
        job = person(lab, "alex").submit(command())
        alex = grid.user_named("alex").set(group="cryo", weight=2, max_cores=8, max_gpus=1).set(max_gpus=None)
        assert (alex.group, alex.weight, alex.max_cores, alex.max_gpus) == ("cryo", 2, 8, None)
        assert alex.last_used_at.tzinfo
        for weight in (0, float("nan")):
            with pytest.raises(traygrid.BadInput, match="weight"):
                alex.set(weight=weight)
        with pytest.raises(traygrid.NotFound, match="Do you mean 'alex'"):
            grid.user_named("alx")
        assert alex.remove(give_to="admin").new_owner == "admin"
    assert lab.ask("show", job)["owner"] == "admin"


def test_the_page_changes_and_removes_people(lab, visitor):
    lab.start_master()
    name = "<b>alex</b>"
    job = person(lab, name).submit(command())
    lab.run("user", "set", name, "--max-gpus", 2)
    visitor.log_in()
    visitor.open("admin/people")
    visitor.row(name).get_by_role("button", name="Change").click()
    lab.run("user", "set", name, "--weight", 3)
    visitor.field("Group").fill("cryo")
    visitor.field("Most GPUs at once").fill("")
    visitor.button("Save").click()
    expect(visitor.row(name)).to_contain_text("cryo")
    assert allotment_of(lab, name) == ["cryo", 3, None, None]

    visitor.row(name).get_by_role("button", name="Remove").click()
    visitor.page.get_by_role("combobox").select_option(label="Give them to admin; they go on")
    visitor.button("Remove the person").click()
    expect(visitor.row(name)).to_have_count(0)
    assert lab.ask("show", job)["owner"] == "admin"
