"""The code flow, against a real provider."""

import html
import logging
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from joserfc.jwk import OctKey

from tests.support.server import ok, problem
from tests.support.sso import replica
from tests.web.console.support import shown, sign_in

CALLBACK = "/console/sign-in/callback"


def begin(visitor):
    return visitor.get("/console/sign-in/provider").headers["location"]


def refusal(response, status=403):
    assert "skillyard_session" not in response.cookies
    return html.unescape(shown(response, status))


def test_without_a_provider_nothing_is_offered(start_server):
    server = start_server()
    nobody = server.connect(None)
    assert "single sign-on" not in shown(nobody.get("/console/sign-in"))
    assert "People" not in shown(sign_in(server).get("/console/skills"))
    assert nobody.get("/console/sign-in/provider").status_code == 404
    assert nobody.get(CALLBACK, params={"state": "a", "code": "b"}).status_code == 404
    problem(nobody.post("/v1/logins", json={"machine": "a"}), 404, "sso_not_configured")


@pytest.mark.filterwarnings("ignore::joserfc.errors.SecurityWarning")
def test_an_id_token_that_is_wrong_in_any_way_is_refused(sso, provider, caplog):
    caplog.set_level(logging.INFO, "app")
    provider.add("ann", "platform")
    client_id = sso.registry.settings.oidc_client_id
    for claims, named in (
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"aud": "another"}, "aud"),
        ({"aud": [client_id, "another"], "azp": "another"}, "azp"),
        ({"iss": "https://another.example.com"}, "iss"),
        ({"exp": int(time.time()) - 120}, "expired"),
        ({"exp": None}, "exp"),
        ({"sub": ""}, "sub"),
        ({"sub": "ann\0"}, "subject"),
    ):
        provider.claims = claims
        assert named in refusal(provider.try_sign_in(sso, "ann")[1]).partition("trusted")[2]
    provider.claims = {}
    secret = sso.registry.settings.oidc_client_secret.get_secret_value()
    for provider.signer in (("HS256", OctKey.import_key(secret)), ("none", OctKey.generate_key())):
        assert "cannot be trusted" in refusal(provider.try_sign_in(sso, "ann")[1])
    assert sso.admin.items("/v1/people") == []

    provider.signer = None
    assert provider.try_sign_in(sso, "ann")[1].status_code == 303
    logged = [str(vars(line)) for line in caplog.records if line.name.startswith("app")]
    assert any("nonce" in line for line in logged)
    for hidden in (secret, *provider.id_tokens):
        assert not any(hidden in line for line in logged)
    assert sso.tables_holding(provider.id_tokens[-1]) == []


def test_a_new_key_works_at_once_and_the_old_one_no_more(sso, provider):
    provider.sign_in(sso, "ann", "developers")
    withdrawn = provider.rotate_keys()
    provider.sign_in(sso, "ann", "developers")
    provider.signer = "RS256", withdrawn
    assert "signature" in refusal(provider.try_sign_in(sso, "ann")[1])


def test_a_state_and_a_code_work_once_and_in_their_own_browser(sso, provider, start_server):
    provider.add("ann", "developers")
    visitor, other = sso.connect(None), sso.connect(None)
    url, in_second_tab = begin(visitor), begin(visitor)
    answer, cookies = provider.authorize(url, "ann"), dict(visitor.cookies)
    for state in ("", "wrong", answer["state"][:-1], "\0é;"):
        assert "used up" in refusal(visitor.get(CALLBACK, params=answer | {"state": state}))
    own = provider.authorize(begin(other), "ann")
    assert "another browser" in refusal(other.get(CALLBACK, params=answer))
    # PKCE: a stolen code is useless with the thief's own state.
    assert "invalid_grant" in refusal(other.get(CALLBACK, params=own | {"code": answer["code"]}))

    def replay(server, query):
        browser = server.connect(None)
        browser.cookies.update(cookies)
        return browser.get(CALLBACK, params=query)

    assert replay(replica(start_server, sso), answer).status_code == 303
    assert "invalid_grant" in refusal(replay(sso, answer))
    assert "used up" in refusal(replay(sso, provider.authorize(url, "ann")))
    assert visitor.get(CALLBACK, params=provider.authorize(in_second_tab, "ann")).status_code == 303


def test_an_attempt_expires_and_a_refusal_is_shown(sso, provider, monkeypatch):
    visitor = sso.connect(None)
    provider.add("ann", "developers")
    answer = provider.authorize(begin(visitor), "unknown")
    assert "Call 555" not in refusal(visitor.get(CALLBACK, params={"error": "Call 555"}))
    assert "did not sign you in" in refusal(visitor.get(CALLBACK, params=answer))

    answer = provider.authorize(begin(visitor), "ann")
    monkeypatch.setattr("app.access.people.sign_in.ATTEMPT_LIFETIME", timedelta(0))
    assert "took too long" in refusal(visitor.get(CALLBACK, params=answer))


