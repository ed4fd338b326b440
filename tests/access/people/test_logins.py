"""A machine's login through the browser."""

from datetime import UTC, datetime, timedelta

from tests.support.server import ok, problem
from tests.support.sso import collect, decide, log_in, start_login, type_code
from tests.web.console.support import shown, sign_in


def test_a_confirmed_code_gives_one_expiring_token(sso, provider):
    ann, login = provider.sign_in(sso, "ann", "platform"), start_login(sso, "<b>box</b>")
    assert ok(collect(sso, login)) == {"token": None}
    # No link, not even one that a stranger writes, leads to a page that knows the code.
    assert login["code"] not in login["url"]
    assert "Approve" not in shown(ann.get(login["url"], params={"code": login["code"]}))
    page = type_code(ann, login["code"])
    assert "&lt;b&gt;box" in page.text and "Approve only if" in shown(page)
    problem(collect(sso, login | {"secret": login["code"]}), 404)

    assert decide(ann, login["code"].lower().replace("-", " ")).status_code == 303
    assert decide(provider.sign_in(sso, "bo", "leads"), login["code"]).status_code == 404
    token = ok(collect(sso, login))["token"]
    problem(collect(sso, login), 404, "login_not_found")
    assert (token["name"], token["role"]) == ("ann@example.com", "agent")
    left = datetime.fromisoformat(token["expires_at"]) - datetime.now(UTC)
    assert timedelta(days=6) < left < timedelta(days=8)
    assert sso.tables_holding(token["token"]) == sso.tables_holding(login["secret"]) == []

    machine = sso.connect(token["token"])
    assert "Use the console" in problem(machine.get("/v1/people"), 403)["detail"]
    sso.sql("UPDATE tokens SET expires_at = now() WHERE machine IS NOT NULL")
    assert "log in again" in problem(machine.get("/v1/whoami"), 401, "token_expired")["detail"]


def test_a_denied_or_expired_login_gives_nothing(sso, provider):
    ann = provider.sign_in(sso, "ann", "developers")
    denied, late, uncollected = (start_login(sso) for _ in range(3))
    decide(ann, denied["code"], "deny")
    assert decide(ann, denied["code"]).status_code == 404
    problem(collect(sso, denied), 403, "login_denied")

    decide(ann, uncollected["code"])
    sso.sql("UPDATE pending_logins SET expires_at = now()")
    assert decide(ann, late["code"]).status_code == 404
    problem(collect(sso, uncollected), 404, "login_not_found")
    start_login(sso)
    assert sso.sql("SELECT count(*) FROM pending_logins") == [(1,)]


def test_no_token_can_confirm_a_login(sso, provider):
    """Otherwise an agent could renew its own token for ever."""
    machine, login = log_in(sso, provider.sign_in(sso, "ann", "platform")), start_login(sso)
    for token in (machine.token, sso.admin.token):
        visitor = sign_in(sso, token)
        assert "Sign in with single sign-on" in shown(visitor.get(login["url"]), 403)
        assert decide(visitor, login["code"]).status_code == 403
    assert ok(collect(sso, login)) == {"token": None}


def test_guesses_are_bounded_for_each_person(sso, provider, monkeypatch):
    monkeypatch.setattr("app.access.people.logins._GUESSES_A_MINUTE", 1)
    login, ann = start_login(sso), provider.sign_in(sso, "ann", "developers")
    assert "No login is waiting" in shown(type_code(ann, "BBBB-BBBB"), 404)
    assert decide(ann, login["code"]).status_code == 429
    assert decide(provider.sign_in(sso, "bo", "developers"), login["code"]).status_code == 303


def test_strangers_cannot_keep_others_from_logging_in(sso, provider, monkeypatch):
    nobody = sso.connect(None)
    problem(nobody.post("/v1/logins", json={"machine": "a" * 3000}), 413)
    for _ in range(150):
        taken = ok(nobody.post("/v1/logins", json={"machine": "a"}))["code"]
    monkeypatch.setattr("app.access.people.logins._new_code", ["BBBB-BBBB", taken].pop)
    ok(log_in(sso, provider.sign_in(sso, "ann", "developers")).get("/v1/whoami"))
