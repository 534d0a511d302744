"""Single sign-on, by way of a real nginx."""

import os
import re

import pytest
import requests
from api import Api, command
from nginx import PASSWORD, Nginx
from playwright.sync_api import expect
from test_names import person
from visitor import PATIENCE_MS, Visitor

KEY = {"Traygrid-Page-Key": "k" * 40}


@pytest.fixture
def proxy(lab):
    return Nginx(lab, ["ada", "ADA", "grace", "Admin", "zoë"])


class Browser(requests.Session):
    """Like a real one, it sends the proxy's password with every request."""

    def __init__(self, proxy, account):
        super().__init__()
        self.url = proxy.url
        self.trust_env = False
        self.verify = str(proxy.certificate)
        self.auth = account and (account.encode(), PASSWORD)

    def ask(self, method, route, json=None, headers=KEY):
        with self:
            return self.request(method, f"{self.url}/api/v1/{route}", json=json, headers=headers)

    def sign_on(self):
        return self.ask("POST", "sign-on")


def test_nobody_but_the_proxy_is_believed_and_only_to_begin_a_session(lab, proxy):
    claim = KEY | {"Remote-User": "ada"}
    for headers in (claim, claim | {"Traygrid-Proxy-Secret": "x" * 64}):
        assert Api(lab).post("sign-on", headers=headers).status == 403
    stranger = Browser(proxy, None)
    assert stranger.ask("POST", "sign-on", headers=claim).status_code == 401
    assert stranger.ask("POST", "sign-on/", headers=claim).status_code == 403
    grace = Browser(proxy, "grace")
    grid = grace.ask("POST", "sign-on", headers=claim).json()
    assert (grid["name"], grid["role"]) == ("grace", "user")
    assert Browser(proxy, "zoë").sign_on().json()["name"] == "zoë"
    assert grace.ask("POST", "jobs", command()).status_code == 201
    assert grace.ask("POST", "session").status_code == 403

    # Another site can have the browser send the password and the cookie, but not the page's key.
    assert grace.ask("POST", "jobs", command(), headers={}).status_code == 401
    assert grace.ask("POST", "sign-on", headers={}).status_code == 400
    assert grace.ask("POST", "sign-on", headers=KEY | {"Sec-Fetch-Site": "same-site"}).status_code == 403
    vouched = claim | {"Traygrid-Proxy-Secret": proxy.secret_file.read_text().strip()}
    assert Api(lab).post("jobs", command(), headers=vouched).status == 401

    proxy.master.terminate()
    proxy.master.wait()
    lab.start_master()
    assert Api(lab).post("sign-on", headers=vouched).status == 403
    assert grace.ask("GET", "jobs").status_code == 401


def test_a_sign_on_takes_nobodys_name_and_stays_out_once_removed(lab, proxy):
    job = person(lab, "ada").submit(command())
    ada, shouting, grace = (Browser(proxy, account) for account in ("ada", "ADA", "grace"))
    for browser in (ada, shouting, Browser(proxy, "Admin")):
        assert "is taken" in browser.sign_on().json()["detail"]
    lab.run("user", "set", "ada", "--sign-on", "ada", "--role", "admin")
    assert ada.sign_on().json()["role"] == "admin"
    assert ada.ask("GET", f"jobs/{job}").status_code == 200
    assert "that spelling" in shouting.sign_on().json()["detail"]
    assert "belongs to" in lab.run("user", "set", "admin", "--sign-on", "Ada", status=None).stderr

    own = Api(lab, ada.ask("POST", "own-invites").json()["token"])
    assert (own.get("grid").json["name"], own.post("own-invites").status) == ("ada", 403)
    grace.sign_on()
    lab.run("user", "remove", "ada")
    lab.run("revoke", "grace")
    assert (ada.ask("GET", "jobs").status_code, own.get("jobs").status) == (401, 401)
    for browser in (ada, shouting, grace):
        assert "has removed" in browser.sign_on().json()["detail"]

    person(lab, "lovelace")
    lab.run("user", "set", "lovelace", "--sign-on", "ada")
    grid = ada.sign_on().json()
    assert (grid["name"], grid["role"], ada.ask("GET", "jobs").json()["items"]) == ("lovelace", "user", [])


def test_an_invited_person_who_was_removed_cannot_sign_on_under_the_freed_name(lab, proxy):
    person(lab, "ada")
    lab.run("user", "remove", "ada")
    assert "has removed" in Browser(proxy, "ada").sign_on().json()["detail"]


def test_a_newcomer_gets_from_the_page_to_a_result_through_the_proxy(lab, proxy, browser):
    lab.env["SSL_CERT_FILE"] = str(proxy.certificate)
    invite = f"{proxy.url}/#token={lab.token('worker')}"
    lab.start_worker("w", "--cpus", 1, "--backends", "serial", invite=invite)
    account = {"username": "grace", "password": PASSWORD}
    with browser.new_context(ignore_https_errors=True, http_credentials=account) as context:
        context.set_default_timeout(PATIENCE_MS)
        visitor = Visitor(lab, context)
        visitor.log_in(proxy.url)
        visitor.button("Get my invite").click()
        labels = ("The line that logs in directly", "The line that logs in")
        invites = [re.search('"(.*)"', visitor.field(label).inner_text())[1] for label in labels]

        (lab.folder / "data.bin").write_bytes(data := os.urandom(3 << 20))
        del lab.env["TRAYGRID_INVITE"]
        for invite in invites:
            assert "as grace" in lab.run("login", invite).stderr
        lab.run("wait", job := lab.submit("--input", "data.bin", "--", "wc", "-c", "data.bin"))
        assert lab.run("logs", job, 1).stdout == f"{len(data)} data.bin\n"
        assert visitor.unexpected_errors() == []

        visitor.button("Close").click()
        visitor.button("Log out").click()
        visitor.button("Go on as grace").click()
        expect(visitor.card("Queue")).to_be_visible()
        Api.as_role(lab, "admin").post("users/grace/remove")
        expect(visitor.page.get_by_text("has removed 'grace'")).to_be_visible()


@pytest.mark.parametrize(
    ("text", "mode", "complaint"), [("x" * 64, 0o644, "chmod 600"), ("secret", 0o600, "32 or more")]
)
def test_a_secret_that_is_none_is_refused(lab, text, mode, complaint):
    (lab.folder / "secret").write_text(text)
    (lab.folder / "secret").chmod(mode)
    with pytest.raises(RuntimeError, match=complaint):
        lab.start_master("--sign-on-secret", "secret")
