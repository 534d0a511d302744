import http.client
import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from api import Api, ScriptedWorker
from gate import Gate, await_death
from lab import SLOWDOWN, wait_until
from processes import descendants
from releases import (
    EAGER,
    INSTALLED,
    await_refusal,
    await_version,
    edit_database,
    publish,
    publish_key,
    report,
    resign,
    sign,
    stage,
    start_grid_with_key,
    trust,
)
from stored import stored_blobs


def assert_computes(lab):
    lab.run("wait", lab.submit("--", "true"))


def test_a_busy_worker_updates_twice_and_runs_each_pack_once(lab):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    gates = [Gate(lab, f"gate{n}") for n in range(3)]
    jobs = []
    for gate, version in zip(gates, ("90.1", "90.2", "90.10"), strict=True):
        jobs.append(lab.submit("--array", "1-5", *gate.command))
        gate.await_runs(1)
        before = report(lab)["version"]
        publish(lab, version)
        wait_until(lambda v=version: f"release {v} is ready" in lab.log("w"), "the trial run")
        assert report(lab)["version"] == before
        gate.open()
        await_version(lab, version)
        lab.run("wait", jobs[-1])

    assert [sorted(gate.runs()) for gate in gates] == [[1, 2, 3, 4, 5]] * 3
    assert {pack["attempts"] for job in jobs for pack in lab.ask("packs", job)} == {1}
    assert [each["version"] for each in lab.ask("workers")] == ["90.10"]
    kept = lambda: {each.name for each in lab.folder.glob("w/releases/*/")}  # noqa: E731
    wait_until(lambda: kept() == {"90.2", "90.10"}, "the oldest release to go")
    worker.terminate()
    assert worker.wait(20) == 0
    assert lab.run("--data", "w", "--version", program="traygrid-worker").stdout == "90.10\n"


def test_killing_an_updated_worker_ends_all_its_descendants(lab):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    publish(lab, "90")
    await_version(lab, "90")
    gate = Gate(lab)
    lab.submit(*gate.command)
    gate.await_runs(1)
    family = descendants(worker.pid)
    assert len(family) >= 3
    worker.kill()
    await_death(family)


@pytest.mark.parametrize("step", ["download", "trial", "waiting", "start"])
def test_a_worker_killed_during_an_update_finishes_it(lab, step):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    gate = Gate(lab)
    job = lab.submit(*gate.command)
    gate.await_runs(1)
    reached, resumed = lab.folder / "reached", lab.folder / "resumed"
    stall = f"[ -e {resumed} ] || {{ touch {reached}; until [ -e {resumed} ]; do sleep 0.02; done; exit; }}"
    folder = stage(lab, "90", in_trial=stall * (step == "trial"), at_start=stall * (step == "start"))
    ballast = Path("share/traygrid/ballast")
    (folder / ballast).write_bytes(bytes(60 << 20 if step == "download" else 1))
    lab.run("release", "publish", sign(lab, folder))
    if step == "start":
        gate.open()
    partial = lab.folder / "w/releases/90" / ballast
    moments = {"download": partial.exists, "waiting": lambda: "is ready" in lab.log("w")}
    wait_until(moments.get(step, reached.exists), step)
    worker.kill()
    worker.wait()
    assert step != "download" or not (lab.folder / "w/releases/90/trial.log").exists()

    resumed.touch()
    gate.open()
    lab.start_worker("w", *EAGER)
    await_version(lab, "90")
    lab.run("wait", job)
    assert report(lab)["refusals"] == []


FORGERIES = {
    "not signed": lambda lab, signed: signed | {"signature": ""},
    "signature is not": lambda lab, signed: signed | {"text": signed["text"].replace("true", "false")},
    "not newer": lambda lab, signed: resign(lab, signed, version="0.0.1"),
    "it is for windows": lambda lab, signed: resign(lab, signed, platform="windows-x86_64"),
    "plain relative path": lambda lab, signed: resign(
        lab, signed, files=[{"name": "../x", "sha256": "0" * 64}]
    ),
}


@pytest.mark.parametrize("reason", FORGERIES)
def test_a_worker_refuses_a_bad_manifest_whatever_the_master_says(lab, reason):
    master = start_grid_with_key(lab)
    signed = json.loads((publish(lab, "90") / "release.json").read_text())["manifest"]
    edit_database(lab, master, "UPDATE releases SET manifest = ?", json.dumps(FORGERIES[reason](lab, signed)))
    lab.start_worker("w", *EAGER)
    assert reason in await_refusal(lab)
    assert reason in lab.run("release", "status").stdout
    assert not (lab.folder / "w/releases/90").exists()
    assert_computes(lab)


@pytest.mark.parametrize(
    ("content", "reason"), [("9", "damaged or missing"), ("91", "not the one that was signed")]
)
def test_a_worker_refuses_a_damaged_file(lab, content, reason):
    start_grid_with_key(lab)
    publish(lab, "90")
    [blob] = (each for each in stored_blobs(lab).values() if each.read_bytes() == b"90")
    blob.write_bytes(content.encode())
    lab.start_worker("w", *EAGER)
    assert reason in await_refusal(lab)


