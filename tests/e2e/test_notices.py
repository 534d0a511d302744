"""Telling of a job's end, to a real mail server and a web server on loopback."""

import re
import socket
from pathlib import Path

import pytest
import traygrid
from aiosmtpd.smtp import AuthResult
from api import Api, ScriptedWorker, command
from certificates import make_certificate
from lab import wait_until
from playwright.sync_api import expect
from receivers import Hooks, mail_server, server_tls

UNRULY_NAME = "größe =?x?= <!channel> @all `*b*` " + "é" * 70


@pytest.fixture
def hooks():
    with Hooks() as hooks:
        yield hooks


@pytest.fixture
def mailbox():
    with mail_server() as mailbox:
        yield mailbox


def cancelled_job(api, *targets):
    job = api.submit(command(notify=targets))
    assert api.post(f"jobs/{job}/cancel").status == 200
    return job


def notices_once(api, job, condition):
    def look():
        notices = api.get(f"jobs/{job}/notices").json["items"]
        return all(map(condition, notices)) and notices

    return wait_until(look, f"the notices of job {job}")


def is_settled(notice):
    return notice["state"] in ("delivered", "failed")


def restart(lab, master, *options):
    master.kill()
    master.wait()
    return lab.start_master(*options)


def test_each_end_is_told_and_users_text_stays_text(lab, hooks, mailbox):
    lab.start_master("--notify-url", f"{hooks.url}/hooks", "--notify-mail", "lab.example", *mailbox.options)
    lab.start_worker("w1", "--backends", "serial")
    targets = ["--notify", f"{hooks.url}/hooks/a?key=1", "--notify", "MailTo:Ada@Lab.Example"]
    last_line = "." * 160 + f" <{hooks.url}/x|here>"
    script = f"test -e {lab.folder}/mended || ! echo '{last_line}' >&2"
    job = lab.submit(*targets, "--name", UNRULY_NAME, "--retries", 0, "--", "sh", "-c", script)

    (body,), (mail,) = hooks.bodies("/hooks/a?key=1", 1), mailbox.mails(1)
    assert body["url"] == f"https://127.0.0.1:{lab.port}/#/jobs/{job}"
    told = body["job"]
    assert (told["id"], told["state"], told["name"], told["last_line"]) == (
        job,
        "failed",
        UNRULY_NAME,
        last_line,
    )
    assert told["error"] == lab.ask("show", job)["error"]
    assert not re.search(f"[<>]|@all|{hooks.url}", body["text"])
    assert not re.search(r"[*`]", re.sub(r"`[^`\n]+`", "", body["text"]))
    assert mailbox.envelopes[0].rcpt_tos == [mail["To"]] == ["Ada@lab.example"]
    assert mail["Subject"] == f"[Traygrid] Job {job} has failed: {UNRULY_NAME}"
    assert f"Last line: {last_line}" in mail.get_content().splitlines()
    assert all(line.isascii() and len(line) <= 78 for line in mailbox.envelopes[0].content.splitlines())

    (lab.folder / "mended").touch()
    lab.run("retry", job)
    assert hooks.bodies("/hooks/a?key=1", 2)[1]["id"] != body["id"]
    assert mailbox.mails(2)[1]["Subject"].startswith(f"[Traygrid] Job {job} is done")
    again = int(lab.run("rerun", job).stdout)
    assert hooks.bodies("/hooks/a?key=1", 3)[2]["job"]["id"] == again
    assert lab.ask("show", int(lab.run("rerun", job, "--notify", "none").stdout))["notices"] == []


def test_only_what_the_admin_allows_is_told(lab, hooks):
    master = lab.start_master()
    refused = lab.run("submit", "--notify", f"{hooks.url}/hooks/a", "--", "true", status=2).stderr
    assert "sends no notices" in refused and "--notify-url" in refused

    master = restart(lab, master, "--notify-url", f"{hooks.url}/hooks/")
    api = Api.as_role(lab, "user")
    problem = api.post("jobs", command(notify=[f"{hooks.url}/hooks2/a"])).json
    assert problem["field"] == "notify" and f"URLs under {hooks.url}/hooks/" in problem["detail"]
    hooks.statuses["/hooks/moved"] = 307
    (moved,) = notices_once(api, cancelled_job(api, f"{hooks.url}/hooks/moved"), is_settled)
    assert moved["state"] == "failed" and "redirects are not followed" in moved["problem"]

    job = api.submit(command(notify=[f"{hooks.url}/hooks/a"]))
    restart(lab, master)
    lab.run("cancel", job)
    notices_once(api, job, is_settled)
    assert re.search("could not be delivered: .* is not allowed", lab.run("show", job).stdout)
    assert [path for path, _ in hooks.calls] == ["/hooks/moved"]


