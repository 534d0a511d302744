"""Plug-ins, from `app new` to a worker that never had them."""

import json
import subprocess

import pytest
import traygrid
from api import Api, command
from lab import BIN, ROOT, SLOWDOWN, wait_until
from playwright.sync_api import expect
from releases import edit_database, start_grid_with_key, trust
from stored import stored_blobs

pytestmark = pytest.mark.sandbox("on")
ONE_SLOT = ["--cpus", 1, "--backends", "serial"]
PATIENT = ["--timeout", 30 * SLOWDOWN]


def build_unruly(lab, **macros):
    library = lab.folder / "unruly.plugin.so"
    defined = [f"-D{name}={json.dumps(value)}" for name, value in macros.items()]
    flags = ["-std=gnu99", "-shared", "-fPIC", "-I", BIN.parent / "include", *defined]
    subprocess.run(["cc", *flags, ROOT / "tests/e2e/unruly.c", "-o", library], check=True)
    return library


def publish(lab, path, key="release.key", status=0):
    if not (lab.folder / key).exists():
        lab.run("release", "keygen", key)
    return lab.run("app", "publish", path, "--key", key, status=status).stderr


def outcome(lab, job):
    lab.run("wait", job, "--out", f"out-{job}")
    return (lab.folder / f"out-{job}/said").read_text()


def failure(lab, *options):
    return lab.run("run", "unruly", "--out", "out", *options, status=1).stderr


def test_a_scaffold_is_built_tested_published_and_run_from_every_client(lab, visitor, monkeypatch):
    start_grid_with_key(lab)
    workers = [lab.start_worker(name, *ONE_SLOT, "--machine", name) for name in ("w1", "w2")]
    lab.run("app", "new", "my-squares")
    assert "cmake --build" in lab.run("app", "test", "my-squares", status=2).stderr
    quickly = ["-DTRAYGRID_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None"]
    for words in (["-S", ".", "-B", "build", *quickly], ["--build", "build"]):
        subprocess.run(["cmake", *words], cwd=lab.folder / "my-squares", check=True)
    job = ["my-squares", "my-squares/example.txt", "--factor", 2]
    squares = "2\n8\n18\n32\n50\n0.5\n4.5\n200\n"

    report = lab.ask("app", "test", *job, "--out", "tested")
    findings = {path["backend"]: path["finding"] for path in report["paths"]}
    assert findings == {"serial": "reference", "openmp": "agrees", "opencl": "agrees", "cuda": "skipped"}
    assert report["confined"]
    assert (lab.folder / "tested/squares.txt").read_text() == squares

    assert "for opencl, openmp, serial" in publish(lab, "my-squares")
    lab.env["TRAYGRID_INVITE"] = invite = lab.run("invite", "--name", "ada").stdout.strip()
    assert "Square and scale" in lab.run("apps").stdout
    assert "my-squares" in lab.run("submit", "--help").stdout
    assert "what each square is multiplied by [1]" in lab.run("run", "my-squares", "--help").stdout
    assert "must be a number" in lab.run("submit", *job[:3], "two", status=2).stderr
    assert "without kernels for cuda" in lab.run("submit", *job, "--backend", "cuda", status=2).stderr
    assert "app test" in lab.run("run", *job, "--local", "--out", "local", status=2).stderr
    lab.run("run", *job, "--replicas", 2, "--out", "cli")
    assert (lab.folder / "cli/squares.txt").read_text() == squares
    assert json.loads((lab.folder / "cli/job.json").read_text())["versions"]["my-squares"] == 1
    assert (
        "word 1 is not a number"
        in lab.run("run", job[0], "my-squares/app.cpp", "--out", "r", status=1).stderr
    )

    monkeypatch.setenv("XDG_CACHE_HOME", lab.env["XDG_CACHE_HOME"])
    with traygrid.connect(invite) as grid:
        number = grid.submit_app("my-squares", lab.folder / job[1], factor=2).id
    lab.run("wait", number, "--out", "python")
    assert (lab.folder / "python/squares.txt").read_text() == squares

    visitor.log_in(invite)
    visitor.open("submit")
    visitor.page.get_by_role("radio", name="my-squares").check()
    visitor.choose("Choose files", lab.folder / job[1])
    expect(visitor.field("Factor")).to_be_visible()
    visitor.submit()
    visitor.sees_state("done")
    assert [worker.poll() for worker in workers] == [None, None]