def test_a_worker_refuses_a_release_that_misstates_its_version(lab):
    start_grid_with_key(lab)
    file = sign(lab, stage(lab, "90")) / "release.json"
    certificate = json.loads(file.read_text())
    file.write_text(
        json.dumps(certificate | {"manifest": resign(lab, certificate["manifest"], version="91")})
    )
    lab.run("release", "publish", file.parent)
    lab.start_worker("w", *EAGER)
    assert await_refusal(lab) == "it is signed as 91, but says that it is 90"


@pytest.mark.parametrize(
    ("when", "flaw", "reason"),
    [
        ("in_trial", "echo no luck >&2; exit 1", "its trial run exited with status 1: no luck"),
        ("at_start", "kill -SEGV $$", "rolled back, for its agent crashed (Segmentation fault)"),
        ("at_start", "exit 2", "rolled back, for its agent exited with status 2"),
    ],
)
def test_a_release_that_fails_is_tried_once_and_halted(lab, when, flaw, reason):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    if "exit 2" in flaw:
        publish(lab, "89")
        await_version(lab, "89")
    good = wait_until(lambda: report(lab), "the first report")["version"]
    tries = lab.folder / "tries"
    publish(lab, "90", **{when: f"echo try >> {tries}; {flaw}"})
    assert await_refusal(lab) == reason
    newest = lab.ask("release", "status")["releases"][0]
    assert (newest["stage"], newest["reason"].endswith(f"(w): {reason}")) == ("halted", True)
    assert (report(lab)["version"], worker.poll()) == (good, None)
    assert_computes(lab)

    lab.run("release", "resume", "90")
    worker.terminate()
    worker.wait()
    lab.start_worker("w", *EAGER)
    publish(lab, "91")
    await_version(lab, "91")
    assert tries.read_text() == "try\n"


def test_a_mistyped_option_is_not_blamed_on_a_release(lab):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", *EAGER)
    publish(lab, "90")
    await_version(lab, "90")
    worker.terminate()
    worker.wait()
    (lab.folder / "w/releases/90.proven").unlink()
    lab.run("--data", "w", "--mistake", program="traygrid-worker", status=2)
    (lab.folder / "w.toml").write_text('data = "w"\nbackends = "serial"\n')
    lab.start("again", "traygrid-worker", "--config", "w.toml")
    wait_until((lab.folder / "w/releases/90.proven").exists, "the release to run")


def test_canaries_go_first_and_one_failure_halts_the_release(lab):
    start_grid_with_key(lab)
    first, second, third = (ScriptedWorker(lab, name) for name in "abc")
    publish(lab, "90", "--canaries", 2, "--soak", "0s")
    platform = lab.ask("release", "status")["releases"][0]["platform"]

    def offer(worker, version="1", **more):
        return worker.api.post("update", {"platform": platform, "version": version} | more).json["version"]

    assert [offer(each) for each in (first, second, third)] == ["90", "90", ""]
    assert [offer(first, "90"), offer(third)] == ["", ""]
    assert [offer(second, "90"), offer(third)] == ["", "90"]

    publish(lab, "91", "--canaries", 1, "--soak", "1h")
    assert [offer(first, "90"), offer(second, "90"), offer(third)] == ["91", "", "90"]
    assert [offer(first, "90", obstacle="the disk is full"), offer(second, "90")] == ["", "91"]
    assert [offer(second, "91"), offer(third, "90")] == ["", ""]
    offer(second, "90", refusals=[{"version": "91", "reason": "it crashed"}])
    assert [offer(first, "90"), offer(third, "90")] == ["", ""]
    assert lab.ask("audit")[0]["detail"].endswith("(b): it crashed")
    assert Api.as_role(lab, "user").post("releases/91/resume").status == 403


def test_a_release_halted_while_packs_finish_is_not_switched_to(lab):
    start_grid_with_key(lab)
    lab.start_worker("w", *EAGER)
    gate = Gate(lab)
    job = lab.submit("--array", "1-2", *gate.command)
    gate.await_runs(1)
    publish(lab, "90")
    wait_until(lambda: "is ready" in lab.log("w"), "the trial run")
    lab.run("release", "halt", "90")
    gate.open()
    lab.run("wait", job)
    assert "not switching" in lab.log("w")
    assert lab.ask("workers")[0]["version"] == INSTALLED


def test_an_owner_can_turn_updates_off(lab):
    start_grid_with_key(lab)
    publish(lab, "90", "--canaries", 1)
    lab.start_worker("off", *EAGER, "--updates", "off")
    wait_until(lambda: "turned updates off" in report(lab, "off").get("obstacle", ""), "its report")
    lab.start_worker("w", *EAGER)
    await_version(lab, "90")
    assert not (lab.folder / "off/releases").exists()


