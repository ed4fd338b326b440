import itertools
import json
import logging
import socket

import pytest
from mcp.shared.exceptions import MCPError

from tests.support.server import ok, problem

JSON = {"Content-Type": "application/json"}


def search(**arguments):
    params = {"name": "search_skills", "arguments": {"task": "hello"} | arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def test_a_missing_or_revoked_token_gets_nothing(server, admin, agent, connect):
    admin.serve()
    model = connect(agent)
    assert model.call("search_skills", task="hello")["results"]
    ok(admin.delete(f"/v1/tokens/{agent.read('/v1/whoami')['id']}"))
    with pytest.raises(MCPError):
        model.call("search_skills", task="hello")
    for user in (server.connect(None), server.connect("sky_unknown"), agent):
        with pytest.RaisesGroup(MCPError, flatten_subgroups=True, allow_unwrapped=True):
            connect(user)
        for method, path in itertools.product(("POST", "GET", "DELETE"), ("/mcp", "/mcp/")):
            response = user.request(method, path, json=search())
            problem(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"


def test_a_foreign_token_gets_nothing(server, admin, connect):
    def attempts():
        skill = {"namespace": "secret", "name": "hello", "episode": "run"}
        return [
            outsider.error("search_skills", task="hello", namespace="secret"),
            outsider.error("get_skill", **skill),
            outsider.error("get_skill_file", **skill, path="SKILL.md"),
            outsider.error("report_experience", **skill, outcome="failure"),
            outsider.error(
                "finish_episode", namespace="secret", episode="run", task="x", success=True
            ),
            outsider.error("publish_skill", namespace="secret", description="Mine.", body="Mine."),
        ]

    server.namespace("own")
    server.namespace("shared")
    outsider = connect(server.user("reviewer", namespaces=["own"]))
    while_absent = attempts()
    server.namespace("secret")
    admin.serve(namespace="secret")
    assert attempts() == while_absent
    assert all(error.startswith("namespace_not_found") for error in while_absent)
    assert outsider.call("search_skills", task="hello", min_confidence=0)["results"] == []

    assert outsider.call("publish_skill", description="Mine.", body="Mine.")["namespace"] == "own"
    of_two = connect(server.user("agent", namespaces=["own", "shared"]))
    assert "one of: own, shared" in of_two.error("publish_skill", description="A.", body="A.")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_it_works_behind_a_proxy_that_spreads_requests(start_server, connect, mode):
    replicas = [start_server(public_url="https://skills.example.com/registry") for _ in range(2)]
    turns = itertools.cycle(replicas)

    async def proxy(request):
        port = next(turns).admin.base_url.port
        request.url = request.url.copy_with(port=port, path=request.url.path[len("/registry") :])
        request.headers["Host"] = "skills.example.com"

    admin = replicas[0].admin
    admin.serve()
    for path in ("/registry/mcp", "/registry/mcp/"):
        model = connect(admin, mode=mode, path=path, hooks=[proxy])
        for _ in replicas:
            assert model.call("search_skills", task="hello")["results"][0]["name"] == "hello"

    ok(admin.post("/mcp", json=search(), headers={"Origin": "https://Skills.example.com:443"}))
    for origin in ("https://other.example", "http://skills.example.com", "null", "http://[:x"):
        problem(
            admin.post("/mcp", json=search(), headers={"Origin": origin}), 403, "foreign_origin"
        )


def test_token_and_size_are_checked_before_the_body_arrives(server, agent):
    for token, status in (("nobody", b"401"), (agent.token, b"413")):
        with socket.create_connection(("127.0.0.1", agent.base_url.port), timeout=10) as client:
            client.sendall(
                f"POST /mcp HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
                "Content-Type: application/json\r\nContent-Length: 99999999\r\n\r\n".encode()
            )
            assert client.recv(100).split()[1] == status


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_call_over_the_limit_says_so_and_names_another_way(agent, connect, mode):
    files = [{"path": "data.txt", "content": "word\n" * 900_000}]
    skill = {"name": "large", "description": "A large skill.", "body": "Read it.", "files": files}
    model = connect(agent, mode=mode)
    with pytest.raises(MCPError, match=r"request_too_large: .*4,194,304 bytes.*skillyard publish"):
        model.call("publish_skill", **skill)
    assert model.call("search_skills", task="hello")["results"] == []

    refusal = agent.post("/mcp", json=search(**skill))
    assert (refusal.status_code, refusal.json()["code"]) == (413, "request_too_large")
    assert agent.post("/v1/skills", json=skill).status_code == 201


def test_nan_does_not_refuse_an_episode(agent):
    steps = [{"action": "mean", "result": {"mean": float("nan")}}]
    arguments = {"episode": "run-1", "task": "Go", "success": True, "steps": steps}
    message = search() | {"params": {"name": "finish_episode", "arguments": arguments}}
    reply = agent.post("/mcp", content=json.dumps(message), headers=JSON)
    assert not reply.json()["result"]["isError"]
    assert agent.read("/v1/episodes/default/run-1")["steps"][0]["result"] == '{"mean": NaN}'


@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
def test_bad_messages_are_refused_without_a_fault(agent, caplog, version):
    headers = JSON | {"MCP-Protocol-Version": version}
    problem(agent.post("/mcp", content="[" * 100 + "]" * 100, headers=headers), 422)
    for broken in (b"\xff{", b'{"jsonrpc": "2.0",', b""):
        reply = agent.post("/mcp", content=broken, headers=headers)
        assert (reply.status_code, reply.json()["id"]) == (400, None)
        assert (reply.json()["error"]["code"], reply.json()["code"]) == (-32700, "invalid_json")
    problem(agent.post("/mcp", content="{}"), 415)
    assert agent.get("/mcp", headers=headers).status_code == 405
    for message in (
        None,
        [search()],
        {"jsonrpc": "2.0"},
        search() | {"method": "nope\ud800"},
        search() | {"params": {"name": "nope"}},
        search() | {"params": {"name": "search_skills", "arguments": [1]}},
    ):
        response = agent.post("/mcp", content=json.dumps(message), headers=headers)
        assert response.status_code < 500
        assert "error" in response.json()
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_broken_text_is_cleaned_as_over_rest(admin):
    admin.serve()
    message = json.dumps(search(task="hello\0 \x1b[31m\ud83d"))
    for content in (message.encode(), message.encode("utf-8-sig")):
        result = ok(admin.post("/mcp", content=content, headers=JSON))["result"]
        assert result["structuredContent"]["results"][0]["name"] == "hello"
