"""What surrounds every request: limits, logs, metrics and readiness."""

import json
import logging
import socket
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.infra.logs import configure_logs
from app.retrieval.pull import listing
from app.settings import Settings
from tests.retrieval.search.endpoint import Endpoint
from tests.support.server import ok, problem, wait_until

METRICS_TOKEN = "metrics-0123456789"


@pytest.fixture
def log_lines(capsys, monkeypatch):
    """Call it once to start logging as a server does, and again to read the log."""
    root, ours = logging.getLogger(), logging.getLogger("app")
    monkeypatch.setattr(root, "handlers", [])

    def read_lines():
        configure_logs(Settings())
        return [json.loads(line) for line in capsys.readouterr().err.splitlines()]

    yield read_lines
    ours.setLevel(logging.NOTSET)


def metrics(user):
    families = text_string_to_metric_families(user.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_replicas_share_a_tokens_rate_limit_and_admins_have_none(start_server):
    first, second = (start_server(max_requests_per_minute=4) for _ in range(2))
    here = first.user("agent")
    there = second.connect(here.token)
    assert [user.get("/v1/whoami").status_code for user in (here, there) * 2] == [200] * 4
    for refused in (here.get("/v1/whoami"), there.post("/mcp", json={})):
        assert (
            "SKILLYARD_MAX_REQUESTS_PER_MINUTE" in problem(refused, 429, "rate_limited")["detail"]
        )
        assert refused.headers["retry-after"] == "15"
    ok(first.user("agent", "another").get("/v1/whoami"))
    assert {first.admin.get("/v1/whoami").status_code for _ in range(6)} == {200}

    feed = (
        ok(first.admin.post("/v1/feeds", json={}))["url"] + "/.well-known/agent-skills/index.json"
    )
    assert [here.get(feed).status_code for _ in range(5)] == [200] * 4 + [429]

    first.sql("UPDATE rate_buckets SET full_at = full_at - interval '15 s'")
    later = start_server(max_requests_per_minute=4).connect(here.token)
    assert [later.get("/v1/whoami").status_code for _ in range(2)] == [200, 429]


def test_an_overloaded_server_refuses_at_once_and_still_answers_probes(start_server):
    server = start_server(max_requests_in_flight=1, metrics_token=METRICS_TOKEN)
    prometheus, address = server.connect(METRICS_TOKEN), urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port)) as slow:
        head = f"Host: x\r\nAuthorization: Bearer {server.admin.token}\r\nContent-Length: 9"
        slow.sendall(f"POST /v1/search HTTP/1.1\r\n{head}\r\n\r\n".encode())
        wait_until(lambda: metrics(prometheus)["skillyard_requests_in_flight",] == 1)
        refused = server.admin.get("/v1/whoami")
        problem(refused, 503, "overloaded")
        assert refused.headers["retry-after"] == "1"
        problem(server.admin.get("/console/skills/default/metrics"), 503, "overloaded")
        assert server.admin.read("/readyz") == {"status": "ok"}
        for probe in ("/healthz", "/readyz"):
            assert server.connect(None).head(probe).status_code == 200
    wait_until(lambda: server.admin.get("/v1/whoami").is_success)


def test_metrics_count_by_route_and_need_their_token_or_an_admins(start_server):
    server = start_server(metrics_token=METRICS_TOKEN)
    server.admin.serve("served")
    server.admin.publish("waiting")
    for name in ("served", "absent", "missing"):
        server.admin.get(f"/v1/skills/default/{name}")

    found = metrics(server.connect(METRICS_TOKEN))
    assert found["skillyard_requests_total", "GET", "/v1/skills/{namespace}/{name}", "404"] == 2
    assert found["skillyard_skills_served",] == found["skillyard_versions_pending",] == 1
    assert metrics(server.admin)["skillyard_database_up",] == 1
    problem(server.connect(None).get("/metrics"), 401)
    problem(server.user("reviewer").get("/metrics"), 403)
    problem(server.connect(METRICS_TOKEN).get("/v1/skills"), 401)