def test_publishing_refuses_what_workers_would(lab):
    start_grid_with_key(lab)

    def refusal(folder):
        return lab.run("release", "publish", folder, status=2).stderr

    lab.run("release", "publish", publish(lab, "90"))
    assert "not newer than 90" in refusal(sign(lab, stage(lab, "89")))
    folder = stage(lab, "91")
    assert "release.json" in refusal(folder)
    assert "no signed handover" in refusal(sign(lab, folder, key="stranger.key"))
    (sign(lab, folder) / "bin/traygrid-agent").write_text("cut")
    assert "has changed since it was signed" in refusal(folder)
    assert "never overwritten" in lab.run("release", "keygen", "release.key", status=2).stderr
    assert "Ed25519" in lab.run("release", "sign", folder, "--key", "release.key.pub", status=2).stderr
    assert [each["version"] for each in lab.ask("release", "status")["releases"]] == ["90"]


def test_a_release_outlives_the_grace_of_its_upload(lab):
    lab.start_master("--upload-grace", f"{SLOWDOWN}s")
    publish(lab, "90")
    wait_until(lambda: lab.ask("storage")["used_bytes"] == 0, "the uploads to lapse")
    lab.start_worker("w", *EAGER)
    await_version(lab, "90")


def test_a_worker_whose_protocol_is_refused_still_updates(lab):
    class Ageing(BaseHTTPRequestHandler):
        """Passes all on to the master, but makes the installed version speak protocol 0."""

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path.endswith("/hello") and json.loads(body)["profile"]["version"] == INSTALLED:
                body = json.dumps(json.loads(body) | {"protocol": 0})
            del self.headers["Content-Length"]
            master = http.client.HTTPConnection("127.0.0.1", lab.port)
            master.request(self.command, self.path, body or None, dict(self.headers))
            reply = master.getresponse()
            self.send_response_only(reply.status)
            self.end_headers()
            self.wfile.write(reply.read())

        do_GET = do_POST = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Ageing) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{relay.server_port}"
        lab.start_master()
        invite = f"{url}/#token={lab.token('worker')}&key={publish_key(lab)}"
        worker = lab.start("w", "traygrid-worker", "--data", "w", "--join", invite, *EAGER)
        wait_until(lambda: "waiting for a release" in lab.log("w"), "the refusal")
        publish(lab, "90")
        wait_until(lambda: [each["version"] for each in lab.ask("workers")] == ["90"], "the new version")
        worker.terminate()
        worker.wait()
        relay.shutdown()


def join_and_go_away(lab):
    lab.run("--join", lab.invite_file("worker"), "--data", "w", "--join-only", program="traygrid-worker")
    assert (lab.folder / "w/trusted-key").read_text().strip() == lab.ask("release", "status")["key"]


def test_a_worker_that_was_away_follows_the_chain_of_keys(lab):
    master = start_grid_with_key(lab)
    join_and_go_away(lab)
    lab.run("release", "keygen", "second.key", "--replaces", "release.key")
    third = lab.run("release", "keygen", "third.key", "--replaces", "second.key").stdout
    publish(lab, "90", key="third.key")
    assert "no signed handover" in lab.run("release", "publish", "release.key.pub", status=2).stderr
    master.send_signal(signal.SIGTERM)
    master.wait()
    lab.start_master()  # With a new certificate from the same authority.
    lab.start_worker("w", *EAGER)
    await_version(lab, "90")
    assert (lab.folder / "w/trusted-key").read_text() == third


@pytest.mark.parametrize("failure", ["no signed handover leads from", "has a false signature"])
def test_a_worker_names_the_broken_link_of_trust(lab, failure):
    master = start_grid_with_key(lab)
    join_and_go_away(lab)
    old = lab.ask("release", "status")["key"]
    publish(lab, "90", "--new-trust", key="other.key")
    if "false" in failure:
        new = lab.ask("release", "status")["key"]
        ring = {"key": new, "handovers": [{"from": old, "to": new, "signature": "A" * 86 + "=="}]}
        edit_database(lab, master, "UPDATE keyring SET keyring = ?", json.dumps(ring))
    lab.start_worker("w", *EAGER)
    obstacle = wait_until(lambda: report(lab).get("obstacle"), "the complaint")
    assert failure in obstacle
    assert old in obstacle
    assert lab.ask("release", "status")["releases"][0]["stage"] == "canary"
    assert_computes(lab)
    trust(lab)
    await_version(lab, "90")


@pytest.mark.sqlite_only
def test_a_worker_names_a_replaced_authority(lab):
    master = start_grid_with_key(lab)
    join_and_go_away(lab)
    master.terminate()
    master.wait()
    for name in ("ca.key", "ca.pem"):
        (lab.folder / "master" / name).unlink()
    lab.start_master()
    lab.start("w", "traygrid-worker", "--data", "w", *EAGER)
    wait_until(lambda: "its certificate does not match the pin" in lab.log("w"), "the complaint")
