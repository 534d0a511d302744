"""Users' text stays text on the page, results cannot run as it, and other sites cannot act through it."""

import http.server
import threading

import pytest
from api import Api
from playwright.sync_api import expect

MARKUP = "<img src=x id=planted onerror=alert(1)>"
FORGED_POST = "url => fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(String)"
FRAMING = """src => new Promise(onload => {
  document.body.append(Object.assign(document.createElement("iframe"), { src, onload }));
})"""


@pytest.fixture
def other_site():
    """The address of a page on another port."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>Another site")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_markup_stays_text_on_every_screen_and_fits_a_phone(lab, visitor):
    lab.start_master()
    lab.start_worker(MARKUP, "--cpus", 1, "--backends", "serial", "--tag", MARKUP, data="w1")
    (lab.folder / "table.csv").write_text(f"{MARKUP},n\n{MARKUP},1\n")
    (lab.folder / MARKUP).write_text("an input")
    script = 'echo "$0" | tee "$0.txt"; echo "$0" >&2; exit 3'
    options = ("--name", MARKUP, "--table", "table.csv", "--collect", "*.txt", "--retries", 0)
    job = lab.submit(*options, "--", "sh", "-c", script, MARKUP)
    lab.run("wait", job, status=1)
    lab.submit("--name", MARKUP + "x" * 150, "--needs", "elsewhere", "--", "true")
    page = visitor.page
    page.set_viewport_size({"width": 360, "height": 740})
    visitor.log_in(lab.ask("invite", "--role", "admin", "--name", MARKUP)["invite"])

    def check(*places):
        for place in places:
            expect(place).to_contain_text(MARKUP)
        assert page.locator("#planted").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    for screen in ("jobs", "", "workers", "admin", "admin/audit"):
        visitor.open(screen)
        check(page.locator("main table"), page.locator("header"))
    visitor.open(f"jobs/{job}")
    cards = map(visitor.card, ("Failures", "Timeline", "Packs"))
    check(page.locator("h1"), visitor.field("stdout"), visitor.field("stderr"), *cards)
    visitor.open("submit")
    visitor.choose("Choose files", lab.folder / MARKUP)
    visitor.field("Packs").select_option("table")
    visitor.choose("Choose a table", lab.folder / "table.csv")
    check(visitor.card("Files"), visitor.card("The command"))
    visitor.open("admin/releases")
    expect(page.get_by_text("No release has been published")).to_be_visible()


def test_the_policy_stops_markup_and_scripts_that_slip_in(lab, visitor):
    lab.start_master()
    visitor.page.goto(visitor.origin)
    visitor.expected_errors = "Trusted|Content Security Policy"
    attempts = """async () => {
      const fails = action => Promise.resolve().then(action).then(() => false, () => true);
      return [
        await fails(() => (document.body.innerHTML = "<b>markup</b>")),
        await fails(() => (document.createElement("script").text = "1")),
        await fails(() => fetch("data:,elsewhere")),
      ];
    }"""
    assert visitor.page.evaluate(attempts) == [True, True, True]


def test_an_html_result_cannot_run_as_the_page(grid, visitor):
    html = "<html><script>localStorage.ran = 'yes'</script>"
    job = grid.submit("--collect", "*.html", "--", "sh", "-c", 'echo "$0" | tee report.html', html)
    grid.run("wait", job)
    visitor.log_in()
    page, pack = visitor.page, f"/api/v1/jobs/{job}/packs/1"
    for path in (f"{pack}/files/report.html", f"{pack}/stdout"):
        url = Api.as_role(grid, "admin").post("tickets", {"path": path}).json["url"]
        with page.expect_download() as started:
            page.evaluate("url => void (location.href = url)", url)
        assert started.value.path().read_text().strip() == html
    assert page.evaluate("localStorage.ran") is None


def test_another_site_cannot_act_with_the_login(lab, visitor, other_site):
    lab.start_master()
    job = lab.submit("--", "true")
    visitor.log_in()
    page = visitor.page
    visitor.expected_errors = "CORS|net::ERR_|frame-ancestors|status of 40[15]"

    page.goto(other_site)
    cancel = f"{visitor.origin}/api/v1/jobs/{job}/cancel"
    with page.expect_response(cancel) as answer:
        page.evaluate(FORGED_POST, cancel)
    assert answer.value.status == 401
    assert lab.ask("show", job)["state"] == "waiting"
    page.evaluate(FRAMING, visitor.origin)
    assert any("frame-ancestors" in error for error in visitor.errors)

    # Nor can it swap the login for one of its own by a link.
    page.goto(lab.ask("invite", "--role", "user", "--name", "mallory")["invite"])
    visitor.button("Go back").click()
    expect(page.locator(".account")).to_contain_text("admin")