def test_a_target_is_judged_by_its_parts_and_not_by_how_it_begins(lab, hooks, mailbox):
    url, host = f"{hooks.url}/hooks", hooks.url.removeprefix("http://")
    lab.start_master(
        "--notify-url", url, "--notify-mail", "Lab.example", "bo@guests.example", *mailbox.options
    )
    api = Api.as_role(lab, "user")
    untidy = [f" HTTP://{host}/hooks/A?b=%2F ", f"{url}/A?b=%2F", "none", "mailto:Bo@GUESTS.example"]
    job = api.submit(command(notify=untidy))
    assert api.get(f"jobs/{job}/submission").json["notify"] == [f"{url}/A?b=%2F", "mailto:Bo@guests.example"]

    climbs = ["..", "%2e%2E", "..;", "a%2f..%2f..", "%252e%252e", "a\\..\\..", "a b", "a\r\nb"]
    addresses = ["", "ada", "@lab.example", "cy@guests.example", "ada@sub.lab.example", "ada@mylab.example"]
    addresses += [f"cy{joint}@lab.example" for joint in ("%guests.example", "@guests.example", ",a", "\r\na")]
    with Hooks() as other:
        places = [f"{url}2", hooks.url, f"{hooks.url}?/hooks", f"{hooks.url}#/hooks", f"{host}/hooks"]
        places += [
            url.replace("http", "https", 1),
            url.replace("127.0.0.1", "localhost"),
            f"{other.url}/hooks",
        ]
        places += [other.url.replace("//", f"//{host}@") + "/hooks", *(f"{url}/{each}" for each in climbs)]
        for target in ["", *(f"{each}/sesame" for each in places), *(f"mailto:{each}" for each in addresses)]:
            reply = api.post("jobs", command(notify=[target]))
            assert (reply.status, reply.json["field"]) == (400, "notify"), target
            assert b"sesame" not in reply.body
    assert "mailto:cy@lab.example" in api.post("jobs", command(notify=["cy@lab.example"])).json["detail"]
    assert "10 targets" in api.post("jobs", command(notify=[url] * 11)).json["detail"]


def test_a_webhooks_url_is_its_owners_secret(lab, hooks):
    lab.start_master("--notify-url", hooks.url)
    ada, admin, url = Api.as_role(lab, "user"), Api.as_role(lab, "admin"), f"{hooks.url}/sesame"
    hooks.statuses["/sesame"] = 404
    job = ada.submit(command(notify=[url]))
    lease = ScriptedWorker(lab, "w1").sync()
    assert lease["leases"]
    ada.post(f"jobs/{job}/cancel")
    notices_once(ada, job, is_settled)
    wait_until(lambda: "HTTP 404" in lab.log("master"), "the log's line")
    assert ada.get(f"jobs/{job}/submission").json["notify"] == [url]
    assert ada.get(f"jobs/{ada.post(f'jobs/{job}/rerun').json['id']}/submission").json["notify"] == [url]

    admins_rerun = admin.post(f"jobs/{job}/rerun").json["id"]
    shown = [lab.ask("show", job), lab.ask("show", admins_rerun), lab.ask("audit"), lab.log("master"), lease]
    assert "sesame" not in str(shown)
    waiting = lab.start(
        "run", "traygrid", "run", "--notify", url, f"--notify={url}", "--out", "out", "--", "true"
    )
    wait_until(lambda: admin.get(f"jobs/{admins_rerun + 1}").status == 200, "the job")
    assert b"sesame" not in Path(f"/proc/{waiting.pid}/cmdline").read_bytes()


def test_a_notice_outlasts_a_restart_and_is_tried_for_a_bounded_time(lab, hooks):
    master = lab.start_master("--notify-url", hooks.url)
    api = Api.as_role(lab, "user")
    hooks.statuses |= {"/silent": None, "/away": 503, "/gone": 503}
    job = cancelled_job(api, *(f"{hooks.url}/{path}" for path in ("silent", "away", "fine")))
    hooks.bodies("/away", 2)
    assert "not delivered yet: it answered HTTP 503" in lab.run("show", job).stdout
    assert len(hooks.bodies("/silent")) == len(hooks.bodies("/fine")) == 1

    master.kill()
    master.wait()
    hooks.statuses = {"/gone": 503}
    lab.start_master("--notify-url", hooks.url, "--notify-retry", "1s")
    (gone,) = notices_once(api, cancelled_job(api, f"{hooks.url}/gone"), is_settled)
    assert gone["state"] == "failed" and len(hooks.bodies("/gone")) > 1
    notices_once(api, job, lambda notice: notice["state"] == "delivered")
    assert len(hooks.bodies("/fine")) == 1


