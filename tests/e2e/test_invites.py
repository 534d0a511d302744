"""How long and how often an invite works, and who can see it."""

import re
import subprocess
from pathlib import Path

import pytest
import traygrid
from api import Api, token_of
from lab import BIN, wait_until
from processes import descendants
from releases import EAGER, await_version, publish, start_grid_with_key
from test_clocks import WallClock


def command_lines(process):
    return b"".join(
        Path(f"/proc/{pid}/cmdline").read_bytes() for pid in [process.pid, *descendants(process.pid)]
    )


def join(api, name):
    return api.post("worker/join", {"credential": name.ljust(40, "x")})


def test_a_pasted_invite_leaves_the_command_line_of_launcher_and_agent(lab):
    start_grid_with_key(lab)
    invite, token = lab.invite_file("worker").read_text().strip(), lab.token("worker").encode()
    worker = lab.start_worker("w", *EAGER, invite=invite)
    assert token not in command_lines(worker)
    publish(lab, "90")
    await_version(lab, "90")
    worker.terminate()
    worker.wait()

    supervising = lab.start("again", "traygrid-worker", f"--join={invite}", "--data", "w", *EAGER)
    direct = lab.start_worker("direct", *EAGER, invite=invite, program="traygrid-agent")
    wait_until(lambda: "working for" in lab.log("again"), "the release")
    assert b"releases/90/bin/traygrid-agent" in command_lines(supervising)
    assert token not in command_lines(supervising) + command_lines(direct)


def test_a_worker_takes_its_invite_from_stdin(lab):
    lab.start_master()
    words = [BIN / "traygrid-worker", "--join", "-", "--join-only", "--data", lab.folder / "w"]
    with lab.invite_file("worker").open() as invite:
        subprocess.run(words, stdin=invite, env=lab.env, check=True)
    assert lab.ask("audit")[0]["action"] == "join"


@pytest.mark.sqlite_only
def test_invites_and_the_line_for_pasting_expire_but_joined_workers_stay(lab):
    clock = WallClock(lab)
    master = lab.start_master(under=clock.faked)

    def masters_line():
        return Api(lab, re.search(r"Bearer ([\w-]+)", (lab.folder / "master/worker.install").read_text())[1])

    first = masters_line()
    printed = lab.run("invite", "--role", "worker", "--name", "room", "--install").stdout
    room = Api(lab, re.search(r"Bearer ([\w-]+)", printed)[1])
    guest = Api(lab, lab.ask("invite", "--name", "guest", "--expires", "2d")["token"])
    clock.set("+23h")
    assert [join(first, "a").status, join(room, "b").status] == [200, 200]
    clock.set("+25h")
    assert [join(first, "c").status, join(room, "d").status, guest.get("jobs").status] == [401, 401, 200]
    assert Api(lab, "a".ljust(40, "x")).post("update", {}).status == 200

    master.terminate()
    master.wait()
    lab.start_master(under=clock.faked)
    assert [join(first, "e").status, join(masters_line(), "f").status] == [401, 200]
    clock.set("+49h")
    assert "expired" in guest.get("jobs").json["detail"]
    assert "guest" not in lab.run("tokens").stdout


def test_a_worker_invite_admits_as_many_machines_as_it_has_uses_and_no_clones(lab):
    master = lab.start_master()
    invite = lab.ask("invite", "--role", "worker", "--name", "pair", "--uses", 2)["invite"]
    api = Api(lab, token_of(invite))
    worker = lab.start_worker("w", *EAGER, invite=invite)
    assert lab.ask("tokens")[-1]["uses_left"] == 1
    assert join(api, "second").json == join(api, "second").json
    assert [join(api, "third").status, api.get("installer").status] == [401, 401]
    assert join(Api(lab, "second".ljust(40, "x")), "clone").status == 401

    for process in (worker, master):
        process.terminate()
        process.wait()
    lab.start_master()
    lab.start_worker("w", *EAGER, invite=invite)
    refusal = lab.run("--join", invite, "--data", "late", "--join-only", program="traygrid-worker", status=3)
    assert "used as often as it may be" in refusal.stderr


def test_a_persons_invite_is_good_for_as_many_logins_as_it_has_uses(lab, visitor):
    lab.start_master()
    invite = traygrid.connect(lab.invite_file("admin")).invite("ada", uses=3, expires="1h")
    assert "traygrid login" in Api(lab, token_of(invite)).get("jobs").json["detail"]
    del lab.env["TRAYGRID_INVITE"]
    lab.run("login", invite)
    job = lab.submit("--name", "her job", "--", "true")
    assert [each.id for each in traygrid.connect(invite).jobs()] == [job]
    visitor.log_in(invite)
    visitor.open("jobs")
    visitor.row("her job").wait_for()
    assert "used as often as it may be" in lab.run("login", invite, status=3).stderr
    lab.run("show", job)

    lab.env["TRAYGRID_INVITE"] = str(lab.invite_file("admin"))
    assert [bool(token["expires_at"]) for token in lab.ask("revoke", "ada")] == [True] * 3


def test_senseless_limits_are_refused_and_an_admin_without_one_always_remains(lab):
    lab.start_master()
    for words in (["--uses", 0], ["--expires", "0s"], ["--role", "metrics", "--uses", 1], ["--install"]):
        lab.run("invite", "--name", "ada", *words, status=2)
    lab.run("invite", "--role", "admin", "--name", "locum", "--expires", "1h")
    assert "last admin" in lab.run("revoke", "admin", status=3).stderr


def test_workers_on_one_machine_have_one_vote(lab):
    lab.start_master()
    for name in ("w1", "w2"):
        lab.start_worker(name, *EAGER)
    job = lab.submit("--replicas", 2, "--", "true")
    why = lab.ask("why", job)
    assert ("w2 is on the machine of w1" in why["reason"], why["can_run"]) == (True, False)
    lab.run("wait", lab.submit("--array", "1-2", "--", "true"))
    assert lab.ask("packs", job)[0]["attempts"] == 1
    lab.start_worker("w3", *EAGER, "--machine", "another")
    lab.run("wait", job)
