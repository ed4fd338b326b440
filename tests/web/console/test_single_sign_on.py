"""The whole way, with a real browser, a real provider on another site, and the real command."""

import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.server import problem


@pytest.fixture
def page(browser, sso):
    page = browser.new_page(base_url=sso.url)
    yield page
    page.close()


def pass_through_provider(page, subject):
    page.get_by_role("link", name="Sign in with single sign-on").click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_from_skillyard_login_to_being_disabled(page, sso, provider, tmp_path):
    provider.add("ann", "platform", name="Example Person")
    provider.sign_in(sso, "bo", "developers")
    command = [sys.executable, "-m", "skillyard", "login", sso.url, "--browser"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as login:
        try:
            url = next(line.strip() for line in login.stderr if "/console/login" in line)
            code = next(line.split()[3] for line in login.stderr if "the code" in line)
            page.goto(url)
            pass_through_provider(page, "ann")
            page.get_by_label("The code").fill(code)
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Approve").click()
            expect(page.get_by_role("status")).to_contain_text("Go back to its terminal")
            assert "as ann@example.com (agent)" in login.communicate(timeout=60)[0]
        finally:
            login.kill()
    stored = json.loads((tmp_path / "skillyard/credentials.json").read_text())
    machine = sso.connect(stored["tokens"][sso.url])

    page.get_by_role("link", name="People").click()
    expect(page.get_by_text("bo@example.com", exact=True)).to_be_visible()
    page.get_by_label("Name or e-mail").fill("example pers")
    page.keyboard.press("Enter")
    expect(page.get_by_text("bo@example.com", exact=True)).to_have_count(0)
    page.get_by_text("Disable…").click()
    page.get_by_role("button", name="Disable ann@example.com").click()
    pass_through_provider(page, "ann")
    expect(page.get_by_role("alert")).to_contain_text("disabled your access")
    problem(machine.get("/v1/whoami"), 401, "token_revoked")


def test_a_typed_form_survives_the_way_to_the_provider_and_back(page, sso, provider):
    provider.add("ann", "platform")
    page.goto("/console/namespaces")
    pass_through_provider(page, "ann")
    page.locator("input[name=name]").fill("typed-before")
    sso.sql("UPDATE console_sessions SET expires_at = now()")
    page.keyboard.press("Enter")
    pass_through_provider(page, "ann")
    expect(page.locator("input[name=name]")).to_have_value("typed-before")
    assert len(sso.admin.items("/v1/namespaces")) == 1
