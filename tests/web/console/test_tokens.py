"""Finding tokens, and the two changes to them that need an informed yes."""

import re

from tests.support.server import ok, problem
from tests.web.console.support import field, post, shown, sign_in


def id_of(user):
    return user.read("/v1/whoami")["id"]


def test_a_yes_to_revoking_counts_only_for_what_was_said(server, admin):
    spare, expired = server.user("admin", "spare"), id_of(server.user("admin", "old"))
    server.sql("UPDATE tokens SET expires_at = now() WHERE id = %s", expired)
    visitor, own = sign_in(server), f"/tokens/{id_of(admin)}"
    first = post(visitor, f"{own}/revoke")
    assert "will be signed out" in shown(first)
    assert "last admin" not in shown(first)

    ok(admin.delete(f"/v1/tokens/{id_of(spare)}", params={"allow_last_admin": False}))
    second = post(visitor, f"{own}/revoke", confirmed=field(first, "confirmed"))
    assert "Revoke the last admin token?" in shown(second)
    problem(admin.delete(f"/v1{own}", params={"allow_last_admin": False}), 409, "last_admin_token")

    post(visitor, f"{own}/revoke", confirmed=re.findall(r'"confirmed" value="(\w+)"', second.text))
    problem(admin.get("/v1/whoami"), 401, "token_revoked")


def test_a_used_name_needs_a_yes_but_a_double_click_does_not(server, admin):
    visitor, form = sign_in(server), {"name": "bot", "role": "agent"}
    once, twice = (shown(post(visitor, "/tokens", **form, nonce="1")) for _ in range(2))
    assert "is ready" in once
    assert once == twice

    question = post(visitor, "/tokens", **form | {"name": " bot "}, nonce="2")
    assert "takes over its runs" in shown(question)
    assert len(admin.items("/v1/tokens", q="bot")) == 1
    post(visitor, "/tokens", **form, nonce="2", confirmed=field(question, "confirmed"))
    ok(admin.post("/v1/tokens", json=form))
    assert len(admin.items("/v1/tokens", q="bot")) == 3


def test_finding_a_token_by_name_id_role_and_state(server, admin):
    ids = [id_of(server.user(*who)) for who in (("agent", "CI_bot"), ("reader", "cixbot"))]
    ok(admin.delete(f"/v1/tokens/{ids[1]}"))
    for query, names in (
        ({"q": "ci_"}, ["CI_bot"]),
        ({"q": ids[1][:8]}, ["cixbot"]),
        ({"role": "agent"}, ["CI_bot"]),
        ({"q": "bot", "state": "revoked"}, ["cixbot"]),
        ({"state": "expired"}, []),
    ):
        assert [token["name"] for token in admin.items("/v1/tokens", **query)] == names
    page = shown(sign_in(server).get("/console/tokens?q=bot&role=&state=active"))
    assert "CI_bot" in page
    assert "cixbot" not in page
