import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.episodes.traces.calls import reported
from app.episodes.traces.conventions import read_span
from app.episodes.traces.otlp import spans_in_json, spans_in_protobuf
from app.episodes.traces.redaction import scrub_spans
from app.episodes.traces.runs import runs_by_episode
from app.episodes.traces.spans import dump_spans, load_spans
from app.episodes.traces.timeline import transcript_of
from app.errors import Invalid, TooLarge
from app.skill_format import Redactor
from tests.support.spans import (
    ANSWER,
    CALLS,
    STEPS,
    TASK,
    agent_span,
    as_json,
    as_protobuf,
    chat,
    genai_run,
    langgraph_run,
    repr_run,
    says,
    span,
    tool,
)
from tests.support.strategies import any_json, seeded


def episodes(spans, warn=pytest.fail):
    """By id: the task, the steps and the tokens."""
    kept = [read_span(each, warn) for each in spans_in_json(as_json(spans))]
    scrub_spans(kept, 64, Redactor())
    found = {}
    for key, runs in runs_by_episode(load_spans(dump_spans(kept)), "T").items():
        transcript = transcript_of(runs)
        steps = [step.model_dump(exclude_none=True) for step in transcript.steps]
        usages = [usage for run in runs for usage in reported(run, lambda span: span.usage)]
        found[key] = transcript.first_request, steps, sum(usage.total for usage in usages)
    return found


def actions(spans):
    [(_, steps, _)] = episodes(spans).values()
    return [(step["action"]["name"], step.get("result")) for step in steps]


WHOLE = (TASK, STEPS, 4 * 132)
RUNS = [genai_run(), repr_run(), langgraph_run()]


@pytest.mark.parametrize("spans", RUNS)
def test_every_instrumentation_gives_the_same_episode(spans):
    assert episodes(spans) == episodes(spans[::-1]) == episodes(spans[:-1]) == {"T": WHOLE}
    assert list(spans_in_protobuf(as_protobuf(spans))) == list(spans_in_json(as_json(spans)))


@pytest.mark.parametrize("parent", [99, 1])
def test_two_instrumentations_of_one_run_count_once(parent):
    """The second is beside the first, or inside it."""
    second = langgraph_run(100, parent, scope="b")
    assert episodes([span(99, None, 0, 50), *genai_run(1, 99), *second]) == {"T": WHOLE}


def test_a_client_library_s_spans_inside_the_framework_s_count_once():
    inner = [
        each | {"spanId": "ff" + each["spanId"][2:], "parentSpanId": each["spanId"]}
        for each in genai_run()[:-1]
    ]
    assert episodes(genai_run() + inner) == {"T": WHOLE}


def test_parallel_calls_that_look_alike_are_not_twins():
    reply = says("assistant", "Yes.")
    spans = [
        agent_span(1, None, 0, 9),
        *(chat(n, 1, 1, [says("user", "Go")], reply) for n in (2, 3)),
    ]
    spans += [tool(n, 1, 5, "roll", {}, "6") for n in (4, 5)]
    [(_, steps, tokens)] = episodes(spans).values()
    assert ([step["result"] for step in steps], tokens) == (["6", "6"], 264)


def test_results_come_from_the_history_if_tools_have_no_spans():
    models = [each for each in genai_run() if "execute_tool" not in str(each)]
    assert actions(models) == [*((name, result) for name, _, result in CALLS), ("respond", None)]


def test_an_agent_inside_a_tool_adds_its_calls_and_tokens_but_not_its_talk():
    outer = [agent_span(100, None, 0, 90), tool(101, 100, 1, "delegate", {}, "ok", end=80)]
    spans = [*outer, span(102, 101, 2, 70), *genai_run(parent=102, at=5)]
    assert [name for name, _ in actions(spans)] == ["delegate", "find_orders", "refund", "refund"]
    assert (actions(spans)[0][1], episodes(spans)["T"][2]) == ("ok", 4 * 132)