def test_mail_and_webhooks_need_a_certificate_that_passes(lab):
    make_certificate(lab.folder, "lab")
    tls = server_tls(lab.folder, "lab")
    (lab.folder / "login").write_bytes(b"\xef\xbb\xbfgrid\r\nopen: sesame\r\n")

    def check_login(_server, _session, _envelope, _mechanism, login):
        return AuthResult(success=login == (b"grid", b"open: sesame"), handled=False)

    strict = {"require_starttls": True, "auth_required": True, "authenticator": check_login}
    with mail_server(tls_context=tls, **strict) as mailbox, Hooks(tls) as hooks:
        options = ["--notify-url", hooks.url, "--notify-mail", "lab.example", "--mail-login", "login"]
        master = lab.start_master(*options, *mailbox.options)
        api = Api.as_role(lab, "user")
        job = cancelled_job(api, hooks.url, "mailto:ada@lab.example", "mailto:nobody@lab.example")
        notices_once(api, job, lambda notice: "--notify-ca-bundle" in (notice["problem"] or ""))
        assert mailbox.mails() == hooks.calls == []

        restart(lab, master, *options, *mailbox.options, "--notify-ca-bundle", "lab.pem")
        notices = notices_once(api, job, is_settled)
        assert [notice["state"] for notice in notices] == ["delivered", "delivered", "failed"]
        assert "550" in notices[2]["problem"]
        assert mailbox.mails(1)[0]["Subject"] == f"[Traygrid] Job {job} was cancelled: command"


def test_mail_does_not_leave_localhost_in_the_clear_unless_the_admin_says_so(lab):
    with mail_server("127.0.0.2") as mailbox:
        options = ["--notify-mail", "lab.example", *mailbox.options]
        master = lab.start_master(*options)
        api = Api.as_role(lab, "user")
        job = cancelled_job(api, "mailto:ada@lab.example")
        (notice,) = notices_once(api, job, lambda notice: notice["problem"])
        assert notice["state"] == "pending" and "--mail-tls" in notice["problem"]
        assert mailbox.mails() == []

        restart(lab, master, *options, "--mail-tls", "off")
        assert mailbox.mails(1)[0]["To"] == "ada@lab.example"
        for wrong, complaint in [
            ([*options, "--mail-tls", "off", "--mail-login", "login"], "password unencrypted"),
            (options[:2], "needs --mail-server"),
        ]:
            assert complaint in lab.run(*wrong, program="traygrid-master", status=2).stderr


def test_a_silent_mail_server_does_not_keep_the_master_from_stopping(lab):
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = ["--mail-server", f"127.0.0.1:{server.getsockname()[1]}", "--mail-from", "grid@lab.example"]
        master = lab.start_master("--notify-mail", "lab.example", *options)
        cancelled_job(Api.as_role(lab, "user"), "mailto:ada@lab.example")
        with server.accept()[0] as connection:
            connection.sendall(b"220 mailbox\r\n")
            assert connection.recv(100).startswith(b"EHLO")
            master.terminate()
            assert master.wait(15) == 0


def test_a_user_cannot_flood_a_mailbox(lab, mailbox):
    lab.start_master("--notify-mail", "lab.example", *mailbox.options)
    ada, bob = Api.as_role(lab, "user"), Api.as_role(lab, "user", "bob")
    first = ada.submit(command())
    followers = [ada.submit(command(after=[first], notify=["mailto:cy@lab.example"])) for _ in range(30)]
    ada.post(f"jobs/{first}/cancel")
    (digest,) = mailbox.mails(1)
    assert digest["Subject"] == "[Traygrid] 30 jobs have ended, of which 30 failed"
    assert re.findall(r"^Job (\d+)", digest.get_content(), re.MULTILINE) == list(map(str, followers))

    for _ in range(3):
        job = cancelled_job(ada, *(f"mailto:cy+{tag}@lab.example" for tag in range(10)))
        notices = notices_once(ada, job, lambda notice: notice["state"] == "delivered" or notice["problem"])
    assert {notice["state"] for notice in notices} == {"pending"}
    notices_once(bob, cancelled_job(bob, "mailto:cy@lab.example"), is_settled)
    assert len(mailbox.mails()) == 20 + 1


def test_python_and_the_page_ask_for_notices_and_show_them(lab, hooks, visitor):
    lab.start_master("--notify-url", hooks.url)
    hooks.statuses["/gone"] = 410
    with traygrid.connect(lab.invite_file("admin"), progress=False) as grid:
        job = grid.submit(["true"], notify=f"{hooks.url}/a")
        assert job.rerun().notices() == [traygrid.Notice(f"{hooks.url}/...", "waiting", None)]

    visitor.log_in()
    visitor.open(f"jobs/{job.id}/again")
    visitor.page.get_by_text("Job options").click()
    expect(visitor.field("Notify")).to_have_value(f"{hooks.url}/a")
    visitor.field("Notify").fill(f"{hooks.url}/gone")
    again = visitor.submit()
    expect(visitor.card("Notices")).to_contain_text("will be told when the job ends")
    lab.run("cancel", again)
    expect(visitor.card("Notices")).to_contain_text("could not be delivered: it answered HTTP 410")
