"""The web page in Chromium, against a real master and worker: logging in, following jobs, running a grid."""

import io
import random
import re
import zipfile

import pytest
from api import Api, ScriptedWorker
from lab import wait_until
from phantom import Phantom
from playwright.sync_api import expect
from releases import publish

HIDE_TAB = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_scan_goes_from_an_invite_to_a_downloaded_volume(lab, visitor):
    Phantom(columns=64, rows=4, views=90, center=31).save_scan(lab.folder / "scan.h5")
    lab.start_master()
    page = visitor.page
    visitor.log_in()
    assert page.url == f"{visitor.origin}/#/"

    page.get_by_role("link", name="Submit", exact=True).click()
    page.get_by_role("radio", name="fbp").check()
    visitor.choose("Choose files", lab.folder / "scan.h5")
    visitor.field("Filter").select_option("hann")
    job = visitor.submit()
    expect(visitor.card("Summary")).to_contain_text(re.compile("Why it waits.*worker"))

    visitor.button("Pause").click()
    visitor.sees_state("paused")
    expect(visitor.button("Resume")).to_be_focused()
    visitor.button("Priority").click()
    page.keyboard.type("7\n")
    wait_until(lambda: lab.ask("show", job)["priority"] == 7, "the priority")
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    visitor.button("Resume").click()
    visitor.sees_state("done")
    expect(page.get_by_role("img", name="Preview")).to_have_js_property("naturalWidth", 512)
    expect(visitor.card("Timeline")).to_contain_text("w1")

    volume = visitor.download(visitor.row("volume.mrc").get_by_role("button")).read_bytes()
    assert len(volume) == 1024 + 4 * 64 * 64 * 4
    archive = zipfile.ZipFile(io.BytesIO(visitor.download(visitor.button("Download all")).read_bytes()))
    assert archive.read("volume.mrc") == volume
    assert b"hann" in archive.read("job.json")


def test_a_pasted_invite_logs_in_until_it_is_revoked(lab, visitor):
    lab.start_master()
    page = visitor.page
    visitor.expected_errors = "status of 40[13]"
    invite = lab.ask("invite", "--role", "user", "--name", "ada")["invite"]
    page.goto(visitor.origin)
    for text, answer in (
        (lab.invite_file("worker").read_text().strip(), "is for a machine"),
        (invite.replace("token=", "token=x"), "does not know that invite"),
        (invite.partition("#")[0], "not a whole invite"),
        (f"<{invite}>", "Overview"),
    ):
        visitor.field("Your invite").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(answer)
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)

    visitor.button("Log out").click()
    expect(visitor.field("Your invite")).to_be_focused()
    assert page.evaluate("localStorage.length") == 0
    visitor.log_in(invite)
    lab.run("revoke", "ada")
    expect(page.locator("main")).to_contain_text("has been revoked")


def test_output_shows_while_a_pack_runs_and_failures_by_their_cause(grid, visitor):
    gate, mended = grid.folder / "gate", grid.folder / "mended"
    script = f"echo begun; until [ -e {gate} ]; do sleep .05; done; [ -e {mended} ] || ! echo no luck >&2"
    job = grid.submit("--array", "1-2", "--retries", 0, "--", "sh", "-c", script)
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    expect(visitor.field("stdout")).to_contain_text("begun")
    gate.touch()
    expect(visitor.card("Failures")).to_contain_text(re.compile("2 packs.*on w1.*no luck"))
    expect(visitor.field("stderr")).to_contain_text("no luck")
    mended.touch()
    visitor.button("Retry").click()
    visitor.sees_state("done")
    expect(visitor.card("Failures")).to_have_count(0)
    expect(visitor.card("Output")).to_contain_text("Attempt 1 failed on w1: exited with status 1")
    with visitor.page.expect_download() as saving:
        visitor.button("stderr of attempt 1").click()
    assert saving.value.path().read_text() == "no luck\n"