def test_each_run_of_a_batch_is_an_episode_and_a_judge_is_none():
    judge = chat(50, 99, 200, [says("user", "Grade it")], says("assistant", "Good"))
    spans = [span(99, None, 0, 300), *genai_run(1, 99), *genai_run(16, 99, at=5), judge]
    assert episodes(spans) == {"T": WHOLE, "T-0000000000000010": WHOLE}


def test_the_task_of_a_later_turn_is_its_own_request():
    history = [says("user", "Hello"), says("assistant", "Hi"), says("user", TASK)]
    [(task, steps, _)] = episodes([chat(1, None, 0, history, says("assistant", ANSWER))]).values()
    assert (task, len(steps)) == (TASK, 1)


def test_a_run_that_fails_ends_in_its_error_and_a_retried_call_does_not():
    failed = {"code": 2, "message": "Rate limit"}
    retried = span(20, 1, 5, 6, {"gen_ai.operation.name": "chat"}, status=failed)
    assert episodes([*genai_run(), retried]) == {"T": WHOLE}
    crashed = [*genai_run()[:2], agent_span(1, None, 0, 50, status=failed)]
    assert actions(crashed)[1:] == [("stop", "Error: Rate limit")]


def test_messages_that_were_cut_short_leave_the_tools_and_tokens():
    warnings = []
    cut = chat(2, 1, 1, '[{"role": "us', says("assistant", ""))
    spans = [cut, tool(3, 1, 6, *CALLS[0]), agent_span(1, None, 0, 20)]
    [(task, steps, tokens)] = episodes(spans, warnings.append).values()
    assert (task, len(steps), tokens) == (None, 1, 132)
    assert "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT" in warnings[0]


def test_the_earlier_flat_attributes_are_read():
    flat = {"prompt.0.role": "user", "prompt.0.content": TASK, "usage.completion_tokens": 3}
    flat |= {"completion.0.tool_calls.0.name": "look", "completion.0.tool_calls.0.arguments": "{}"}
    spans = [span(1, None, 0, 1, {f"gen_ai.{key}": value for key, value in flat.items()})]
    step = {"observation": TASK, "action": {"name": "look", "arguments": {}}}
    assert episodes(spans) == {"T": (TASK, [step], 3)}


def test_a_flood_of_empty_spans_is_refused():
    def nested(number, body):
        return (
            bytes([number << 3 | 2, *(len(body) >> n & 0x7F | 0x80 for n in (0, 7, 14)), 0]) + body
        )

    with pytest.raises(TooLarge):
        list(spans_in_protobuf(nested(1, nested(2, b"\x12\x00" * 600_000))))


@seeded
@given(st.binary(max_size=20), st.integers(0, 300), any_json)
def test_any_body_is_read_or_refused(noise, at, value):
    body = as_protobuf([agent_span(1, None, 0, 1)])
    shapes = (value, {"resourceSpans": [{"scopeSpans": [{"spans": [value]}]}]})
    for spans in (spans_in_protobuf(body[:at] + noise + body[at:]), *map(spans_in_json, shapes)):
        try:
            list(spans)
        except Invalid as error:
            assert error.code == "invalid_otlp"


@seeded
@given(st.sampled_from(RUNS), st.data())
def test_any_attributes_and_parents_give_episodes(run, data):
    spans = list(run)
    for _ in range(3):
        at = data.draw(st.integers(0, len(spans) - 1))
        key = data.draw(st.sampled_from(spans[at]["attributes"]))["key"]
        changed = span(1, None, 0, 0, {key: data.draw(any_json)})["attributes"]
        parent = data.draw(st.sampled_from(spans))["spanId"]
        attributes = spans[at]["attributes"] + changed
        spans[at] = spans[at] | {"attributes": attributes, "parentSpanId": parent}
    assert sum(len(steps) for _, steps, _ in episodes(spans, lambda _: None).values()) < 20
