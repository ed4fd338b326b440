"""MCP through the launcher."""

import json
import subprocess

from app.evidence.trials import draws
from tests.client.support import json_lines


def mcp(hooks, method, **params):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen([hooks.launcher, "mcp", "codex"], stdin=pipe, stdout=pipe) as bridge:
        for name, given in (("initialize", hello), (method, params)):
            bridge.stdin.write(
                json_lines({"jsonrpc": "2.0", "id": 1, "method": name, "params": given})
            )
            bridge.stdin.flush()
            reply = json.loads(bridge.stdout.readline())
    return reply["result"]


def test_mcp_goes_through_the_launcher_and_starts_during_an_outage(connect, gateway, admin):
    admin.serve()
    hooks = connect("--url", gateway.url, agent_name="codex")
    listed = mcp(hooks, "tools/list")
    assert "report_experience" in {tool["name"] for tool in listed["tools"]}
    call = {"name": "get_skill", "arguments": {"name": "hello"}}
    assert "Say hello." in mcp(hooks, "tools/call", **call)["content"][0]["text"]
    gateway.intercept = lambda seen, forward: None
    assert mcp(hooks, "tools/list") == listed
    assert mcp(hooks, "tools/call", **call)["isError"]


def test_a_sessions_draws_hold_over_mcp_whatever_episode_the_model_gives(
    connect, admin, server, monkeypatch
):
    def call(tool, meta=None, **arguments):
        reply = mcp(hooks, "tools/call", name=tool, arguments=arguments, _meta=meta or {})
        return reply["content"][0]["text"]

    admin.serve()
    server.configure(holdout=0.2)
    hooks = connect(agent_name="codex")
    monkeypatch.setattr(draws._chance, "random", iter([0.9, 0.1]).__next__)
    hooks.prompt("Thanks!", session_id="let-through")
    assert "Say hello." in call("get_skill", name="hello")
    hooks.prompt("Thanks!", session_id="held-out")
    assert "withheld" in call("get_skill_file", name="hello", path="SKILL.md")
    assert "withheld" in call("get_skill", name="hello", episode="made-up")
    assert "No skill fits" in call("search_skills", task="hello")
    assert "Say hello." in call("get_skill", {"threadId": "let-through"}, name="hello")
    assert server.sql("SELECT count(*), count(deadline) FROM draws") == [(2, 0)]


def test_the_model_does_not_get_an_admins_role(connect, agent, admin):
    agent.publish("unreviewed")
    hooks = connect(agent_name="codex", token=admin.token)
    admin.read("/v1/skills/default/unreviewed/versions/1")
    reply = mcp(
        hooks, "tools/call", name="get_skill", arguments={"name": "unreviewed", "version": 1}
    )
    assert reply["isError"] and "not_found" in reply["content"][0]["text"]