def test_an_iterating_app_shows_its_curves(grid, visitor):
    grid.run("run", "simulate", "--box", 24, "--pixel", 6, "--particles", 100, "--snr", 1, "--out", "project")
    visitor.log_in()
    visitor.open("submit")
    visitor.page.get_by_role("radio", name="refine").check()
    visitor.choose("Choose a folder", grid.folder / "project")
    expect(visitor.field("Particles (required)")).to_have_value("project/particles.star")
    visitor.field("Reference").fill("project/true_map.mrc")
    visitor.field("Iterations").fill("1")
    visitor.submit()
    expect(visitor.card("Fourier shell correlation").locator(".curve")).to_have_attribute(
        "d", re.compile("L")
    )

    job = grid.submit("reconstruct", "project/particles.star", "--method", "sirt", "--iterations", 3)
    visitor.open(f"jobs/{job}")
    expect(visitor.card("Residual").locator(".curve")).to_have_attribute("d", re.compile("L"))


def test_lists_page_and_search_and_outlast_a_restart_without_disturbing_the_user(lab, visitor):
    master = lab.start_master()
    admin, page = Api.as_role(lab, "admin"), visitor.page
    for number in range(1, 31):
        admin.post("jobs", {"app": "command", "name": f"sweep {number}.", "params": {"argv": ["true"]}})
    visitor.log_in()
    visitor.open("jobs")
    visitor.button("Next").click()
    expect(visitor.row("sweep")).to_have_count(5)
    page.keyboard.type("/sweep 2")
    expect(visitor.row("sweep")).to_have_count(11)
    page.evaluate("scrollTo(0, 100)")

    visitor.expected_errors = "net::ERR_"
    master.kill()
    master.wait()
    expect(page.get_by_text("The master cannot be reached")).to_be_visible()
    lab.start_master()
    lab.run("pause", 29)
    expect(visitor.row("sweep 29.")).to_contain_text("paused")
    expect(page.get_by_text("The master cannot be reached")).to_be_hidden()
    expect(page.get_by_role("searchbox")).to_be_focused()
    assert page.evaluate("scrollY") == 100

    visitor.row("sweep 29.").get_by_role("button", name="Cancel").click()
    visitor.button("Cancel the job").click()
    expect(visitor.row("sweep 29.")).to_contain_text("cancelled")


def test_jobs_are_found_by_user_and_name_and_are_cancelled_and_deleted_together(lab, visitor):
    lab.start_master()
    ada = Api(lab, lab.ask("invite", "--role", "user", "--name", "ada")["token"])
    job = {"app": "command", "params": {"argv": ["true"]}}
    Api.as_role(lab, "admin").post("jobs", job | {"name": "sweep of the admin"})
    for name in ("no sweep", *(f"sweep {number}" for number in range(30))):
        ada.post("jobs", job | {"name": name})
    visitor.log_in()
    visitor.open("jobs")
    visitor.field("User").fill("ada")
    visitor.field("Search").fill("sweep 1*")
    expect(visitor.row("sweep")).to_have_count(11)
    visitor.field("Search").fill("sweep*")
    expect(visitor.row("sweep")).to_have_count(25)
    visitor.button("Select all").click()
    expect(visitor.field("Select job 32")).to_be_checked()
    visitor.field("Select job 32").uncheck()
    visitor.button("Cancel 29 jobs").click()
    visitor.button("Cancel them").click()
    expect(visitor.row("sweep 28")).to_contain_text("cancelled")
    visitor.button("Select all").click()
    visitor.button("Delete 29 jobs").click()
    visitor.button("Delete them").click()
    expect(visitor.row("sweep")).to_have_count(1)
    assert {(job["id"], job["state"]) for job in lab.ask("jobs")} == {
        (each, "waiting") for each in (1, 2, 32)
    }


def test_a_hidden_tab_asks_for_nothing(lab, visitor):
    lab.start_master()
    page = visitor.page
    page.clock.install()
    visitor.log_in()
    expect(visitor.card("Queue")).to_be_visible()
    page.evaluate(HIDE_TAB, True)
    page.evaluate(
        "() => { const real = fetch; window.asked = 0; fetch = (...all) => (asked++, real(...all)); }"
    )
    page.clock.run_for(60_000)
    assert page.evaluate("asked") == 0
    page.evaluate(HIDE_TAB, False)
    assert page.evaluate("asked") > 0