def test_one_outside_the_tree_reads_trajectories_and_checks_its_input(lab):
    options = [f"-DCMAKE_PREFIX_PATH={BIN.parent}", "-DTRAYGRID_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None"]
    for words in (["-S", ROOT / "tests/e2e/centres", "-B", "build", *options], ["--build", "build"]):
        subprocess.run(["cmake", *words], cwd=lab.folder, check=True)
    (lab.folder / "pair.xyz").write_text("".join(f"2\n\nO {x} 0 0\nH 2 0 0\n" for x in (0, 1, 4)))
    lab.run("app", "test", "build", "pair.xyz", "--out", "out")
    assert (lab.folder / "out/centres.txt").read_text() == "1\n1.5\n3\n"

    (lab.folder / "pair.xyz").write_text("2\n\nO 0 0 0\nH two 0 0\n")
    assert "pair.xyz line 4" in lab.run("app", "test", "build", "pair.xyz", status=2).stderr


def test_the_app_in_the_manual_works(lab):
    source = (ROOT / "docs/apps.md").read_text().partition("```cpp")[2].partition("```")[0]
    flags = ["-std=c++20", "-shared", "-fPIC", "-I", BIN.parent / "include", "-o", "bytes.plugin.so"]
    subprocess.run(["c++", *flags, "-xc++", "-"], input=source, text=True, cwd=lab.folder, check=True)
    (lab.folder / "words").write_text("a b <c>")
    lab.run("app", "test", "bytes.plugin.so", "words", "--out", "out")
    assert ">count<" in (lab.folder / "out/bytes.svg").read_text()


def test_one_that_crashes_or_hangs_fails_with_its_reason_and_harms_nothing_else(lab):
    start_grid_with_key(lab)
    worker = lab.start_worker("w", "--cpus", 4, "--backends", "serial")
    publish(lab, build_unruly(lab))
    reasons = {
        "crash": "the plug-in crashed: its runner was killed by signal 11",
        "exit": "the plug-in crashed: its runner exited with status 0",
        "hang": "the plug-in hangs, or needs a longer --timeout",
    }
    jobs = {
        lab.submit("unruly", step, deed, "--retries", 0, *([] if deed == "hang" else PATIENT)): reason
        for step in ("--planning", "--computing")
        for deed, reason in reasons.items()
    }
    for job, reason in jobs.items():
        assert reason in lab.run("wait", job, status=1).stderr

    assert "was built for linux" in lab.run("submit", "unruly", "--os", "windows", status=2).stderr
    credential = lab.folder / "w/worker.json"
    assert credential.exists()
    assert outcome(lab, lab.submit("unruly", "--peek", credential, *PATIENT)) == "a1 b1 "
    assert outcome(lab, lab.submit("unruly", "--peek", "/etc/passwd", *PATIENT)) == "a1! b1! "
    lab.run("run", "--out", "echo", "--", "true")
    assert worker.poll() is None
    assert [each["state"] for each in lab.ask("workers")] == ["ready"]
    assert "starting it again" not in lab.log("master")


def test_a_wrong_interface_version_is_refused_at_publishing_and_on_a_worker(lab):
    lab.start_master()
    library = build_unruly(lab)
    publish(lab, library)
    lab.env["UNRULY_FROM_THE_FUTURE"] = "1"
    reason = "built for version 3 of the plug-in interface, and this Traygrid has version 2"
    assert reason in publish(lab, library, status=2)
    lab.start_worker("w", *ONE_SLOT)
    assert reason in failure(lab, *PATIENT)
    lab.run("run", "--out", "echo", "--", "true")


