"""Spans of one run, as each kind of instrumentation writes them, and OTLP requests."""

import base64
import json
from itertools import pairwise

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE = "5e0c" * 8
TASK, ANSWER = "Refund the last order of jo@example.com", "Refunded order 41."
CALLS = [
    ("find_orders", {"email": "jo@example.com"}, '[{"id": 41}]'),
    ("refund", {"order_id": 14}, "No such order"),
    ("refund", {"order_id": 41}, "refunded"),
]
STEPS = [
    {"observation": TASK, "action": {"name": "find_orders", "arguments": CALLS[0][1]}},
    {"observation": CALLS[0][2], "action": {"name": "refund", "arguments": CALLS[1][1]}},
    {"observation": "Error: No such order", "action": {"name": "refund", "arguments": CALLS[2][1]}},
    {"observation": "refunded", "action": {"name": "respond", "arguments": {"content": ANSWER}}},
]
for step, following in pairwise(STEPS):
    step["result"] = following["observation"]


def span(id, parent, start, end, attributes=(), *, trace=TRACE, scope="a", **fields):
    values = {bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}
    pairs = [
        {"key": key, "value": {values.get(type(value), "stringValue"): _plain(value)}}
        for key, value in dict(attributes).items()
    ]
    return {
        "traceId": trace,
        "spanId": f"{id:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(1_700_000_000 * 10**9 + start * 10**6),
        "endTimeUnixNano": str(1_700_000_000 * 10**9 + end * 10**6),
        "attributes": pairs,
        "scope": scope,
        **fields,
    }


def _plain(value):
    return json.dumps(value) if isinstance(value, dict | list) else value


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def agent_span(id, parent, start, end, more=(), **fields):
    attributes = {"gen_ai.operation.name": "invoke_agent", **dict(more)}
    return span(id, parent, start, end, attributes, **fields)


def chat(id, parent, start, history, reply, more=(), *, end=None, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-5",
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": [reply],
        "gen_ai.usage.input_tokens": 120,
        "gen_ai.usage.cache_read.input_tokens": 20,
        "gen_ai.usage.output_tokens": 12,
    }
    return span(id, parent, start, end or start + 4, attributes | dict(more), **fields)


def tool(id, parent, start, name, arguments, result, more=(), *, end=None, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": result,
    }
    return span(id, parent, start, end or start + 4, attributes | dict(more), **fields)


def genai_run(first=1, parent=None, at=0, marks=(), task=TASK, **fields):
    """The root, which comes last, repeats the tokens."""
    spans, history = [], [says("user", task)]
    for n, (name, arguments, result) in enumerate(CALLS):
        id, start = first + 1 + 2 * n, at + 10 + 10 * n
        call = {"type": "tool_call", "id": f"c{n}", "name": name, "arguments": arguments}
        reply = {"role": "assistant", "parts": [call]}
        spans.append(chat(id, first, start, history, reply, **fields))
        more, status = {"gen_ai.tool.call.id": f"c{n}"}, {"code": 2 if n == 1 else 0}
        spans.append(tool(id + 1, first, start + 5, *CALLS[n], more, status=status, **fields))
        response = {"type": "tool_call_response", "id": f"c{n}", "response": result}
        history = [*history, reply, {"role": "tool", "parts": [response]}]
    spans.append(chat(first + 7, first, at + 40, history, says("assistant", ANSWER), **fields))
    totals = {"gen_ai.usage.input_tokens": 480, "gen_ai.usage.output_tokens": 48, **dict(marks)}
    return [*spans, agent_span(first, parent, at, at + 50, totals, **fields)]


def repr_run():
    """Calls are a Python repr, tools have no ids, and every input is the first one."""
    spans, asked = [], [says("user", TASK)]
    for n, call in enumerate(CALLS):
        turn, start = 10 * (n + 1), 10 + 10 * n
        reply = says("assistant", f"ResponseFunctionToolCall(arguments='', name='{call[0]}')")
        spans.append(chat(turn + 1, turn, start, asked, reply))
        spans.append(tool(turn + 2, turn, start + 5, *call, status={"code": 2 if n == 1 else 1}))
        spans.append(span(turn, 1, start, start + 9, {"gen_ai.operation.name": "unknown"}))
    return [*spans, chat(2, 1, 40, asked, says("assistant", ANSWER)), agent_span(1, None, 0, 50)]


def langgraph_run(first=1, parent=None, **fields):
    """A lone argument loses its name, and a handled error shows only inside the result."""
    spans, history = [], [{"role": "system", "content": "Hi."}, {"role": "user", "content": TASK}]

    def add(id, parent, start, end, kind, attributes=()):
        attributes = {"openinference.span.kind": kind, **dict(attributes)}
        spans.append(span(first + id, parent, start, end, attributes, **fields))

    def model(id, start, reply):
        flat = {
            f"llm.{side}_messages.{n}.message.{key}": value
            for side, messages in (("input", history), ("output", [reply]))
            for n, message in enumerate(messages)
            for key, value in message.items()
        }
        counts = {"prompt": 120, "completion": 12, "prompt_details.cache_read": 20}
        flat |= {f"llm.token_count.{name}": count for name, count in counts.items()}
        add(id, first + id + 1, start, start + 4, "LLM", flat | {"llm.model_name": "gpt-5"})
        add(id + 1, first, start, start + 4, "CHAIN")

    for n, (name, arguments, result) in enumerate(CALLS):
        call = {"id": f"c{n}", "function.name": name, "function.arguments": arguments}
        reply = {"role": "assistant"} | {f"tool_calls.0.tool_call.{k}": v for k, v in call.items()}
        model(1 + 3 * n, 10 + 10 * n, reply)
        data = {"content": result, "tool_call_id": f"c{n}", "status": "error" if n == 1 else "ok"}
        given = {"input.value": arguments.get("email", arguments), "tool.name": name}
        given["output.value"] = {"type": "tool", "data": data}
        add(3 + 3 * n, first, 15 + 10 * n, 19 + 10 * n, "TOOL", given)
        history += [reply, {"role": "tool", "content": result, "tool_call_id": f"c{n}"}]
    model(10, 40, {"role": "assistant", "content": ANSWER})
    add(0, parent, 0, 50, "CHAIN")
    return spans


def as_json(spans):
    scopes = [
        {"scope": {"name": each["scope"]}, "spans": [{k: each[k] for k in each.keys() - {"scope"}}]}
        for each in spans
    ]
    service = {"key": "service.name", "value": {"stringValue": "support"}}
    return {"resourceSpans": [{"resource": {"attributes": [service]}, "scopeSpans": scopes}]}


def as_protobuf(spans):
    def with_base64_ids(each):
        ids = ("traceId", "spanId", "parentSpanId")
        return each | {name: base64.b64encode(bytes.fromhex(each[name])).decode() for name in ids}

    request = as_json(map(with_base64_ids, spans))
    return json_format.ParseDict(request, ExportTraceServiceRequest()).SerializeToString()
