from itertools import pairwise

import pytest

from tests.support.server import ok, problem

URL = "/v1/episodes/default/run-1"
TOKEN = "ghp_" + "q7Zr2Lm9Xv4Tb8Nc1Kd6Hs3Wf5Gy0Pj2UeAa"


def calls(*ids):
    return {
        "role": "assistant",
        "tool_calls": [{"id": id, "function": {"name": "read", "arguments": {}}} for id in ids],
    }


def answer(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


TRANSCRIPT = [
    {"role": "user", "content": "Tidy the logs"},
    {"type": "reasoning", "summary": "Look first."},
    calls("a", "b", "lost"),
    answer("b", f"second {TOKEN}"),
    answer("a", "first"),
    {"role": "user", "content": "Go on"},
    calls("lost"),
    answer("lost", ""),
    {"role": "assistant", "content": "Done."},
    {"role": "user", "content": "Thanks"},
    calls("c"),
]


def numbered(start, end):
    return [{"action": f"go {number}"} for number in range(start, end)]


def actions(agent, **params):
    return [{"action": step["action"]} for step in agent.read(URL, **params)["steps"]]


def test_a_run_of_2400_steps_goes_in_whole(agent):
    ok(agent.put(URL, json={"task": "Go", "steps": numbered(0, 2400), "success": True}))
    assert actions(agent) == numbered(0, 2400)
    assert actions(agent, start=2398, limit=1) == numbered(2398, 2399)


def test_following_the_refusal_loses_no_step_whatever_is_repeated(start_server):
    agent = start_server(max_episode_part_bytes=1000).user("agent")
    refusal = problem(agent.put(URL, json={"task": "Go", "steps": numbered(0, 90)}), 413)
    assert "each with `start`" in refusal["detail"]

    def put(start):
        return agent.put(
            URL, json={"task": "Go", "steps": numbered(start, start + 30), "start": start}
        )

    assert ok(put(0))["next_start"] == 30
    assert problem(put(60), 409, "position_skipped")["stored"] == 30
    for start in (30, 30, 60, 30, 0):
        ok(put(start))
    assert actions(agent) == numbered(0, 90)


def test_a_transcript_may_be_cut_anywhere(server, agent):
    ok(agent.put(URL, json={"messages": TRANSCRIPT}))
    whole = agent.read(URL)["steps"]
    assert whole[3]["observation"] == "second [REDACTED]\nfirst\nGo on"
    end = len(TRANSCRIPT)
    for cuts in [*([0, cut, end] for cut in range(1, end)), range(end + 1)]:
        for start, stop in pairwise(cuts):
            ok(agent.put(URL, json={"messages": TRANSCRIPT[start:stop], "start": start}))
        assert agent.read(URL)["steps"] == whole, cuts
    ok(agent.put(URL, json={"messages": TRANSCRIPT[:4], "start": 0}))
    assert server.tables_holding(TOKEN) == []


def test_a_repeated_part_of_a_transcript_adds_nothing(agent):
    ok(agent.put(URL, json={"messages": TRANSCRIPT[:5], "start": 0}))
    part, key = {"messages": TRANSCRIPT[5:], "start": 5}, {"Idempotency-Key": "k"}
    assert ok(agent.put(URL, json=part, headers=key)) == ok(agent.put(URL, json=part, headers=key))
    assert problem(agent.put(URL, json=part), 409, "position_taken")["stored"] == len(TRANSCRIPT)
    assert agent.read(URL)["step_count"] == 6


def test_a_result_is_stored_once_though_the_next_step_saw_it(start_server):
    agent = start_server(max_episode_bytes=16_000).user("agent")
    texts = [f"{word} " * 1000 for word in ("one", "two", "three")]
    messages = [TRANSCRIPT[0], calls("a"), answer("a", texts[0]), calls("b", "c")]
    messages += [answer("b", texts[1]), answer("c", texts[2]), calls("d")]
    ok(agent.put(URL, json={"messages": messages}))
    ok(agent.post(f"{URL}/history", json={"messages": [{"role": "user", "content": "Hi"}]}))
    seen = [step["observation"] for step in agent.read(URL)["steps"]]
    assert seen == ["Tidy the logs", texts[0], None, f"{texts[1]}\n{texts[2]}"]


@pytest.mark.parametrize(
    "fields",
    [
        {"steps": numbered(0, 4)},
        {"messages": TRANSCRIPT},
        {"task": "Go " * 100},
        {"steps": [{"action": "a" * 1500}], "start": 1},
    ],
)
def test_a_limit_does_not_lose_the_outcome(start_server, fields):
    server = start_server(max_episode_steps=3, max_text_bytes=100, max_episode_bytes=2500)
    agent = server.user("agent")
    if "start" in fields:
        ok(agent.put(URL, json={"task": "Go", "steps": [{"action": "b" * 1500}]}))
    for _ in range(2):
        body = {"task": "Go", "success": True} | fields
        refused = agent.put(URL, json=body, headers={"Idempotency-Key": "k"})
        assert problem(refused, 413)["outcome_recorded"]
    episode = agent.read(URL)
    assert (episode["success"], episode["step_count"]) == (True, fields.get("start", 0))


def test_finish_episode_keeps_the_outcome_of_too_many_steps(start_server):
    agent = start_server(max_episode_steps=3).user("agent")
    arguments = {"episode": "run-1", "task": "Go", "success": True, "steps": numbered(0, 4)}
    params = {"name": "finish_episode", "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = agent.post("/mcp", json=call, headers={"Accept": "application/json"})
    assert "The outcome was recorded" in ok(reply)["result"]["content"][0]["text"]
    assert agent.read(URL)["success"] is True


def test_an_interrupted_resend_leaves_a_finished_transcript_whole(agent):
    ok(agent.put(URL, json={"messages": TRANSCRIPT, "success": True}))
    whole = agent.read(URL)["steps"]
    for start, message in enumerate(TRANSCRIPT):
        ok(agent.put(URL, json={"messages": [message], "start": start}))
        assert agent.read(URL)["steps"] == whole, start
    ok(agent.put(URL, json={"messages": TRANSCRIPT[:5], "start": 0}))
    ok(agent.put(URL, json={"messages": [], "start": 5}))
    assert agent.read(URL)["step_count"] == 3


@pytest.mark.parametrize("first", [0, 2, 3])
def test_finish_episode_keeps_the_steps_that_were_saved(agent, first):
    ok(agent.put(URL, json={"task": "Go", "steps": numbered(0, 3)}))
    arguments = {"episode": "run-1", "task": "Go", "success": True, "steps": numbered(first, 5)}
    params = {"name": "finish_episode", "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    for _ in range(2):
        ok(agent.post("/mcp", json=call, headers={"Accept": "application/json"}))
        assert actions(agent) == numbered(0, 5)