def test_a_requests_log_lines_carry_its_id_and_no_secret(server, agent, log_lines, monkeypatch):
    def fail(*_):
        raise RuntimeError(f"It broke on {agent.token}")

    feed = ok(server.admin.post("/v1/feeds", json={"namespace": "default"}))
    monkeypatch.setattr(listing, "list_skills", fail)
    log_lines()
    server.connect(None).get(f"{feed['url']}/.well-known/agent-skills/index.json")
    made_up = agent.get("/v1/search?q=confidential", headers={"X-Request-Id": 'a"b'})
    failed = agent.get("/v1/skills", headers={"X-Request-Id": "from-the-proxy"})
    problem(failed, 500, "internal_error")
    agent.get("/healthz")

    lines = log_lines()
    assert failed.headers["x-request-id"] == "from-the-proxy"
    error, request = (line for line in lines if line["request_id"] == "from-the-proxy")
    assert "RuntimeError: It broke on" in error["exception"]
    assert (request["route"], request["status"], request["principal"]) == (
        "/v1/skills",
        500,
        "agent",
    )
    assert made_up.headers["x-request-id"] in {line["request_id"] for line in lines} - {'a"b'}
    for secret in (agent.token, "skyfeed_", "confidential"):
        assert secret not in json.dumps(lines)


def test_a_feeds_key_is_kept_out_of_what_uvicorn_logs(admin, log_lines):
    feed = ok(admin.post("/v1/feeds", json={}))
    log_lines()
    logging.getLogger("uvicorn.error").warning("GET %s/index.json", feed["url"])
    [line] = (line for line in log_lines() if line["logger"] == "uvicorn.error")
    assert "/feeds/default/" in line["event"]
    assert feed["url"].rpartition("/")[2] not in line["event"]


def test_readiness_says_when_a_remote_model_is_down(start_server, embedders):
    with Endpoint(embedders.get(embedders.configured)) as endpoint:
        admin = start_server(**endpoint.settings).admin
        assert admin.read("/readyz")["status"] == "ok"
        endpoint.go_down()
        assert admin.read("/readyz")["status"] == "degraded"


def test_a_search_that_follows_a_good_one_is_checked_in_the_same_way(server):
    issued = server.admin.post("/v1/tokens", json={"name": "hook", "role": "reader"}).json()
    headers = {"Authorization": f"Bearer {issued['token']}"}

    def search(body):
        reply = server.admin.post("/v1/search", json=body, headers=headers)
        return reply.status_code, reply.headers["content-type"], reply.json()

    for body in ({"q": "logs"}, {"q": "logs", "limit": 0}, {"query": "x"}, {"q": " "}, ["logs"]):
        search({})
        after_a_failure = search(body)
        search({"q": "logs"})
        assert search(body) == after_a_failure


@pytest.mark.parametrize("body", [{"q": "logs"}, {"q": "logs", "namespace": "x"}, {"limit": 0}])
def test_a_token_that_ends_after_a_good_search_is_refused_at_once(server, body):
    for column, code in (("revoked_at", "token_revoked"), ("expires_at", "token_expired")):
        issued = server.admin.post("/v1/tokens", json={"name": "hook", "role": "reader"}).json()
        headers = {"Authorization": f"Bearer {issued['token']}"}
        assert server.admin.post("/v1/search", json={"q": "logs"}, headers=headers).is_success
        server.sql(f"UPDATE tokens SET {column} = now() WHERE id = '{issued['id']}'")
        reply = server.admin.post("/v1/search", json=body, headers=headers)
        assert (reply.status_code, reply.json()["code"]) == (401, code)


def test_searches_count_towards_the_rate_limit(start_server):
    admin = start_server(max_requests_per_minute=3).admin
    token = admin.post("/v1/tokens", json={"name": "hook", "role": "reader"}).json()["token"]
    headers = {"Authorization": f"Bearer {token}"}
    replies = [admin.post("/v1/search", json={"q": "logs"}, headers=headers) for _ in range(5)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 429]
