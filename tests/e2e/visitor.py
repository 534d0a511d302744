"""Somebody with a browser."""

import re

from lab import SLOWDOWN
from playwright.sync_api import expect

PATIENCE_MS = 30_000 * SLOWDOWN
expect.set_options(timeout=PATIENCE_MS)


class Visitor:
    def __init__(self, lab, context):
        self.lab = lab
        self.origin = f"https://127.0.0.1:{lab.port}"
        self.page = context.new_page()
        self.errors = []
        self.expected_errors = None  # A pattern, for a test that provokes some.
        self.page.on("pageerror", lambda error: self.errors.append(f"uncaught: {error}"))
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def log_in(self, invite=None):
        self.page.goto(invite or self.lab.invite_file("admin").read_text().strip())
        expect(self.button("Log out")).to_be_visible()

    def open(self, screen):
        self.page.goto(f"{self.origin}/#/{screen}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    def choose(self, button, paths):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files(paths)

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path()

    def submit(self):
        """Returns the job's number."""
        self.button("Submit the job").click()
        expect(self.page).to_have_url(re.compile(r"#/jobs/\d+$"))
        return int(self.page.url.rpartition("/")[2])

    def sees_state(self, state):
        expect(self.page.locator("h1 .badge")).to_have_text(state)

    def unexpected_errors(self):
        return [text for text in self.errors if not re.search(self.expected_errors or "(?!)", text)]
