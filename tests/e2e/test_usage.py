"""Accounting, through the command line, Python, the metrics and the page."""

import csv
import io

import pytest
import traygrid
from api import Api, ScriptedWorker, command
from gate import Gate
from lab import wait_until
from playwright.sync_api import expect

FORMULA = '=HYPERLINK("x"),<b>'


def totals(lab, by="user"):
    return {total.pop("name"): total for total in lab.ask("usage", "--by", by)}


def compute(api, worker, seconds, **members):
    """Runs a job of one pack, which the worker says has taken so long."""
    job = api.submit(command(**members))
    (lease,) = worker.sync()["leases"]
    worker.sync([{"attempt": lease["attempt"], "outcome": "done", "runtime": seconds}])
    return job


@pytest.fixture
def people(lab):
    """Ada and Bob of the group cryo, and Eve, have computed on a worker whose name is a formula."""
    lab.master = lab.start_master()
    worker = ScriptedWorker(lab, FORMULA, cpus=4)
    apis = {name: Api.as_role(lab, "user", name) for name in ("ada", "bob", "eve")}
    for name in ("ada", "bob"):
        lab.run("user", "set", name, "--group", "cryo")
    compute(apis["ada"], worker, 1800, needs={"cpus": 4})
    compute(apis["bob"], worker, 3600)
    compute(apis["eve"], worker, 36)
    return apis


def test_time_outlives_jobs_workers_a_crash_and_its_owners_name(lab, people):
    by_user, by_worker = totals(lab), totals(lab, "worker")
    seconds = [(name, round(total["core_seconds"]), total["packs"]) for name, total in by_user.items()]
    assert seconds == [("ada", 7200, 1), ("bob", 3600, 1), ("eve", 36, 1)]
    assert lab.run("usage", "--by", "group").stdout.splitlines()[1].split()[:4] == ["cryo", "3.00", "0", "2"]

    lab.run("delete", 1, 2, 3)
    lab.run("worker", "revoke", 1)
    lab.master.kill()
    lab.master.wait()
    lab.start_master()
    assert (totals(lab), totals(lab, "worker")) == (by_user, by_worker)

    lab.run("revoke", "ada")
    assert Api.as_role(lab, "user", "ada").get("usage").json["items"] == []
    assert totals(lab)["ada (former)"] == by_user["ada"]


def test_a_user_sees_only_their_own_time_and_their_groups(lab, people):
    def seen(name, by):
        return [(total["name"], total["packs"]) for total in people[name].get(f"usage?by={by}").json["items"]]

    assert seen("bob", "user") == [("bob", 1)]
    assert seen("bob", "group") == [("cryo", 2)]
    assert seen("eve", "group") == [("(no group)", 1)]
    assert people["bob"].get("usage?by=worker").status == 403
    own = people["eve"].get("/metrics").body.decode()
    assert 'traygrid_user_packs_total{user="eve"} 1' in own
    assert not any(word in own for word in ("ada", "cryo", "HYPERLINK"))
    everyones = Api.as_role(lab, "admin").get("/metrics").body.decode()
    assert 'traygrid_group_packs_total{group="cryo"} 2' in everyones
    assert 'traygrid_worker_packs_total{worker="=HYPERLINK(\\"x\\"),<b>"} 3' in everyones


def test_csv_keeps_names_as_text_and_bad_questions_are_explained(lab, people):
    (row,) = csv.DictReader(io.StringIO(lab.run("usage", "--by", "worker", "--csv").stdout))
    assert (row["name"], row["packs"]) == ("'" + FORMULA, "3")
    assert "is not a time" in lab.run("usage", "--since", "last week", status=2).stderr
    assert "either" in lab.run("usage", "--csv", "--json", status=2).stderr

    grid = traygrid.connect(lab.invite_file("admin"))
    assert [(total.name, total.packs) for total in grid.usage("group", "1d")] == [
        ("cryo", 2),
        ("(no group)", 1),
    ]
    with pytest.raises(traygrid.BadInput, match="user, group, worker"):
        grid.usage("job")


def test_a_running_pack_shows_and_is_lost_when_it_is_handed_back(grid):
    gate = Gate(grid)
    job = grid.submit("--cpus", 2, *gate.command)
    wait_until(lambda: totals(grid), "its time to show")
    grid.run("worker", "disable", "w1")
    wait_until(lambda: totals(grid, "worker")["w1"]["lost_core_seconds"], "the loss")
    (evicted,) = totals(grid).values()
    assert evicted["lost_core_seconds"] == evicted["core_seconds"] >= 2

    gate.open()
    grid.run("worker", "enable", "w1")
    grid.run("wait", job)
    (finished,) = totals(grid).values()
    assert (finished["packs"], finished["lost_core_seconds"]) == (1, evicted["lost_core_seconds"])
    assert finished["core_seconds"] > evicted["core_seconds"]


def test_the_page_has_a_chart_a_table_and_a_download(lab, people, visitor):
    visitor.log_in()
    visitor.open("usage")
    expect(visitor.card("Core time").locator("figcaption span")).to_have_text(["ada", "bob", "eve"])
    expect(visitor.row("ada")).to_contain_text("2.00")
    visitor.field("Whose usage").select_option("worker")
    expect(visitor.row(FORMULA)).to_contain_text("3.01")
    saved = visitor.download(visitor.button("Download CSV")).read_text()
    assert saved == lab.run("usage", "--by", "worker", "--csv").stdout