@pytest.mark.parametrize("page_saves", [True, False])
def test_download_then_delete_deletes_only_after_the_download(grid, visitor, page_saves):
    job = grid.submit("--", "echo", "precious")
    page = visitor.page
    # A dialog of the system's cannot be driven, so the answer is a file in the browser's own storage.
    target = "navigator.storage.getDirectory().then(root => root.getFileHandle('saved', { create: true }))"
    picker = f"showSaveFilePicker = () => {target}" if page_saves else "delete window.showSaveFilePicker"
    page.add_init_script(picker)
    visitor.log_in()
    visitor.open(f"jobs/{job}")
    if page_saves:
        visitor.expected_errors = "net::ERR_"
        page.route("**/archive", lambda route: route.abort(), times=1)
        visitor.button("Download, then delete").click()
        expect(page.get_by_text("the job is kept")).to_be_visible()
        visitor.button("Download, then delete").click()
    else:
        saved = visitor.download(visitor.button("Download, then delete")).read_bytes()
        assert len(grid.ask("jobs")) == 1
        visitor.button("It is complete: delete the job").click()
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    if page_saves:
        reading = "then(file => file.getFile()).then(file => file.arrayBuffer())"
        saved = bytes(page.evaluate(f"{target}.{reading}.then(bytes => [...new Uint8Array(bytes)])"))
    assert zipfile.ZipFile(io.BytesIO(saved)).read("1/stdout") == b"precious\n"


def test_an_admin_invites_drains_and_revokes(lab, visitor):
    lab.start_master()
    ScriptedWorker(lab, "bench-3")
    page = visitor.page
    visitor.log_in()
    visitor.button("Add a machine").click()
    visitor.button("Make the invite").click()
    line = visitor.field("The line that installs").inner_text()
    token = re.search(r"token=([\w-]+)", line)[1]
    masters_line = (lab.folder / "master/worker.install").read_text()
    assert line.replace(token, re.search(r"token=([\w-]+)", masters_line)[1]) + "\n" == masters_line
    assert lab.ask("tokens")[-1]["expires_at"]
    visitor.expected_errors = "404"
    visitor.button("Download the installer").click()
    expect(page.get_by_role("alert").filter(has_text="scripts/package --windows")).to_be_visible()
    program = random.randbytes(700_000)
    (lab.folder / "master/traygrid-setup.exe").write_bytes(program)
    assert visitor.download(visitor.button("Download the installer")).read_bytes() == program
    assert f"'{visitor.download(visitor.button('Save the invite')).read_text().strip()}'" in line
    page.keyboard.press("Escape")

    visitor.open("workers")
    visitor.button("Drain").click()
    expect(visitor.row("bench-3")).to_contain_text("draining")
    visitor.button("Revoke").click()
    visitor.button("Revoke the worker").click()
    expect(page.get_by_text("No machine has joined yet")).to_be_visible()

    visitor.open("admin")
    visitor.button("Invite a person").click()
    page.keyboard.type("ada\n")
    ada = Api(lab, re.search(r"token=([\w-]+)", visitor.field("The invite").inner_text())[1])
    assert ada.get("grid").json["name"] == "ada"
    visitor.button("Close").click()
    visitor.row("ada").get_by_role("button").click()
    visitor.button("Revoke the invite").click()
    expect(visitor.row("ada")).to_have_count(0)
    assert ada.get("grid").status == 401

    page.get_by_role("link", name="Audit trail").click()
    expect(visitor.row("drain")).to_have_count(1)


def test_an_admin_halts_and_resumes_a_release(lab, visitor):
    lab.start_master()
    publish(lab, "9.0")
    visitor.log_in()
    visitor.open("admin/releases")
    visitor.button("Halt").click()
    expect(visitor.row("9.0")).to_contain_text("halted")
    visitor.button("Resume").click()
    expect(visitor.row("9.0")).to_contain_text("canary")
