"""What an admin's token alone cannot do to a desktop, and where a worker's release key comes from."""

import re

from api import Api, token_of
from lab import wait_until
from releases import EAGER, INSTALLED, await_version, publish, publish_key, report, start_grid_with_key, trust
from test_plugins import PATIENT, build_unruly, outcome


def key_problem(lab):
    return lab.ask("workers")[0]["key_problem"]


def restart(lab, worker):
    worker.terminate()
    worker.wait()
    return lab.start_worker("w", *EAGER)


def test_a_worker_without_a_key_takes_nothing_until_its_owner_accepts_one(lab):
    lab.start_master()
    worker = lab.start_worker("w", *EAGER)
    assert "traygrid release keygen" in lab.run("workers").stdout
    assert "no release key" in lab.run("invite", "--role", "worker", "--name", "more").stderr

    publish(lab, "90", "--canaries", 0, in_trial=f"touch {lab.folder}/ran")
    lab.run("app", "publish", build_unruly(lab), "--key", "release.key")
    job = lab.submit("unruly", *PATIENT)
    key = lab.ask("release", "status")["key"]
    assert key in lab.invite_file("worker").read_text()
    restart(lab, worker)  # With that file, which now has the key.
    wait_until(lambda: "no release key" in report(lab).get("obstacle", ""), "the worker to decline")
    assert f"traygrid-worker trust {key}" in lab.run("workers").stdout
    assert "a release key" in lab.run("why", job).stdout
    lab.run("wait", lab.submit("--", "true"))
    assert report(lab)["version"] == INSTALLED
    assert not (lab.folder / "ran").exists()

    for words, flaw in (([key[:-4], "--data", "w"], "no release key"), ([key], "no worker has joined")):
        assert flaw in lab.run("trust", *words, program="traygrid-worker", status=2).stderr
    trust(lab)
    await_version(lab, "90")
    assert outcome(lab, job) == "a1 b1 "
    assert key_problem(lab) is None


def test_neither_a_new_key_nor_a_new_invite_replaces_the_key_of_a_worker(lab):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    pinned = (lab.folder / "w/trusted-key").read_text()
    assert key_problem(lab) is None
    publish(lab, "90", "--new-trust", key="thief.key")
    worker.terminate()
    worker.wait()
    lab.start_worker("w", *EAGER, invite=lab.ask("invite", "--role", "worker", "--name", "new")["invite"])
    wait_until(lambda: "no signed handover" in report(lab).get("obstacle", ""), "the worker to decline")
    assert (lab.folder / "w/trusted-key").read_text() == pinned
    assert key_problem(lab).startswith("another release key")

    (lab.folder / "w/trusted-key").unlink()
    wait_until((lab.folder / "w/trusted-key").exists, "the key to be put back")
    assert (lab.folder / "w/trusted-key").read_text() == pinned
    assert report(lab)["version"] == INSTALLED


def test_an_invite_brings_only_the_key_that_it_was_made_with(lab):
    lab.start_master()
    early = lab.ask("invite", "--role", "worker", "--name", "early")["invite"]
    key = publish_key(lab)
    late = lab.ask("invite", "--role", "worker", "--name", "late")["invite"]
    lab.run("--join", early, "--data", "w", "--join-only", program="traygrid-worker")
    assert not (lab.folder / "w/trusted-key").exists()
    lab.run("--join", late.removesuffix("="), "--data", "w", "--join-only", program="traygrid-worker")
    assert (lab.folder / "w/trusted-key").read_text() == f"{key}\n"


def test_the_line_installs_no_release_that_its_key_does_not_lead_to(lab):
    start_grid_with_key(lab)
    line = (lab.folder / "master/worker.install").read_text()
    key = re.search("'key=(.*?)'", line)[1].replace("+", "%2B")
    api = Api(lab, token_of(re.findall("https://[^']*", line)[-1]))

    def installs_a_release(query):
        return b"/update/files/" in api.get(f"installer{query}").body

    publish(lab, "90", "--canaries", 0)
    assert [installs_a_release(f"?key={key}"), installs_a_release("")] == [True, False]
    publish(lab, "91", "--canaries", 0, "--new-trust", key="thief.key")
    assert not installs_a_release(f"?key={key}")


def test_a_scrapers_token_reads_metrics_and_nothing_else(lab):
    lab.start_master()
    lab.submit("--", "true")
    scraper = Api(lab, lab.ask("invite", "--role", "metrics", "--name", "prometheus")["token"])
    assert b'traygrid_jobs{state="waiting"} 1' in scraper.get("/metrics").body
    for route in ("grid", "jobs", "jobs/1", "workers", "events", "tokens", "installer", f"blobs/{'0' * 64}"):
        assert scraper.get(route).status == 403, route
    for route in ("jobs", "invites", "logins", "releases", "apps", "tickets", "worker/join", "missing-blobs"):
        assert scraper.post(route, {}).status == 403, route
    assert Api.as_role(lab, "worker").get("/metrics").status == 403
