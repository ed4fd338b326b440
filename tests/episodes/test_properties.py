"""Any transcript gives steps that can be stored, or one of our errors, and nothing else."""

import json

from hypothesis import given
from hypothesis import strategies as st

from app.episodes.formats.messages import read_messages
from app.episodes.redaction import scrub
from app.errors import Invalid
from tests.support.strategies import any_json, any_text, seeded

ROLES = st.sampled_from(["user", "assistant", "assistant", "tool", "function", "system"])
CALLS = ["tool_use", "function_call"]
TYPES = st.sampled_from(
    [*CALLS, "tool_result", "function_call_output", "text", "thinking", "reasoning", "image"]
)
IDS = ["id", "call_id", "tool_call_id", "tool_use_id"]
TEXTS = ["text", "thinking", "output", "summary", "refusal", "reasoning"]
FIELDS = st.sampled_from(
    [*IDS, *TEXTS, "input", "arguments", "is_error", "function", "custom", "function_call"]
)
extras = st.dictionaries(FIELDS, any_json | any_json.map(json.dumps), max_size=3)
blocks = st.builds(
    lambda kind, name, rest: {"type": kind, "name": name} | rest, TYPES, any_text, extras
)
content = any_json | st.lists(blocks, max_size=3)
messages = st.builds(
    dict.__or__,
    st.fixed_dictionaries({"role": ROLES}, optional={"content": content, "tool_calls": content}),
    extras,
)


@seeded
@given(st.lists(messages | blocks, max_size=4))
def test_any_transcript(sent):
    try:
        transcript = read_messages(sent)
        task, steps = scrub(transcript.first_request, transcript.steps, 64)
    except Invalid:
        return
    stored = json.dumps(
        [task, *(step.model_dump() for step in steps)], ensure_ascii=False, allow_nan=False
    )
    assert b"\\u0000" not in stored.encode().replace(b"\\\\", b"")


words = st.text("abcxyz", min_size=1, max_size=4)
calls = st.lists(st.tuples(words, st.dictionaries(words, words), words), min_size=1, max_size=4)


@seeded
@given(calls, st.randoms())
def test_each_form_gives_each_call_its_own_result_in_any_order(made, random):
    asked = [(f"id{n}", name, arguments) for n, (name, arguments, _) in enumerate(made)]
    answers = [(f"id{n}", result) for n, (_, _, result) in enumerate(made)]
    random.shuffle(answers)
    functions = [(id, {"name": name, "arguments": json.dumps(given)}) for id, name, given in asked]
    chat = [
        {"role": "assistant", "tool_calls": [{"id": id, "function": f} for id, f in functions]},
        *({"role": "tool", "tool_call_id": id, "content": text} for id, text in answers),
    ]
    responses = [
        *({"type": "function_call", "call_id": id, **function} for id, function in functions),
        *({"type": "function_call_output", "call_id": id, "output": text} for id, text in answers),
    ]
    uses = [{"type": "tool_use", "id": id, "name": name, "input": a} for id, name, a in asked]
    results = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in answers]
    anthropic = [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    for form in (chat, responses, anthropic):
        steps = read_messages(form).steps
        assert [(step.action.name, step.action.arguments, step.result) for step in steps] == made
