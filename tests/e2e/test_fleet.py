"""What an admin sees of the workers, and steering them by tag. No test here sends a wake-up packet."""

import pytest
import traygrid
from api import Api, ScriptedWorker, command
from lab import wait_until
from owner import Desk
from playwright.sync_api import expect


def listed(lab, name):
    return next(worker for worker in lab.ask("workers") if worker["name"] == name)


def problems(lab):
    troubled = lab.ask("workers", "--problems")
    return {worker["name"]: [problem["kind"] for problem in worker["problems"]] for worker in troubled}


def scripted(lab, name, **options):
    return ScriptedWorker(lab, name, version=traygrid.__version__, **options)


def send_vitals(worker, **vitals):
    reply = worker.api.post("worker/vitals", vitals)
    assert reply.status == 200, reply.body
    return reply.json


def in_network(worker, wakes=True):
    place = {
        "address": f"192.0.2.{worker.id}",
        "network": "192.0.2.0/24",
        "mac": f"02:00:00:00:00:{worker.id:02}",
    }
    return send_vitals(worker, networks=[place], wake={"hours": "1" * 336} if wakes else None)["wake"]


def test_a_dead_worker_is_told_from_a_stopped_one_and_both_outlast_a_restart(lab):
    master = lab.start_master("--lease-timeout", "1s")
    dead, stopped = (lab.start_worker(name, "--backends", "serial") for name in ("dead", "stopped"))
    load = wait_until(lambda: listed(lab, "dead")["load"], "the load")
    assert 0 <= load["cpu"] <= 1
    assert 0 < load["free_memory_bytes"] < load["memory_bytes"]
    wait_until(lambda: "working for" in lab.run("worker", "log", "dead").stdout, "the log")

    ada = Api.as_role(lab, "user")
    seen_by_ada = ada.get("workers/1").json
    assert (seen_by_ada["address"], seen_by_ada["own_addresses"], seen_by_ada["load"]) == (None, [], None)
    assert ada.get("workers/1/log").status == 403

    dead.kill()
    stopped.terminate()
    wait_until(
        lambda: [each["absence"] for each in lab.ask("workers")] == ["silent", "stopped"], "both to go"
    )
    stopped.wait()
    before = [(each["absence"], each["last_seen"], each["address"]) for each in lab.ask("workers")]
    master.terminate()
    master.wait()
    lab.start_master()
    assert [(each["absence"], each["last_seen"], each["address"]) for each in lab.ask("workers")] == before
    assert before[0][2] == "127.0.0.1"
    assert problems(lab) == {"dead": ["silent"]}
    assert "went silent" in lab.run("workers", "--problems").stdout
    assert "working for" in lab.run("worker", "log", "dead").stdout
    lab.run("worker", "disable", "dead")
    assert problems(lab) == {}


def test_a_desktop_says_that_it_sleeps_and_its_log_does_not_say_who_was_there(lab):
    desk = Desk(lab)
    desk.start()
    desk.tell("pause")
    wait_until(lambda: desk.logind.held_locks("delay") == ["sleep"], "the lock that delays sleep")
    desk.logind.announce_sleep(True)
    wait_until(lambda: not desk.logind.held_locks("delay"), "the worker to let the machine sleep")
    wait_until(lambda: desk.listed()["absence"] == "asleep", "the master to know")
    assert "offline (asleep)" in lab.run("workers").stdout
    assert problems(lab) == {}
    assert "its owner has not allowed" in lab.run("worker", "wake", "desk", status=None).stderr
    assert "paused" in lab.log("desk")
    assert "paused" not in lab.run("worker", "log", "desk").stdout

    desk.logind.announce_sleep(False)
    desk.await_state("paused")
    wait_until(lambda: desk.logind.held_locks("delay") == ["sleep"], "the lock to be taken again")


def test_each_kind_of_trouble_is_named_and_a_machine_without_a_gpu_has_none(lab):
    lab.start_master()
    absent = {"backend": "cuda", "problem": "NVIDIA's driver is not installed (no such file)"}
    kept = {"backend": "cuda", "gpu": True, "device": "T4", "problem": "its owner does not lend it"}
    scripted(lab, "sound", paths=[absent, kept])
    scripted(lab, "card", paths=[kept | {"problem": "it computed 3 where 4 is right"}])
    scripted(
        lab, "driver", paths=[{"backend": "cuda", "problem": "CUDA's cuInit failed: mismatch (error 803)"}]
    )
    scripted(lab, "bare", takes_commands=False, sandbox="none (no namespaces)")
    send_vitals(scripted(lab, "full"), load={"free_disk_bytes": 1 << 30}, disk_reserve_bytes=10 << 30)
    ScriptedWorker(lab, "old")
    scripted(lab, "keyless", release_key="")
    expected = {
        "card": ["gpu"],
        "driver": ["gpu"],
        "bare": ["sandbox"],
        "full": ["disk"],
        "old": ["outdated"],
    }
    assert problems(lab) == expected

    lab.run("release", "keygen", "release.key")
    lab.run("release", "publish", "release.key.pub")
    assert problems(lab) == expected | {"keyless": ["release-key"]}
    first = Api.as_role(lab, "admin").get("workers?problems=true&limit=2").json
    assert ([each["name"] for each in first["items"]], first["next"]) == (["card", "driver"], "3")
    assert "full" not in [
        each["name"] for each in Api.as_role(lab, "user").get("workers?problems=true").json["items"]
    ]


