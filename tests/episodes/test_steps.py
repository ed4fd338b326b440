import json

from app.episodes.deletion import expire_episodes
from tests.support.server import ok, problem

URL = "/v1/episodes/default/run-1"
TOKEN = "ghp_" + "q7Zr2Lm9Xv4Tb8Nc1Kd6Hs3Wf5Gy0Pj2UeAa"


def test_steps_come_back_as_sent_and_a_later_put_replaces_them(agent, admin):
    call = {"name": "find", "arguments": {"zip": 19122, "name": "Ada"}}
    steps = [{"action": "look", "turn": 0, "extra": 1}, {"action": call, "result": {"id": 7}}]
    assert ok(agent.put(URL, json={"task": "Find Ada", "steps": steps}))["step_count"] == 2
    ok(agent.put(URL, json={"success": True}))
    first, second = agent.read(URL)["steps"]
    assert (first["action"], first["subtask"], second["result"]) == ("look", "0", '{"id": 7}')
    assert json.dumps(second["action"]) == json.dumps(call)

    ok(agent.put(URL, json={"task": "Find Bo", "steps": [{"action": "wait"}]}))
    assert [step["action"] for step in agent.read(URL)["steps"]] == ["wait"]
    assert [task["task"] for task in admin.items("/v1/tasks")] == ["Find Bo"]


def test_no_secret_is_stored_and_no_character_breaks_the_write(server, agent):
    typed = {"label": "Password", "value": "Tulip-Garden"}
    step = {
        **dict.fromkeys(("observation", "state", "thought", "subtask"), f"a\0\ud800 {TOKEN}"),
        "action": {"name": "fill", "arguments": {"deep": [{TOKEN: TOKEN}, typed], "pin": 4821}},
        "result": {"access_token": "abc123xyz", "size": "HUGE"},
    }
    huge = {"action": {"name": "set\0", "arguments": {"size": "HUGE"}}}
    body = json.dumps({"task": "Log in with Tulip-Garden", "steps": [step, huge]})
    headers = {"Content-Type": "application/json", "Idempotency-Key": "k"}
    ok(agent.put(URL, content=body.replace('"HUGE"', "1e999"), headers=headers))
    ok(agent.put(URL, json={"task": "Log in with Tulip-Garden", "success": True}))
    for secret in (TOKEN, "Tulip-Garden", "abc123xyz"):
        assert server.tables_holding(secret) == []
    episode = agent.read(URL)
    assert episode["task"] == "Log in with [REDACTED]"
    assert episode["steps"][0]["action"]["arguments"]["pin"] == "[REDACTED]"


def test_limits_and_bad_steps_are_named(start_server):
    agent = start_server(max_episode_bytes=5000, max_episode_steps=3).user("agent")

    def refusal(status, **fields):
        return problem(agent.put(URL, json={"task": "Go", **fields}), status)["detail"]

    assert "MAX_EPISODE_STEPS" in refusal(413, steps=[{"action": "a"}] * 4)
    assert "MAX_EPISODE_BYTES" in refusal(413, steps=[{"action": "a" * 5000}])
    assert "steps.1.action" in refusal(422, steps=[{"action": "a"}, {"result": "b"}])
    assert "messages.0" in refusal(422, messages=[{"role": "narrator"}])
    assert "not both" in refusal(422, messages=[], steps=[{"action": "a"}])
    deep = {"name": "a", "arguments": "[" * 500 + "]" * 500}
    assert "MAX_NESTING" in refusal(422, steps=[{"action": deep}])
    problem(agent.get(URL), 404)


def test_a_deleted_or_expired_episode_leaves_nothing(server, agent, reviewer):
    for word in ("aardvark", "bandicoot", "capybara"):
        episode = {"task": f"Feed the {word}", "steps": [{"action": f"feed {word}"}]}
        ok(agent.put(f"/v1/episodes/default/{word[0]}", json=episode))
    problem(server.user("agent", "other").delete("/v1/episodes/default/a"), 404)
    assert reviewer.delete("/v1/episodes/default/a").status_code == 204
    assert server.tables_holding("aardvark") == []

    server.sql("UPDATE episodes SET created_at = now() - interval '8 days' WHERE key = 'b'")
    expire_episodes(server.registry)
    assert len(agent.items("/v1/episodes")) == 2
    server.configure(episode_retention_days=7)
    expire_episodes(server.registry)
    assert [episode["id"] for episode in agent.items("/v1/episodes")] == ["c"]
    assert server.tables_holding("bandicoot") == []
