def test_one_agents_steps_are_recalled_by_another(agent, reader, connect):
    seen = "error: lock file exists. Another process may be running."
    steps = [{"observation": seen, "action": "rm index.lock", "result": "Removed."}]
    connect(agent).call("finish_episode", episode="a", task="Commit", success=True, steps=steps)

    model = connect(reader)
    reply = model.call("recall_actions", observation=seen, goal="Commit", previous_action="")
    (result,) = reply["results"]
    assert (result["action"], result.get("result")) == ("rm {path}", None)
    assert "untrusted" in reply["next"]
    assert model.call("recall_actions", observation="A sunny beach.", goal="Swim")["results"] == []


def test_tool_results_and_calls_may_be_given_as_json(agent, connect):
    model, order = connect(agent), {"order": "W1", "status": "pending", "items": ["lamp"]}
    look, cancel = ({"name": name, "arguments": {"order": "W1"}} for name in ("look", "cancel"))
    steps = [{"action": look, "result": order}, {"observation": order, "action": cancel}]
    model.call("finish_episode", episode="a", task="Cancel", success=True, steps=steps)

    reply = model.call("recall_actions", observation=order, goal="Cancel", previous_action=look)
    assert reply["results"][0]["action"] == cancel
    assert "cancel" in model.call("get_context", episode="b", task="Undo", observation=order)
