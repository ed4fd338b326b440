"""One run in every form of transcript: a preamble, a call that fails, and an answer."""

import json

import pytest

from app.episodes.formats.messages import read_messages
from app.errors import Invalid
from tests.support.server import ok

ASK, PLAN, FAULT, DONE = "Weather in Oslo?", "Let me see.", "No signal", "I cannot tell."
CITY = {"city": "Oslo"}
STEPS = [
    {
        "observation": ASK,
        "thought": PLAN,
        "action": {"name": "weather", "arguments": CITY},
        "result": f"Error: {FAULT}",
    },
    {
        "observation": f"Error: {FAULT}",
        "action": {"name": "respond", "arguments": {"content": DONE}},
    },
]


def turns(text, call, result, *, key="content", model="assistant", tool="user"):
    said = [
        ("user", [text(ASK)]),
        (model, [text(PLAN), call]),
        (tool, [result]),
        (model, [text(DONE)]),
    ]
    return [{"role": role, key: blocks} for role, blocks in said]


def typed(words):
    return {"type": "text", "text": words}


USE = {"type": "tool_use", "id": "1", "name": "weather", "input": CITY}
SDK = {"toolCallId": "1", "toolName": "weather"}
LANGCHAIN = [
    {"type": "human", "content": ASK},
    {
        "type": "ai",
        "content": [typed(PLAN), USE | {"input": {}}],
        "tool_calls": [{"name": "weather", "args": CITY, "id": "1", "type": "tool_call"}],
    },
    {"type": "tool", "content": FAULT, "tool_call_id": "1", "status": "error"},
    {"type": "ai", "content": DONE, "tool_calls": []},
]
CLASSES = {"human": "HumanMessage", "ai": "AIMessageChunk", "tool": "ToolMessage"}
PYDANTIC_AI = [
    ("request", [("system-prompt", {"content": "Hi."}), ("user-prompt", {"content": ASK})]),
    ("response", [("text", {"content": PLAN}), ("tool-call", {"args": json.dumps(CITY)})]),
    ("request", [("retry-prompt", {"content": FAULT})]),
    ("response", [("text", {"content": DONE})]),
]
FORMS = {
    "anthropic": turns(
        typed, USE, {"type": "tool_result", "tool_use_id": "1", "content": FAULT, "is_error": True}
    ),
    "responses": [
        {"role": "user", "content": ASK},
        {
            "type": "message",
            "role": "assistant",
            "content": [typed(PLAN) | {"type": "output_text"}],
        },
        {"type": "function_call", "call_id": "1", "name": "weather", "arguments": json.dumps(CITY)},
        {"type": "function_call_output", "call_id": "1", "output": FAULT, "status": "failed"},
        {"role": "assistant", "content": DONE},
    ],
    "ai sdk": turns(
        typed,
        SDK | {"type": "tool-call", "input": CITY},
        SDK | {"type": "tool-result", "output": {"type": "error-text", "value": FAULT}},
        tool="tool",
    ),
    "ai sdk 4": turns(
        typed,
        SDK | {"type": "tool-call", "args": CITY},
        SDK | {"type": "tool-result", "result": FAULT, "isError": True},
        tool="tool",
    ),
    "ai sdk ui": [
        {"role": "user", "parts": [typed(ASK)]},
        {
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                typed(PLAN),
                {"type": "tool-weather", "toolCallId": "1", "input": CITY}
                | {"state": "output-error", "errorText": FAULT},
                typed(DONE),
            ],
        },
    ],
    "bedrock": turns(
        lambda words: {"text": words},
        {"toolUse": {"toolUseId": "1", "name": "weather", "input": CITY}},
        {"toolResult": {"toolUseId": "1", "content": [{"text": FAULT}], "status": "error"}},
    ),
    "gemini": turns(
        lambda words: {"text": words, "function_call": None},
        {"functionCall": {"name": "weather", "args": CITY}, "thoughtSignature": "AAAA"},
        {"function_response": {"name": "weather", "response": {"error": FAULT}}},
        key="parts",
        model="model",
    ),
    "genai": turns(
        lambda words: {"type": "text", "content": words},
        {"type": "tool_call", "id": "1", "name": "weather", "arguments": CITY},
        {"type": "tool_call_response", "id": "1", "response": f"Error: {FAULT}"},
        key="parts",
        tool="tool",
    ),
    "ollama": [
        {"role": "user", "content": ASK},
        {
            "role": "assistant",
            "thinking": PLAN,
            "tool_calls": [{"function": {"name": "weather", "arguments": CITY}}],
        },
        {"role": "tool", "content": f"Error: {FAULT}", "tool_name": "weather"},
        {"role": "assistant", "content": DONE},
    ],
    "calls in additional_kwargs": [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": PLAN, "additional_kwargs": {"tool_calls": [USE]}},
        {"role": "tool", "content": f"Error: {FAULT}", "additional_kwargs": {"tool_call_id": "1"}},
        {"role": "assistant", "content": DONE},
    ],
    "langchain": LANGCHAIN,
    "langchain to_dict": [{"type": each["type"], "data": each} for each in LANGCHAIN],
    "langchain dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", CLASSES[each["type"]]], "kwargs": each}
        for each in LANGCHAIN
    ],
    "pydantic ai": [
        {
            "kind": kind,
            "parts": [
                {"part_kind": name, "tool_name": "weather", "tool_call_id": "1", **fields}
                for name, fields in parts
            ],
        }
        for kind, parts in PYDANTIC_AI
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_one_run_gives_the_same_steps_in_every_form(form):
    transcript = read_messages(FORMS[form])
    assert transcript.first_request == ASK
    assert [step.model_dump(exclude_none=True) for step in transcript.steps] == STEPS


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"from": "human", "value": ASK}, "ShareGPT"),
        ({"role": "assistant", "blocks": [{"text": DONE}]}, "LlamaIndex"),
        ({"role": "assistant", "text": DONE}, "role, text"),
        ({"role": "assistant", "content": "", "text": DONE}, "role, content, text"),
        ({"role": "assistant", "content": "", "tool_requests": [{}]}, "tool_requests"),
        ({"role": "assistant", "content": [{"type": "invoke", "name": "a"}]}, "'invoke'"),
        ({"role": "user", "content": [{"type": "toolResult", "id": "1"}]}, "'toolResult'"),
        ({"role": "assistant", "tool_calls": [{"name": "a", "params": CITY}]}, "`params`"),
        ({"type": "handoff", "to": "billing"}, "'handoff'"),
        ({"kind": "response", "parts": [{"part_kind": "dance"}]}, "'dance'"),
    ],
)
def test_an_unknown_form_is_refused_by_name(message, named):
    with pytest.raises(Invalid, match=f"messages.0: .*{named}"):
        read_messages([message])


