import json
import socket
from http.client import HTTPResponse

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.support.server import ok, problem, version_url

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize("url", ["/v1/skills", "/v1/tokens"])
def test_a_malformed_body_gets_a_problem_that_names_the_cause(admin, url):
    for body, code in [
        (b"{", "invalid_json"),
        (b"\xff\xfe\xfd", "invalid_json"),
        (b'{"name": NaN}', "invalid_json"),
        (b'{"name": ' + b"9" * 5000 + b"}", "invalid_json"),
        (b"[" * 65 + b"]" * 65, "nesting_too_deep"),
        (b"[" * 100_000, "nesting_too_deep"),
        (b"[]", "invalid_request"),
        (b'{"\\ud800": 1}', "invalid_request"),
    ]:
        problem(admin.post(url, content=body, headers=JSON), 422, code)
    problem(admin.post(url, data={"name": "form"}), 415, "unsupported_media_type")


def test_odd_paths_and_parameters_are_refused_plainly(reviewer):
    version = version_url(reviewer.serve())
    for url, status in [
        ("/v1/nothing", 404),
        ("/v1/skills/%00/%ff", 404),
        (f"{version}/files/%00%0d%0a", 404),
        (f"{version}/files/..%2f..%2fetc%2fpasswd", 404),
        ("/v1/skills/default/hello/versions/0", 404),
        ("/v1/skills/default/hello/versions/99999999999999999999", 422),
        ("/v1/skills?namespace=%00", 422),
        ("/v1/skills?limit=0", 422),
        ("/v1/skills?cursor=!", 422),
        ("/v1/skills?cursor=WyJhIiwiYiJd", 422),
        ("/v1/audit?cursor=Wzk5OTk5OTk5OTk5OTk5OTk5OTk5OV0", 422),
    ]:
        problem(reviewer.get(url), status)
    problem(reviewer.put("/v1/skills"), 405, "method_not_allowed")


def test_text_that_postgres_cannot_hold_is_cleaned(reviewer):
    version = reviewer.publish()
    body = rb'{"decision": "approve", "comment": "a\u0000b \ud800 \u001b[31mred"}'
    ok(reviewer.post(f"{version_url(version)}/reviews", content=body, headers=JSON))
    assert reviewer.read(version_url(version))["reviews"][0]["comment"] == "ab \ufffd red"

    body = rb'{"name": "n\ud800", "description": "d\u0000\ud800", "body": "b\u0000\udfff"}'
    stored = reviewer.read(version_url(ok(reviewer.post("/v1/skills", content=body, headers=JSON))))
    assert (stored["description"], stored["body"]) == ("d\ufffd", "b\ufffd")


def test_each_limit_is_named_when_it_is_exceeded(start_server):
    admin = start_server(
        max_skill_md_bytes=500, max_skill_bytes=2000, max_skill_files=3, max_text_bytes=100
    ).admin
    files = [{"path": f"f{n}", "content": ""} for n in range(4)]
    for response, limit in [
        (admin.upload(b"x" * 501), "500"),
        (admin.upload(iter([b"x" * 400] * 2)), "500"),
        (admin.upload(b"x" * 2001, "application/zip"), "2,000"),
        (admin.try_publish(body="x" * 501), "500"),
        (admin.try_publish(files=files), "3"),
        (admin.try_decide(admin.publish(), "approve", comment="x" * 101), "100"),
    ]:
        assert limit in problem(response, 413)["detail"]


def test_what_would_swell_in_memory_is_refused_early(start_server):
    admin = start_server(max_json_values=100).admin
    episode = "/v1/episodes/default/run"
    for encoding in ("utf-8", "utf-16"):
        body = json.dumps({"task": 'a"\\', "steps": [{}] * 50}).encode(encoding)
        problem(admin.put(episode, content=body, headers=JSON), 413, "too_many_values")
    ok(admin.put(episode, json={"task": '"[{,\\' * 200}))
    assert len(problem(admin.put(episode, json={"steps": [{}] * 20}), 422)["errors"]) == 1

    long = "a" * 60_000
    for _ in range(2):
        ok(admin.get("/healthz", headers={"X-Padding": long}))
    response = admin.get(f"/healthz?q={long}", headers={"X-Padding": long})
    assert "URL and headers" in problem(response, 413, "request_too_large")["detail"]
    assert response.headers["x-request-id"]


def test_what_is_not_http_gets_a_problem_too(server):
    with socket.create_connection(("127.0.0.1", server.admin.base_url.port), 30) as connection:
        connection.sendall(b"GET /v1/search?q=two words HTTP/1.1\r\nHost: test\r\n\r\n")
        with HTTPResponse(connection) as reply:
            reply.begin()
            assert (reply.status, json.load(reply)["code"]) == (400, "invalid_http")
            assert reply.headers["x-request-id"]


@pytest.mark.parametrize(("authorised", "status"), [(True, b"413"), (False, b"401")])
def test_a_huge_body_is_refused_before_it_is_sent(server, authorised, status):
    head = (
        "POST /v1/skills HTTP/1.1\r\nHost: test\r\nContent-Type: application/zip\r\n"
        f"Authorization: Bearer {server.admin.token if authorised else 'wrong'}\r\n"
        "Content-Length: 10000000000\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.admin.base_url.port), 30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(100).split()[1] == status


def test_a_lost_database_is_a_503_and_its_return_needs_no_restart(
    admin, postgres_url, database_url
):
    name = conninfo_to_dict(database_url)["dbname"]
    hang_up = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s"
    with psycopg.connect(postgres_url, autocommit=True) as postgres:
        postgres.execute(hang_up, [name])
        ok(admin.get("/v1/skills"))

        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute(hang_up, [name])
        problem(admin.try_publish(), 503, "database_unavailable")
        problem(admin.get("/readyz"), 503)
        ok(admin.get("/healthz"))

        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert admin.publish()["version"] == 1
