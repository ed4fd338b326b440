"""A real browser, shared by the console's tests."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


# Playwright keeps an event loop running, so it must stop before other folders call `asyncio.run`.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("No chromium on PATH: apt install chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_console(browser, server):
    """Signs in, in a browser profile of its own. Nothing may fail, or leave the server."""
    pages, faults = [], []

    def check_request(request):
        if not request.url.startswith(server.url):
            faults.append(request.url)

    def open_as(token, path="", **options):
        page = browser.new_page(base_url=server.url, **options)
        pages.append(page)
        page.on("request", check_request)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.goto(f"/console{path}")
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    yield open_as
    for page in pages:
        page.close()
    assert faults == []