def test_a_log_is_bounded_and_harmless_and_has_no_line_twice(lab):
    lab.start_master()
    worker = scripted(lab, "chatty")
    lines = [{"at_ms": number, "text": f"line {number}"} for number in range(300)]
    for some in (lines[:200], lines[150:], [{"at_ms": 1 << 62, "text": "\x1b[2J" + "x" * 9000}]):
        send_vitals(worker, log=some)
    *kept, last = [line["text"] for line in lab.ask("worker", "log", "chatty")]
    assert kept == [line["text"] for line in lines[101:]]
    assert last.startswith("\\x1b[2Jxxx")
    assert len(last) < 700
    assert worker.api.post("worker/vitals", {"log": lines}).status == 400
    assert worker.api.post("worker/vitals", {"networks": [{"mac": "$(reboot)"}]}).status == 400


def test_workers_are_steered_by_tag_and_the_overview_counts_what_is_on_offer(lab):
    lab.start_master()
    for name, tags in (("a", ["room 1/2"]), ("b", ["room 1/2", "gpu"]), ("c", [])):
        scripted(lab, name, cpus=4, tags=tags)
    admin = Api.as_role(lab, "admin")

    def cores():
        return admin.get("overview").json["cpus"]["total"]

    assert cores() == 12
    lab.run("worker", "drain", "--tag", "room 1/2")
    assert [each["state"] for each in lab.ask("workers")] == ["draining", "draining", "ready"]
    assert [each["name"] for each in lab.ask("workers", "--tag", "room 1/2")] == ["a", "b"]
    wait_until(lambda: cores() == 4, "the drained cores to go")
    assert [each["action"] for each in lab.ask("audit")].count("drain") == 2

    job = admin.submit(command())
    assert lab.ask("worker", "reserve", "--tag", "gpu", job)[0]["worker"]["reserved_for"] == job
    for words in (["drain"], ["drain", "a", "--tag", "gpu"], ["reserve", "a"], ["reserve", "--tag", "gpu"]):
        assert "give" in lab.run("worker", *words, status=2).stderr
    assert "no worker has the tag 'gpus'" in lab.run("worker", "drain", "--tag", "gpus", status=None).stderr
    assert Api.as_role(lab, "user").post("worker-orders", {"action": "drain", "tag": "gpu"}).status == 403

    with traygrid.connect(lab.invite_file("admin")) as grid:
        outcomes = grid.steer_workers("enable", tag="room 1/2")
        assert [(each.worker.state, each.refusal) for each in outcomes] == [("ready", None)] * 2
        assert grid.workers(problems=True) == []
        (worker,) = grid.workers(tag="gpu")
        assert (worker.address, worker.absence, worker.log()) == ("127.0.0.1", None, [])
        assert worker.last_seen.tzinfo is not None
        with pytest.raises(traygrid.NotFound):
            grid.steer_workers("wake", tag="none")
    lab.run("worker", "revoke", "--tag", "room 1/2")
    assert [each["name"] for each in lab.ask("workers")] == ["c"]


def test_work_wakes_only_as_many_as_it_needs_of_those_that_may_and_can_run_it(lab):
    lab.start_master("--lease-timeout", "2s")
    others = {"unwilling": ["big"], "small": [], "drained": ["big"], "needed": ["big"], "spare": ["big"]}
    for name, tags in others.items():
        sleeper = scripted(lab, name, cpus=2, tags=tags)
        in_network(sleeper, wakes=name != "unwilling")
        sleeper.sync(leaving=True)
    lab.run("worker", "drain", "drained")
    assert "no worker is online in its network" in lab.run("worker", "wake", "needed", status=None).stderr

    neighbour = scripted(lab, "neighbour")
    job = lab.submit("--array", "1-2", "--needs", "big", "--", "true")

    def orders():
        neighbour.sync()
        return [order["mac"][-2:] for order in in_network(neighbour, wakes=False)]

    assert wait_until(orders, "an order to wake") == ["04"]
    assert "1 machine that can run it is being woken" in lab.run("why", job, status=None).stdout
    assert listed(lab, "needed")["waking"] == "it is being woken by neighbour"
    lab.run("cancel", job)
    by_hand = lab.run("worker", "wake", "--tag", "big", status=1).stderr
    assert "(unwilling) cannot be woken: its owner has not allowed" in by_hand
    assert orders() == ["03", "04", "05"]


def test_the_page_shows_problems_and_logs_and_steers_by_tag(lab, visitor):
    lab.start_master()
    send_vitals(scripted(lab, "sound", tags=["room-1"]), load={"cpu": 0.42}, log=[{"text": "<b>hello</b>"}])
    scripted(lab, "bare", takes_commands=False, sandbox="none (no namespaces)")
    send_vitals(scripted(lab, "dozing"), falls_asleep=True)
    visitor.log_in()
    visitor.open("workers")
    expect(visitor.row("sound")).to_contain_text("42 % busy")
    expect(visitor.row("dozing").locator(".badge")).to_have_text("asleep")
    visitor.row("sound").get_by_role("button", name="Log").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("<b>hello</b>")
    visitor.button("Close").click()
    visitor.button("Steer by tag").click()
    visitor.button("Apply").click()
    expect(visitor.row("sound")).to_contain_text("draining")
    visitor.field("State").select_option("problems")
    expect(visitor.row("sound")).to_have_count(0)
    expect(visitor.row("bare").locator(".problem")).to_have_text("sandbox: none (no namespaces)")
