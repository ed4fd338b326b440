import json

import pytest

from app.episodes.formats import injected
from app.episodes.formats.messages import read_messages
from app.errors import Invalid
from skillyard._sessions import prompts as clients_rule
from tests.support.server import ok

ASK = {"role": "user", "content": "Cancel order 7"}
DONE = {"role": "assistant", "content": "It is cancelled."}


def openai_call(name, arguments='{"id": 7}', id="c1"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


OPENAI = [
    {"role": "system", "content": "Be kind."},
    ASK,
    {"role": "assistant", "content": "On it.", "tool_calls": [openai_call("cancel")]},
    {"role": "tool", "tool_call_id": "c1", "content": "ok"},
    DONE,
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Cancel order 7"}]},
    {
        "role": "assistant",
        "content": [
            {"type": "text", "text": "On it."},
            {"type": "tool_use", "id": "t1", "name": "cancel", "input": {"id": 7}},
        ],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}]},
    DONE,
]
RESPONSES = [
    ASK,
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "On it."}]},
    {"type": "function_call", "id": "f", "call_id": "c", "name": "cancel", "arguments": '{"id":7}'},
    {"type": "function_call_output", "call_id": "c", "output": "ok"},
    DONE,
]


@pytest.mark.parametrize("messages", [OPENAI, ANTHROPIC, RESPONSES])
def test_every_form_gives_the_same_steps(messages):
    transcript = read_messages(messages)
    assert transcript.first_request == "Cancel order 7"
    assert [step.model_dump(exclude_none=True) for step in transcript.steps] == [
        {
            "observation": "Cancel order 7",
            "thought": "On it.",
            "action": {"name": "cancel", "arguments": {"id": 7}},
            "result": "ok",
        },
        {
            "observation": "ok",
            "action": {"name": "respond", "arguments": {"content": "It is cancelled."}},
        },
    ]


def test_parallel_calls_get_their_own_results_and_garbled_arguments_are_kept():
    calls = [openai_call("a", id="1"), openai_call("b", '{"id": ', id="2"), openai_call("c", "")]
    answers = [{"role": "tool", "tool_call_id": id, "content": f"for {id}"} for id in "21"]
    steps = read_messages([{"role": "assistant", "tool_calls": calls}, *answers]).steps
    assert [step.result for step in steps] == ["for 1", "for 2", None]
    assert [step.action.arguments for step in steps] == [{"id": 7}, {"input": '{"id": '}, {}]


def test_errors_are_marked_and_pictures_left_out():
    picture = {"type": "image", "source": {"data": "AAAA"}}
    failure = {"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": [picture]}
    [step] = read_messages([*ANTHROPIC[:2], {"role": "user", "content": [failure]}]).steps
    assert step.result == "Error: [image]"


def test_calls_of_built_in_tools_are_steps():
    screen = {"type": "computer_screenshot", "image_url": "data:AAAA"}
    items = [
        {"type": "mcp_call", "id": "m", "name": "ask", "arguments": '{"q": 1}', "output": "yes"},
        {"type": "file_search_call", "id": "f", "queries": ["tides"]},
        {"type": "computer_call", "call_id": "c", "action": {"type": "wait"}},
        {"type": "computer_call_output", "call_id": "c", "output": screen},
    ]
    assert [(s.action.name, s.action.arguments, s.result) for s in read_messages(items).steps] == [
        ("ask", {"q": 1}, "yes"),
        ("file_search", {"queries": ["tides"]}, None),
        ("computer", {"type": "wait"}, "[computer_screenshot]"),
    ]


@pytest.mark.parametrize(
    "data", [{"type": "profile", "id": 7}, {"id": 7, "text": "Hi"}, [{"type": "file", "id": 7}]]
)
def test_a_result_that_resembles_a_content_block_is_kept_whole(data):
    [step] = read_messages([OPENAI[2], OPENAI[3] | {"content": data}]).steps
    assert json.loads(step.result) == data


@pytest.mark.parametrize(("id", "answered"), [("c1", "c1"), (None, None), (None, "")])
def test_an_interrupted_call_does_not_take_the_next_ones_result(id, answered):
    turn = {"role": "assistant", "tool_calls": [openai_call("a", id=id)], "function_call": {}}
    steps = read_messages([turn, ASK, turn, OPENAI[3] | {"tool_call_id": answered}]).steps
    assert [step.result for step in steps] == [None, "ok"]


def test_messages_of_another_form_are_refused_and_not_dropped():
    with pytest.raises(Invalid, match="`role` must be"):
        read_messages([{"type": "user", "message": ASK}])


def test_the_first_user_message_is_the_task_unless_there_is_one(agent):
    ok(agent.put("/v1/episodes/default/b", json={"task": "Mine"}))
    for id, task in (("a", "Cancel order 7"), ("b", "Mine")):
        ok(agent.put(f"/v1/episodes/default/{id}", json={"messages": OPENAI}))
        episode = agent.read(f"/v1/episodes/default/{id}")
        assert (episode["task"], episode["step_count"]) == (task, 2)


@pytest.mark.parametrize(
    "contents",
    [
        ["<environment_context>\n<cwd>/srv</cwd>\n</environment_context>", "Fix <b>it</b>"],
        ["# AGENTS.md instructions for /srv\n\nBe brief.", "Fix <b>it</b>"],
        [[{"type": "text", "text": "<system-reminder>Cut sh"}, {"text": "Fix <b>it</b>"}]],
        ["<ide_selection>x</ide_selection>Fix <b>it</b> <system-reminder>y</system-reminder>"],
        ["# Context from my IDE setup:\n\n## My request for Codex:\nFix <b>it</b>"],
    ],
)
def test_text_that_an_agent_adds_is_not_the_request(contents):
    messages = [{"role": "user", "content": content} for content in contents]
    assert read_messages(messages).first_request == "Fix <b>it</b>"


@pytest.mark.parametrize("part", ["_TAG", "_ADDED_MESSAGES", "_REQUEST_HEADING"])
def test_the_client_knows_the_same_added_text(part):
    """The two packages share no code, and a log and a transcript must give the same task."""
    assert getattr(clients_rule, part) == getattr(injected, part)


def test_a_mention_of_a_tag_stays_in_the_request():
    request = "Why does <system-reminder> show up?"
    assert read_messages([{"role": "user", "content": request}]).first_request == request
