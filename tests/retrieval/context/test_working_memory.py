from app.tasks.corpus.task_vectors import index_examples
from tests.support.server import ok, problem

RUN = "/v1/episodes/default/run"
TASK = "Cancel my order of a desk lamp and refund it"
KEY = "ghp_" + "Zq3x9Lk2Vb7Nw5Rt8Yc1Hd4Fs6Jm0Pa2Ue7G"


def steps(*actions):
    return [{"action": action, "result": f"Did {action}."} for action in actions]


def memory(user):
    return user.read(f"{RUN}/working-memory")


def say(user, role, content, **fields):
    messages = [{"role": role, "content": content}]
    return user.post(f"{RUN}/history", json={"messages": messages, **fields})


def stream(user, *actions, **fields):
    return user.post(f"{RUN}/steps", json={"steps": steps(*actions), **fields})


def test_steps_are_appended_once_and_in_order(agent):
    problem(stream(agent, "a"), 404, "episode_not_found")
    ok(agent.put(RUN, json={"task": TASK}))
    ok(say(agent, "user", TASK))
    assert ok(stream(agent, "a", "b", start=0))["step_count"] == 2
    # A repeat, and one that overlaps, add only what is new.
    assert ok(stream(agent, "a", "b", start=0))["step_count"] == 2
    assert ok(stream(agent, "b", "c", start=1))["step_count"] == 3
    assert problem(stream(agent, "x", start=1), 409, "position_taken")["stored"] == 3
    problem(stream(agent, "x", start=4), 409, "position_skipped")
    for _ in range(2):
        keyed = {"json": {"steps": steps("d")}, "headers": {"Idempotency-Key": "once"}}
        assert ok(agent.post(f"{RUN}/steps", **keyed))["step_count"] == 4
    ok(say(agent, "assistant", "Which lamp?"))
    assert [step["action"] for step in memory(agent)["trajectory"]] == ["a", "b", "c", "d"]


def begin(agent):
    ok(agent.put(RUN, json={"task": TASK}))
    ok(say(agent, "user", TASK))
    ok(stream(agent, "a", "b", "c", "d"))
    ok(say(agent, "assistant", "Which lamp?"))


def test_writes_are_safe_to_repeat_and_keep_no_secret(server, agent):
    begin(agent)
    for _ in range(2):
        assert (
            ok(say(agent, "user", f"The red one. My token is {KEY}", start=2))["message_count"] == 3
        )
    login = {"name": "login", "arguments": {"password": "hunter-2000"}}
    ok(stream(agent, login))
    pad = f"{RUN}/scratchpad"
    assert ok(agent.put(pad, json={"text": "First thoughts"})) == {"revision": 1}
    for _ in range(2):
        assert (
            ok(agent.put(pad, json={"text": f"W12\x00 {KEY}", "base_revision": 1}))["revision"] == 2
        )
    problem(agent.put(pad, json={"text": "Late", "base_revision": 1}), 409, "stale_base_revision")
    for gone in (KEY, "hunter-2000", "First thoughts"):
        assert server.tables_holding(gone) == []


def test_another_principal_resumes_after_a_handover(server, agent, reviewer):
    begin(agent)
    ok(say(agent, "user", "The red one."))
    ok(stream(agent, {"name": "login", "arguments": {}}))
    pad = f"{RUN}/scratchpad"
    ok(agent.put(pad, json={"text": "W12 is the order"}))

    heir = server.user("agent", "heir")
    problem(heir.get(f"{RUN}/working-memory"), 404)
    for outsider in (heir, reviewer):
        problem(stream(outsider, "x"), 403, "episode_not_yours")
    ok(agent.post(f"{RUN}/handover", json={"to": "heir"}))
    problem(agent.put(pad, json={"text": "Mine"}), 403, "episode_not_yours")
    resumed = memory(heir)
    assert resumed == memory(reviewer)
    assert resumed["task"] == TASK
    assert [said["role"] for said in resumed["history"]] == ["user", "assistant", "user"]
    assert resumed["scratchpad"]["text"].startswith("W12 ")
    assert [step["action"]["name"] for step in resumed["trajectory"]] == ["login"]

    ok(stream(heir, "e", start=5))
    ok(heir.put(RUN, json={"success": True}))
    assert len(heir.read(RUN)["steps"]) == 6
    ok(stream(heir, "e", start=5))
    problem(stream(heir, "f"), 409, "episode_finished")
    ok(heir.delete(RUN))
    assert server.tables_holding("Which lamp?") == server.tables_holding("W12") == []


def test_examples_are_retrieved_afresh_for_each_turn(server, agent):
    other = server.user("agent", "other")
    for user, name, task, success in (
        (other, "refund", "Cancel the order for a floor lamp and give a refund", True),
        (other, "failed", "Cancel my lamp order and refund me", False),
        (agent, "flight", "Book a flight from Oslo to Rome for two passengers", True),
    ):
        report = {"task": task, "success": success, "steps": steps(name)}
        ok(user.put(f"/v1/episodes/default/{name}", json=report))
    index_examples(server.registry, namespace_id=1)
    ok(agent.put(RUN, json={"task": TASK}))

    def examples():
        found = agent.read(f"{RUN}/working-memory")["examples"]
        return {item["actions"][0]: item["episode"] or item["task"] for item in found}

    assert examples() == {"refund": None}
    ok(other.delete("/v1/episodes/default/refund"))
    assert examples() == {}
    turn = {"role": "user", "content": "Now book me a flight from Bergen to Rome, two passengers."}
    ok(agent.post(f"{RUN}/history", json={"messages": [turn]}))
    assert examples() == {"flight": "flight"}


def test_limits_hold_for_the_whole_episode(start_server):
    agent = start_server(max_episode_steps=3, max_episode_bytes=2000, max_text_bytes=500).admin
    ok(agent.put(RUN, json={"task": TASK}))
    large = {"steps": [{"action": "look", "observation": "é " * 400}]}
    ok(agent.post(f"{RUN}/steps", json=large))
    problem(agent.post(f"{RUN}/steps", json=large), 413, "episode_too_large")
    problem(agent.post(f"{RUN}/steps", json={"steps": steps(*"abc")}), 413, "too_many_steps")
    said = [{"role": "user", "content": "x" * 450}] * 2
    problem(agent.post(f"{RUN}/history", json={"messages": said}), 413, "episode_too_large")
    problem(agent.put(f"{RUN}/scratchpad", json={"text": "x" * 501}), 413, "text_too_large")
    kept = agent.read(f"{RUN}/working-memory")
    assert (kept["step_count"], kept["history"]) == (1, [])


def test_steps_streamed_after_a_shorter_replacement_are_in_the_turn(agent):
    ok(agent.put(RUN, json={"task": TASK, "steps": steps("a", "b", "c")}))
    ok(agent.post(f"{RUN}/history", json={"messages": [{"role": "user", "content": "Go on."}]}))
    ok(agent.put(RUN, json={"steps": steps("a")}))
    ok(agent.post(f"{RUN}/steps", json={"steps": steps("d")}))
    for reply in (agent.read(f"{RUN}/working-memory"), ok(agent.post(f"{RUN}/context"))):
        assert [step["action"] for step in reply["trajectory"]] == ["d"]