def test_app_test_names_the_path_and_the_pack_that_go_wrong(lab):
    library = build_unruly(lab)

    def said(*options, status=1):
        done = lab.run("app", "test", library, *options, status=status)
        return done.stdout + done.stderr

    assert "agrees" in said(*PATIENT, status=0)
    assert "pack 1 of round 1: the file a.f32 is not as on serial" in said("--computing", "differ", *PATIENT)
    assert "crashed while computing pack 1 of round 1 on serial" in said("--computing", "crash", *PATIENT)
    assert "timed out while planning round 1" in said("--planning", "hang", "--timeout", "200ms")
    assert "not among the reads that its plan named" in said(library, ROOT / "README.md", *PATIENT, status=2)
    assert "cannot load the plug-in" in lab.run("app", "test", ROOT / "README.md", status=2).stderr
    assert list((lab.folder / "tmp").iterdir()) == []


def test_a_job_keeps_its_version_through_a_new_one_a_withdrawal_and_a_restart(lab):
    master = lab.start_master()
    publish(lab, build_unruly(lab))
    first = lab.submit("unruly", *PATIENT)
    assert "give it a version above 1" in publish(lab, build_unruly(lab, OPTION="other"), status=2)
    publish(lab, build_unruly(lab, VERSION=2))
    publish(lab, lab.folder)
    second = lab.submit("unruly", "--replicas", 2, *PATIENT)
    lab.run("app", "withdraw", "unruly")
    assert "unruly" not in lab.run("apps").stdout
    lab.run("submit", "unruly", status=2)
    master.terminate()
    master.wait()
    lab.run("submit", "unruly", status=3)
    assert "fbp" in lab.run("submit", "--help").stdout

    lab.start_master("--upload-grace", "1s")
    lab.start_worker("w1", *ONE_SLOT, "--machine", "another")
    lab.start_worker("w2", "--cpus", 2, "--backends", "openmp")
    assert [outcome(lab, job) for job in (first, second)] == ["a1 b1 ", "a2 b2 "]
    assert (lab.folder / f"out-{first}/bulk").stat().st_size == 300_000
    for job in (first, second):
        lab.run("delete", job)
    wait_until(lambda: not stored_blobs(lab), "the libraries to go")


def test_only_an_admin_with_the_grids_key_publishes_and_only_a_sound_description(lab):
    lab.start_master()
    assert "built-in app" in publish(lab, build_unruly(lab, NAME="fbp"), status=2)
    assert "every job uses" in publish(lab, build_unruly(lab, OPTION="out"), status=2)
    library = build_unruly(lab)
    publish(lab, library)
    assert "no signed handover" in publish(lab, library, key="other.key", status=2)
    user = Api.as_role(lab, "user")
    assert [user.post("apps", {}).status, user.call("DELETE", "apps/unruly").status] == [403, 403]
    own = command(app="unruly", params={}, software="mine", inputs=[{"name": "mine"}])
    assert "software is for commands" in user.post("jobs", own).json["detail"]

    lab.run("release", "keygen", "new.key", "--replaces", "release.key")
    lab.run("release", "publish", "new.key.pub")
    assert "publish it again" in lab.run("submit", "unruly", status=2).stderr
    publish(lab, library, key="new.key")
    lab.start_worker("w", *ONE_SLOT)
    assert outcome(lab, lab.submit("unruly", *PATIENT)) == "a1 b1 "


def test_a_worker_runs_only_what_its_pinned_key_has_signed(lab):
    master = lab.start_master()
    publish(lab, build_unruly(lab))
    swapped = lab.submit("unruly")
    edit_database(lab, master, "UPDATE briefs SET brief = json_set(brief, '$.inputs[0].parts[0].size', 1)")
    lab.start_worker("w", *ONE_SLOT)
    assert "its library is not the one that was signed" in lab.run("wait", swapped, status=1).stderr

    lab.run("release", "keygen", "other.key")
    lab.run("release", "publish", "other.key.pub", "--new-trust")
    publish(lab, lab.folder, key="other.key")
    assert "does not trust the plug-in unruly: no signed handover" in failure(lab)
    trust(lab)
    assert outcome(lab, lab.submit("unruly", *PATIENT)) == "a1 b1 "
