"""Spans that follow OpenTelemetry's conventions for generative AI."""

import re
from typing import Any

from app.episodes.formats.content import Json, decoded, fields_of, first
from app.episodes.traces.attributes import by_index, flattened_list, json_messages, text
from app.episodes.traces.otlp import SentSpan
from app.episodes.traces.spans import Kind

_KINDS: dict[str, Kind] = {
    "chat": "model",
    "text_completion": "model",
    "generate_content": "model",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "agent",
    "embeddings": "other",
    "create_agent": "other",
}
# Before version 1.37 of the conventions, each message was an event.
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def kind_of(span: SentSpan) -> Kind | None:
    attributes = span.attributes
    if operation := text(attributes, "gen_ai.operation.name", "llm.request.type"):
        return _KINDS.get(operation, "other" if "embed" in operation else "chain")
    if "gen_ai.tool.name" in attributes:
        return "tool"
    answered = first(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    return None if answered is None else "model"


def input_messages(span: SentSpan) -> list[Any]:
    if given := _on_span_or_event(span, "gen_ai.input.messages"):
        return json_messages(given)
    events = ((_MESSAGE_EVENT.fullmatch(name), fields) for name, fields in span.events)
    flat = flattened_list(span.attributes, "gen_ai.prompt.")
    return [_chat(each, "user") for each in flat] or [_chat(f, m[1]) for m, f in events if m]


def output_messages(span: SentSpan) -> list[Any]:
    if given := _on_span_or_event(span, "gen_ai.output.messages"):
        return json_messages(given)
    choices = [fields for name, fields in span.events if name == "gen_ai.choice"]
    flat = flattened_list(span.attributes, "gen_ai.completion.")
    return [_chat(each, "assistant") for each in (flat or choices)[:1]]


def tool_call(span: SentSpan) -> tuple[str | None, Any, Any]:
    """The tool's name, its arguments and its result."""
    name = text(span.attributes, "gen_ai.tool.name") or span.name.removeprefix("execute_tool ")
    # Earlier releases of Pydantic AI write `tool_arguments` and `tool_response`.
    arguments = first(span.attributes, "gen_ai.tool.call.arguments", "tool_arguments")
    result = span.attributes.get("gen_ai.tool.call.result", span.attributes.get("tool_response"))
    return name, arguments, result


def _on_span_or_event(span: SentSpan, name: str) -> Any:
    holders = (span.attributes, *(fields for _, fields in span.events))
    return next((holder[name] for holder in holders if holder.get(name)), None)


def _chat(given: Any, role: str) -> Json:
    fields = fields_of(given)
    content = decoded(fields.get("content", fields.get("message")))
    if "message" in fields and isinstance(content, dict):
        return {"role": role} | content
    return {
        "role": fields.get("role") or role,
        "content": content if isinstance(content, list) else fields.get("content", content),
        "tool_calls": by_index(decoded(fields.get("tool_calls"))),
        "tool_call_id": fields.get("tool_call_id", fields.get("id")),
    }