def test_the_way_back_stays_in_the_console(sso, provider):
    provider.add("ann", "developers")
    for back, reached in (
        ("/search?q=a+b,c&namespace=default", "/console/search?q=a+b,c&namespace=default"),
        ("https://example.com/", "/console/"),
        ("/../v1/tokens", "/console/"),
        ("/" + "a" * 5000, "/console/"),
    ):
        assert provider.try_sign_in(sso, "ann", back)[1].headers["location"] == reached


def test_under_a_path_prefix_with_https(provider, start_server):
    server = provider.register(start_server, public_url="https://skills.example.com/yard")
    provider.add("ann", "developers")
    visitor = server.connect(None)
    sent = visitor.get("/yard/console/sign-in/provider")
    cookie = sent.headers["set-cookie"]
    assert all(part in cookie for part in ("Path=/yard/console", "Secure", "HttpOnly"))
    answer = provider.authorize(sent.headers["location"], "ann")
    reply = visitor.get(f"/yard{CALLBACK}", params=answer, headers={"Cookie": cookie.split(";")[0]})
    assert reply.headers["location"] == "/yard/console/"


def test_tokens_work_while_the_provider_is_down(sso, provider, start_server):
    provider.add("ann", "developers")
    visitor = sso.connect(None)
    answer = provider.authorize(begin(visitor), "ann")
    provider.is_down = True
    assert "not available" in refusal(visitor.get(CALLBACK, params=answer), 503)

    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        issuer = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        server = replica(start_server, sso, oidc_issuer=issuer)
        page = refusal(server.connect(None).get("/console/sign-in/provider"), 503)
    assert "cannot be reached" in page and "Sign in with a token" in page
    ok(server.admin.get("/readyz"))
    ok(server.admin.get("/v1/whoami"))
    shown(sign_in(server).get("/console/people"))


def test_a_provider_that_hangs_holds_only_some_threads(sso, start_server, monkeypatch):
    monkeypatch.setattr("app.infra.providers.oidc._MAX_WAITING_CALLS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        server = replica(start_server, sso, oidc_issuer=issuer)
        waiting = pool.submit(server.connect(None).get, "/console/sign-in/provider")
        silent.settimeout(30)
        with silent.accept()[0]:
            second = server.connect(None).get("/console/sign-in/provider")
            assert "too many sign-ins" in refusal(second, 503)
            ok(server.admin.get("/v1/whoami"))
        assert "cannot be reached" in refusal(waiting.result(), 503)


def test_a_provider_that_is_set_up_wrongly_is_named(provider, start_server):
    server = provider.register(start_server, oidc_client_secret="wrong")
    for change, said in (
        ({"issuer": "https://another.example.com"}, "not SKILLYARD_OIDC_ISSUER"),
        ({"authorization_endpoint": "javascript:alert(1)"}, "over HTTPS"),
    ):
        provider.metadata = change
        assert said in refusal(server.connect(None).get("/console/sign-in/provider"), 503)
    provider.reset()
    provider.add("ann")
    assert "SKILLYARD_OIDC_CLIENT_SECRET" in refusal(provider.try_sign_in(server, "ann")[1], 503)


def test_the_ways_in_which_providers_differ(provider, start_server):
    provider.metadata = {"scopes_supported": ["openid", "groups"]}
    server = provider.register(
        start_server, auth_method="client_secret_post", oidc_issuer=f"{provider.url}/"
    )
    provider.claims = {"groups": "developers"}
    provider.sign_in(server, "one-group-as-text")
    assert provider.scopes == ["openid", "profile", "email", "groups"]

    provider.claims = {"groups": None}
    provider.sign_in(server, "ann", "developers")
    provider.user_info = {"sub": "bo"}
    assert "someone else" in refusal(provider.try_sign_in(server, "ann")[1])
    provider.claims |= {"_claim_names": {"groups": "src1"}}
    assert "more groups than" in refusal(provider.try_sign_in(server, "ann")[1])
    assert server.admin.items("/v1/people", q="ann")[0]["role"] == "agent"

    provider.reset()
    nested = provider.register(start_server, oidc_groups_claim="realm_access.roles")
    provider.sign_in(nested, "cy", realm_access={"roles": ["leads"]})
    assert provider.scopes == ["openid", "profile", "email"]

    by_address = provider.register(
        start_server, oidc_groups_claim="email", oidc_groups="di@example.com=admin"
    )
    provider.add("di")
    assert "named no group" in refusal(provider.try_sign_in(by_address, "di")[1])
    provider.sign_in(by_address, "di", email_verified=True)