def calling(*names, ids=False):
    calls = [{"name": name, "id": name.upper() if ids else None} for name in names]
    return {"role": "assistant", "tool_calls": calls}


def result(content, **fields):
    return {"role": "tool", "content": content, **fields}


def gemini_result(name, value):
    reply = {"name": name, "response": {"result": value}}
    return {"role": "user", "parts": [{"functionResponse": reply}]}


@pytest.mark.parametrize(
    ("messages", "results"),
    [
        ([calling("a", "b"), result("2", tool_name="b"), result("1", name="a")], ["1", "2"]),
        ([calling("a", "b"), gemini_result("b", 2), gemini_result("a", 1)], ["1", "2"]),
        ([calling("a", ids=True), gemini_result("a", 1)], ["1"]),
        ([calling("a", "b", ids=True), result("2", call_id="B")], [None, "2"]),
        ([calling("a", "b", "a"), *map(result, "123")], ["1", "2", "3"]),
        ([calling("a"), {"role": "user", "content": "No"}, calling("b"), result("2")], [None, "2"]),
        ([calling("a"), gemini_result("a", [])], ["[]"]),
        ([calling("a"), result([{"type": "document", "document": {"data": "4 C"}}])], ["4 C"]),
    ],
)
def test_each_call_gets_its_own_result(messages, results):
    assert [step.result for step in read_messages(messages).steps] == results


def test_an_empty_message_may_have_fields_of_its_provider():
    assert read_messages([{"role": "assistant", "content": None, "provider": "a"}]).steps == []


def test_built_in_tools_keep_their_arguments_results_and_failures():
    clicks = [{"type": "click", "x": 1}, {"type": "wait"}]
    outputs = [{"type": "logs", "logs": "2"}, {"type": "image", "url": "data:AAAA"}]
    steps = read_messages(
        [
            {
                "type": "reasoning",
                "summary": [],
                "content": [typed(PLAN)],
                "encrypted_content": "A",
            },
            {"type": "computer_call", "call_id": "a", "actions": clicks},
            {"type": "code_interpreter_call", "id": "b", "code": "1+1", "outputs": outputs},
            {"type": "file_search_call", "id": "c", "queries": ["a"], "results": [CITY]},
            {"type": "web_search_call", "id": "d", "action": CITY, "status": "failed"},
            {"type": "image_generation_call", "id": "e", "result": "AAAA"},
        ]
    ).steps
    assert steps[0].thought == PLAN
    assert [(step.action.arguments, step.result) for step in steps] == [
        ({"actions": clicks}, None),
        ({"code": "1+1"}, "2\n[image]"),
        ({"queries": ["a"]}, json.dumps([CITY])),
        (CITY, "Error: the call failed"),
        ({}, "[image]"),
    ]


@pytest.mark.parametrize("encode", [lambda content: content, json.dumps])
def test_documents_and_encrypted_text_inside_a_result_are_left_out(encode):
    pdf = {"type": "document", "source": {"type": "base64", "data": "AAAA"}}
    found = [
        {"type": "web_fetch_result", "url": "https://a.test", "content": pdf},
        {"type": "web_search_result", "title": "Oslo", "encrypted_content": "AAAA"},
    ]
    result = {"type": "web_fetch_tool_result", "tool_use_id": "1", "content": encode(found)}
    [step] = read_messages([{"role": "assistant", "content": [USE, result]}]).steps
    assert json.loads(step.result) == [
        {"type": "web_fetch_result", "url": "https://a.test", "content": "[document]"},
        {"type": "web_search_result", "title": "Oslo"},
    ]


def test_a_preamble_may_end_a_part(agent):
    url = "/v1/episodes/default/run-1"
    ok(agent.put(url, json={"messages": FORMS["responses"]}))
    whole = agent.read(url)["steps"]
    for success in (None, True):
        ok(agent.put(url, json={"success": success}))
        for start, message in enumerate(FORMS["responses"]):
            ok(agent.put(url, json={"messages": [message], "start": start}))
            assert not success or agent.read(url)["steps"] == whole
        assert agent.read(url)["steps"] == whole


def test_nan_does_not_refuse_an_episode(agent):
    nan = float("nan")
    step = {"action": {"name": "mean", "arguments": {"fill": nan}}, "result": {"mean": nan}}
    body = {"task": "Go", "steps": [step], "cost_usd": nan, "tokens": {"input": nan, "output": 3}}
    url, headers = "/v1/episodes/default/run-1", {"Content-Type": "application/json"}
    ok(agent.put(url, content=json.dumps(body), headers=headers))
    episode = agent.read(url)
    assert (episode["cost_usd"], episode["tokens"]["total"]) == (None, 3)
    assert episode["steps"][0]["result"] == '{"mean": NaN}'
