from datetime import UTC, datetime, timedelta

import pytest

from tests.support.server import ADMIN_TOKEN, ok, problem


def create(admin, **fields):
    return admin.post("/v1/tokens", json={"name": "bot", "role": "agent", **fields})


def test_a_token_without_namespaces_gets_default_alone(server, admin):
    server.namespace("other")
    response = create(admin)
    assert response.status_code == 201
    bot = server.connect(response.json()["token"])
    assert bot.read("/v1/whoami")["namespaces"] == ["default"]
    assert [namespace["name"] for namespace in bot.items("/v1/namespaces")] == ["default"]


def test_an_admin_reaches_namespaces_made_later(server):
    second = server.user("admin", "second", ["default"])
    server.namespace("later")
    assert second.read("/v1/namespaces/later")["review"] == "manual"


def test_a_secret_is_stored_nowhere(server, admin):
    headers = {"Idempotency-Key": "one"}
    secret = ok(admin.post("/v1/tokens", json={"name": "bot", "role": "agent"}, headers=headers))
    assert server.tables_holding(secret["token"]) == []
    assert server.tables_holding(ADMIN_TOKEN) == []
    assert "tokens" in server.tables_holding(secret["id"])
    assert all("token" not in item for item in admin.items("/v1/tokens"))


def test_revoking_takes_effect_at_once_on_another_replica(admin, start_server):
    issued = ok(create(admin))
    bot = start_server().connect(issued["token"])
    ok(bot.get("/v1/skills"))
    assert admin.delete(f"/v1/tokens/{issued['id']}").status_code == 204
    problem(bot.get("/v1/skills"), 401, "token_revoked")


def test_a_token_stops_working_when_it_expires(server, admin):
    issued = ok(create(admin, expires_at=(datetime.now(UTC) + timedelta(hours=1)).isoformat()))
    bot = server.connect(issued["token"])
    ok(bot.get("/v1/skills"))
    server.sql("UPDATE tokens SET expires_at = now() WHERE id = %s", issued["id"])
    problem(bot.get("/v1/skills"), 401, "token_expired")


def test_a_new_token_under_the_same_name_is_the_same_principal(server):
    server.configure(review="auto")
    server.user("agent", "bot").publish()
    assert server.user("agent", "bot").publish(body="Revised.")["status"] == "approved"


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"role": "root"}, 422, "invalid_request"),
        ({"name": " \x00"}, 422, "invalid_request"),
        ({"namespace": "default"}, 422, "invalid_request"),
        ({"namespaces": ["absent"]}, 404, "namespace_not_found"),
        ({"expires_at": "2001-01-01T00:00:00Z"}, 422, "expiry_in_past"),
    ],
)
def test_a_bad_request_creates_no_token(admin, fields, status, code):
    problem(create(admin, **fields), status, code)
    assert len(admin.items("/v1/tokens")) == 1


def test_the_latest_possible_expiry_can_be_listed(admin):
    ok(create(admin, expires_at="9999-12-31T23:59:59-11:00"))
    assert admin.items("/v1/tokens")[-1]["expires_at"].startswith("9999-12-")


def test_only_admins_manage_tokens_and_namespaces(reviewer):
    problem(create(reviewer), 403, "role_required")
    problem(reviewer.get("/v1/tokens"), 403)
    problem(reviewer.delete(f"/v1/tokens/{reviewer.read('/v1/whoami')['id']}"), 403)
    problem(reviewer.post("/v1/namespaces", json={"name": "mine"}), 403)
    problem(reviewer.patch("/v1/namespaces/default", json={"review": "auto"}), 403)
    problem(reviewer.get("/v1/status"), 403)


def test_namespace_names_are_valid_and_unique(admin):
    problem(admin.post("/v1/namespaces", json={"name": "Data Team"}), 422, "invalid_name")
    problem(admin.post("/v1/namespaces", json={"name": "default"}), 409, "namespace_exists")
    problem(admin.delete("/v1/tokens/7"), 404, "token_not_found")


def test_a_change_leaves_other_namespace_settings_alone(server):
    server.namespace("team", review="auto")
    changed = server.configure("team", trials=True, review=None)
    assert (changed["review"], changed["trials"]) == ("auto", True)
