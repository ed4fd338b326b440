"""`skillyard login` through the browser, and `skillyard person`."""

import json
import re

import pytest

from skillyard._hooks import wording
from skillyard._hooks.connections import Refused, call
from skillyard.cli import browser_login, login
from tests.support.server import problem
from tests.support.sso import decide


@pytest.fixture
def server(sso):
    return sso


@pytest.fixture
def confirm_as(monkeypatch):
    """Has this visitor answer each code as soon as the command shows it."""

    def arrange(visitor, decision="approve"):
        def note(text):
            if found := re.search(r"the code (\S+)", text):
                decide(visitor, found[1], decision)

        monkeypatch.setattr(browser_login, "note", note)

    return arrange


def test_a_login_is_replaced_and_ended_on_the_server_too(run, sso, provider, confirm_as, agent):
    def log_in(*arguments, **options):
        run("login", *arguments, token="", **options)
        return sso.connect(run("whoami", "--show-token", token="").out.strip())

    confirm_as(provider.sign_in(sso, "ann", "platform"))
    first, second = log_in("--browser"), log_in("--browser")
    problem(first.get("/v1/whoami"), 401, "token_revoked")
    assert second.read("/v1/whoami")["role"] == "agent"
    assert run("logout", "--json").json["revoked"]
    problem(second.get("/v1/whoami"), 401, "token_revoked")

    third = log_in("--browser")
    assert log_in(stdin=agent.token.encode()).token == agent.token
    problem(third.get("/v1/whoami"), 401, "token_revoked")
    assert not run("logout", "--json").json["revoked"]
    assert agent.read("/v1/whoami")["name"] == "agent"

    confirm_as(provider.sign_in(sso, "ann", "platform"), "deny")
    assert "denied" in run("login", "--browser", exits=3).err


def test_a_terminal_gets_the_prompt_only_without_single_sign_on(
    sso, start_server, provider, confirm_as, agent, monkeypatch, capsys
):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr(login, "getpass", lambda _: agent.token)
    confirm_as(provider.sign_in(sso, "ann", "developers"))
    for url, name in ((sso.url, "ann@example.com"), (start_server().url, "agent")):
        login.login(url, as_json=True)
        assert json.loads(capsys.readouterr().out)["name"] == name


def test_a_disabled_person_is_told_to_log_in_again(run, sso, provider, confirm_as):
    confirm_as(provider.sign_in(sso, "ann", "leads", name="Example Person"))
    run("login", "--browser", token="")
    assert re.search(r"Example Person +reviewer +default +1", run("person", "list", "pers").out)
    assert "Disabled" in run("person", "disable", "ann@example.com").out
    assert "disabled" in run("person", "list").out
    assert "skillyard login" in run("whoami", token="", exits=3).err

    connection = {"url": sso.url, "token": None, "agent": "codex"}
    with pytest.raises(Refused) as refused:
        call(connection, "/v1/whoami")
    assert "Log in again" in wording.failure(connection, refused.value)
    assert run("person", "enable", "ann@example.com", "--json").json["disabled_at"] is None
