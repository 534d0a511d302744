"""Debian's Chromium under Playwright, for the page's tests and benchmark. It can reach only loopback."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

SWITCHES = [
    "--disable-background-networking",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        if program is None:
            raise RuntimeError("Chromium is missing: install Debian's package 'chromium'")
        with playwright.chromium.launch(executable_path=program, args=SWITCHES) as browser:
            yield browser
