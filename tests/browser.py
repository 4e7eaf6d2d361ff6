"""Headless Chromium, driven by Playwright, with a log of what a page does wrong."""

import os
import re
import shutil
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
import uvicorn
from playwright.sync_api import Page, expect, sync_playwright

expect.set_options(timeout=30_000)  # other tests may hold every core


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


@contextmanager
def in_thread(app):
    """Serve a web application on loopback, and yield its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def colour(element, name="color"):
    """One of its computed colours, as red, green and blue from 0 to 255."""
    value = element.evaluate("(element, name) => getComputedStyle(element)[name]", name)
    return [float(part) for part in re.findall(r"[\d.]+", value)[:3]]


def contrast(one, other):
    """The ratio of WCAG 2, which asks 4.5 of text and 3 of graphics."""
    darker, lighter = sorted(
        sum(
            weight * (v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4)
            for weight, v in zip((0.2126, 0.7152, 0.0722), (v / 255 for v in rgb), strict=True)
        )
        for rgb in (one, other)
    )
    return (lighter + 0.05) / (darker + 0.05)
