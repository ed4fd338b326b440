from tests.support.server import ok, problem

URL = "/v1/episodes/default/run-1"


def test_an_episode_is_started_and_then_finished(agent):
    started = agent.put(URL, json={"task": "Ship it", "model": "small", "unknown_field": 1})
    finished = agent.put(URL, json={"success": True})
    assert (started.status_code, finished.status_code) == (201, 200)
    episode = agent.read(URL)
    assert (episode["task"], episode["model"], episode["success"]) == ("Ship it", "small", True)


def test_an_outcome_can_be_repeated_but_not_changed(agent):
    for report in ({"success": False}, {"success": False}, {"success": None}):
        ok(agent.put(URL, json={"task": "Ship it", **report}))
    problem(
        agent.put(URL, json={"task": "Other", "success": True}), 409, "outcome_already_reported"
    )
    assert (agent.read(URL)["task"], agent.read(URL)["success"]) == ("Ship it", False)


def test_bad_episodes_are_refused(agent, reader):
    problem(agent.put(URL, json={"success": True}), 422, "task_required")
    problem(agent.put(URL, json={"task": "Ship it", "success": "maybe"}), 422)
    problem(agent.put(URL, json={"task": "x" * 70_000}), 413)
    problem(agent.put(URL + "x" * 200, json={"task": "Ship it"}), 422)
    problem(reader.put(URL, json={"task": "Ship it"}), 403)
    problem(agent.get(URL), 404)


def test_only_its_owner_writes_to_an_episode_until_it_is_handed_over(server, agent, reviewer):
    other = server.user("agent", "other")
    ok(agent.put(URL, json={"task": "Ship it"}))
    for user in (other, reviewer):
        problem(user.put(URL, json={"task": "Mine", "success": True}), 403, "episode_not_yours")
    problem(reviewer.post(f"{URL}/handover", json={"to": "other"}), 403)
    problem(other.get(URL), 404)
    assert [len(user.items("/v1/episodes")) for user in (agent, other, reviewer)] == [1, 0, 1]

    assert ok(agent.post(f"{URL}/handover", json={"to": "other"}))["owner"] == "other"
    problem(agent.put(URL, json={"success": False}), 403)
    assert ok(other.put(URL, json={"success": True}))["success"] is True
