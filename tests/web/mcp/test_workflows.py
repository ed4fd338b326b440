from tests.retrieval.pull.scene import SECRET, TASK, call, serve_chain


def test_a_model_reads_and_publishes_workflows(connect, reviewer, agent):
    login, _, _ = serve_chain(reviewer)
    model = connect(agent)
    text = model.call("get_skill", name="refund")
    assert f"1. fill {SECRET} with {{email}}" in text
    assert "{order}, from the result of step 2, at id" in text
    fields = {"name": "greet", "description": "Greet.", "body": "Procedure: log in → greet"}
    assert "lone" in model.error("publish_skill", **fields, steps=[{"action": "{"}])
    model.call("publish_skill", **fields, steps=[call("log-in", user="{who}")])
    assert agent.read("/v1/skills/default/greet/versions/1")["variables"][0]["name"] == "who"

    reviewer.decide(login, "quarantine")
    text = model.call("get_skill", name="refund")
    assert SECRET not in text
    assert "Warning: It calls log-in version 1, which was withdrawn." in text
    assert "withdrawn" in model.call("search_skills", task=TASK)["results"][0]["warnings"][0]
