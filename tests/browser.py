"""Headless Chromium, driven by Playwright, with a log of what a page does wrong."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Page, sync_playwright


@dataclass
class Visit:
    page: Page
    errors: list[str] = field(default_factory=list)  # uncaught, or written to the console
    requests: list[str] = field(default_factory=list)  # every address, the page's own first


@contextmanager
def chromium():
    """A browser. Without Chromium the test is skipped, except in CI, where it fails."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]  # Playwright turns off background networking
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@contextmanager
def visit(browser, url, width=1280, height=900, **options):
    """Open `url` in a new window, with options such as `color_scheme="dark"`."""
    with browser.new_page(viewport={"width": width, "height": height}, **options) as page:
        seen = Visit(page)

        def log(message):
            if message.type == "error":
                seen.errors.append(message.text)

        page.on("console", log)
        page.on("pageerror", lambda error: seen.errors.append(str(error)))
        page.on("request", lambda request: seen.requests.append(request.url))
        page.goto(url)
        yield seen
