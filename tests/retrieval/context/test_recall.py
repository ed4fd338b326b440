from tests.support.server import ok

RUN = "/v1/episodes/default/run"
CANCEL, DOWNLOAD = "Cancel my subscription", "Download my invoice"
PAGE = "heading 'Account'\nbutton 'Alpha'\nbutton 'Beta'\nlink 'Home'"


def recalled(agent, **request):
    return ok(agent.post(f"{RUN}/context", json={"parts": ["recall"], **request}))["recall"]


def test_recall_follows_the_turn_and_the_subtask(agent):
    def best(**request):
        first, second = recalled(agent, observation=PAGE, **request)
        assert first["score"] > 0.9 > second["score"]
        return first["action"]

    def say(content):
        ok(agent.post(f"{RUN}/history", json={"messages": [{"role": "user", "content": content}]}))

    for name, task in (("Alpha", CANCEL), ("Beta", DOWNLOAD)):
        steps = [{"observation": PAGE, "action": f"press {name}"}]
        report = {"task": task, "steps": steps, "success": True}
        ok(agent.put(f"/v1/episodes/default/{name}", json=report))
    ok(agent.put(RUN, json={"task": CANCEL}))
    plain = ok(agent.post("/v1/recall", json={"observation": PAGE, "goal": CANCEL}))
    assert recalled(agent, observation=PAGE) == plain["results"]
    say("Yes, please")
    assert best() == best(subtask="Pick a button") == "press Alpha"
    say(f"No wait. {DOWNLOAD}")
    assert best(subtask=DOWNLOAD) == "press Beta"
    ok(agent.put(RUN, json={"task": "Help the customer"}))
    assert best() == "press Beta"


def test_a_first_step_with_nothing_in_view_is_recalled_by_the_task(agent):
    report = {"task": CANCEL, "steps": [{"action": "find_user"}], "success": True}
    ok(agent.put("/v1/episodes/default/earlier", json=report))
    ok(agent.put(RUN, json={"task": CANCEL}))
    for request in ({}, {"observation": ""}):
        assert [item["action"] for item in recalled(agent, **request)] == ["find_user"]
    assert recalled(agent, previous_action="find_user") == []
    ok(agent.post(f"{RUN}/steps", json={"steps": [{"action": "find_user"}]}))
    assert recalled(agent) == []
