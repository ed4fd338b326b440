from concurrent.futures import ThreadPoolExecutor

from app.access.idempotency import forget_old_keys
from tests.support.server import ok, problem, version_url

SKILL = {"name": "hello", "description": "Greet someone.", "body": "One."}


def post(user, url, body, key="key-1"):
    return user.post(url, json=body, headers={"Idempotency-Key": key})


def test_a_late_retry_of_a_publish_does_not_undo_newer_work(agent):
    first = post(agent, "/v1/skills", SKILL)
    agent.publish(body="Two.")
    retry = post(agent, "/v1/skills", SKILL)
    assert (retry.status_code, retry.json()) == (201, first.json())
    assert len(agent.items("/v1/skills/default/hello/versions")) == 2


def test_a_late_retry_of_a_decision_does_not_undo_a_newer_one(reviewer):
    version = reviewer.serve()
    reviews = f"{version_url(version)}/reviews"
    first = ok(post(reviewer, reviews, {"decision": "yank"}))
    reviewer.decide(version, "restore")
    assert ok(post(reviewer, reviews, {"decision": "yank"})) == first
    assert reviewer.read(version_url(version))["status"] == "approved"


def test_simultaneous_retries_create_one_token_and_all_get_it(server, admin):
    request = {"name": "bot", "role": "agent"}
    with ThreadPoolExecutor(6) as pool:
        secrets = set(pool.map(lambda _: ok(post(admin, "/v1/tokens", request))["token"], range(6)))
    [secret] = secrets
    assert server.connect(secret).read("/v1/whoami")["name"] == "bot"
    assert len(admin.items("/v1/tokens")) == 2


def test_a_key_cannot_be_used_for_another_request(agent):
    ok(post(agent, "/v1/skills", SKILL))
    problem(post(agent, "/v1/skills", SKILL | {"body": "Two."}), 422, "idempotency_key_reused")


def test_keys_belong_to_a_principal_across_its_tokens(server):
    first = ok(post(server.user("agent", "bot"), "/v1/skills", SKILL))
    other = ok(post(server.user("agent", "other"), "/v1/skills", SKILL | {"body": "Two."}))
    assert other["version"] == 2
    assert ok(post(server.user("agent", "bot"), "/v1/skills", SKILL)) == first


def test_a_refused_write_does_not_use_up_its_key(agent):
    problem(post(agent, "/v1/skills", SKILL | {"base_version": 4}), 409)
    assert post(agent, "/v1/skills", SKILL).status_code == 201


def test_keys_are_kept_for_more_than_a_day(server, agent):
    for key, age in (("young", "25 hours"), ("old", "3 days")):
        ok(post(agent, "/v1/skills", SKILL, key))
        server.sql(
            "UPDATE idempotency_keys SET created_at = now() - %s::interval WHERE key = %s", age, key
        )
    forget_old_keys(server.registry)
    assert server.sql("SELECT key FROM idempotency_keys") == [("young",)]
