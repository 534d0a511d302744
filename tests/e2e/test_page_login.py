"""The page's sessions, and `traygrid open`."""

import http.client
import os
import re
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from api import Api, token_of
from lab import wait_until
from playwright.sync_api import expect
from test_clocks import WallClock
from visitor import PATIENCE_MS, Visitor

KEY = {"Traygrid-Page-Key": "k" * 32}


def begin_session(api):
    """Returns the headers that bear it."""
    return KEY | {"Cookie": api.post("session", headers=KEY).headers["Set-Cookie"].partition(";")[0]}


def open_page(lab):
    """Returns the process, and the link that it has given to the desktop's browser."""
    opener, link = lab.folder / "xdg-open", lab.folder / "link"
    opener.write_text(f'#!/bin/sh\necho "$1" > {link}.new; mv {link}.new {link}\n')
    opener.chmod(0o755)
    relay = lab.start("open", "traygrid", "open", under=["env", f"PATH={lab.folder}:{lab.env['PATH']}"])
    wait_until(link.exists, "the browser to be started")
    return relay, link.read_text().strip()


def status_at(link, method, path, headers):
    with closing(http.client.HTTPConnection(urlsplit(link).netloc)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse().status


def test_open_shows_the_page_without_a_warning_and_the_login_outlasts_a_restart(lab, browser):
    master = lab.start_master()
    lab.start_worker("w1", "--cpus", 1, "--backends", "serial")
    content = os.urandom(3 << 20)
    (lab.folder / "input").write_bytes(content)
    relay, link = open_page(lab)
    assert link in lab.log("open")
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        visitor = Visitor(lab, context)
        page, visitor.origin = visitor.page, link.partition("/#")[0]
        visitor.log_in(link)
        visitor.open("submit")
        visitor.choose("Choose files", lab.folder / "input")
        visitor.field("Command (required)").fill("cat input")
        job = visitor.submit()
        visitor.sees_state("done")
        assert visitor.errors == []

        master.kill()
        expect(page.locator("#offline")).to_be_visible()
        lab.start_master()
        expect(page.locator("#offline")).to_be_hidden()
        page.reload()
        assert content in visitor.download(visitor.button("Download all")).read_bytes()
        assert page.url.endswith(f"#/jobs/{job}")

        (cookie,) = context.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
        assert lab.token("admin") not in f"{link} {context.storage_state()}"
        (key,) = page.evaluate("Object.values(localStorage)")
        session = {"Traygrid-Page-Key": key, "Cookie": f"{cookie['name']}={cookie['value']}"}
        assert status_at(link, "GET", "/api/v1/grid", session) == 200
        assert Api(lab).get("grid", headers=session).status == 401
        assert Api(lab, token_of(link)).post("session", headers=KEY).status == 401

        visitor.button("Log out").click()
        expect(visitor.field("Your invite")).to_be_visible()
        assert status_at(link, "GET", "/api/v1/grid", session) == 401
        visitor.log_in(link)
    relay.terminate()
    assert relay.wait() == 0


@pytest.mark.sqlite_only
def test_open_lends_the_token_to_nothing_but_a_login_at_the_pinned_master(lab):
    master = lab.start_master()
    _, link = open_page(lab)
    secret = KEY | {"Authorization": f"Bearer {token_of(link)}"}
    assert status_at(link, "POST", "/api/v1/session", secret) == 200
    assert status_at(link, "POST", "/api/v1/session", KEY) == 401
    assert status_at(link, "GET", "/api/v1/jobs", secret) == 401
    assert status_at(link, "POST", "/api/v1/session", secret | {"Host": "elsewhere.test"}) == 403

    master.terminate()
    master.wait()
    for name in ("ca.key", "ca.pem"):
        (lab.folder / "master" / name).unlink()
    lab.start_master()
    assert status_at(link, "POST", "/api/v1/session", secret) == 502
    assert "cannot be trusted" in lab.log("open")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second account")
def test_open_serves_no_other_account(lab):
    lab.start_master()
    _, link = open_page(lab)
    fetch = ["curl", "-qfsS", "--noproxy", "*", link]
    assert b"Traygrid" in subprocess.run(fetch, capture_output=True).stdout
    refused = subprocess.run(fetch, capture_output=True, user="nobody", cwd="/")
    assert refused.stdout == b""
    assert re.search(b"Empty reply|reset by peer", refused.stderr)


def test_the_page_keeps_no_token_not_even_an_earlier_versions(lab, visitor):
    lab.start_master()
    visitor.page.goto(visitor.origin)
    visitor.page.evaluate("token => localStorage.setItem('traygrid.token', token)", lab.token("admin"))
    visitor.log_in()
    assert lab.token("admin") not in str(visitor.page.context.storage_state())
    (cookie,) = visitor.page.context.cookies()
    assert (cookie["httpOnly"], cookie["secure"], cookie["sameSite"]) == (True, True, "Strict")


@pytest.mark.sqlite_only
def test_a_session_needs_both_halves_and_ends_by_logout_revocation_or_age(lab):
    clock = WallClock(lab)
    master = lab.start_master(under=clock.faked)
    nobody, ada, admin = Api(lab), Api.as_role(lab, "user"), Api.as_role(lab, "admin")
    left, revoked, aged = begin_session(ada), begin_session(ada), begin_session(admin)

    def works(headers):
        return {200: True, 401: False}[nobody.get("grid", headers=headers).status]

    assert nobody.get("grid", headers=left).json["name"] == "ada"
    assert not any(works({name: value}) for name, value in left.items())
    assert nobody.post("session", headers=left).status == 403
    assert ada.post("session").status == 400
    assert Api.as_role(lab, "worker").post("session", headers=KEY).status == 403

    ticket = nobody.post("tickets", {"path": "/api/v1/jobs"}, headers=left).json["url"]
    assert nobody.get(ticket).status == 200
    assert "Max-Age=0" in nobody.call("DELETE", "session", headers=left).headers["Set-Cookie"]
    assert nobody.get(ticket).status == 401
    master.kill()
    master.wait()
    lab.start_master(under=clock.faked)
    assert list(map(works, (left, revoked, aged))) == [False, True, True]
    lab.run("revoke", "ada")
    assert list(map(works, (revoked, aged))) == [False, True]
    clock.set("+13h")
    assert not works(aged)


def test_the_line_on_the_page_installs_a_client_that_logs_in(lab, visitor):
    lab.start_master()
    visitor.log_in()
    line = visitor.field("The line that installs the client")
    visitor.field("System of the client").select_option("any")
    expect(line).to_contain_text("-any.whl#sha256=")
    visitor.field("System of the client").select_option("linux")
    expect(line).to_contain_text("manylinux")
    subprocess.run([sys.executable, "-m", "venv", lab.folder / "fresh"], check=True)
    script = f". fresh/bin/activate && {line.inner_text()} --no-deps --no-index && command -v traygrid"
    script += ' && traygrid login "$0"'
    invite = lab.ask("invite", "--role", "user", "--name", "ada")["invite"]
    said = subprocess.check_output(
        ["sh", "-c", script, invite], cwd=lab.folder, env=lab.env, stderr=subprocess.STDOUT, text=True
    )
    assert re.search("fresh/bin/traygrid\n.*as ada", said)
