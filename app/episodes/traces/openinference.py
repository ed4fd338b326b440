"""Spans that follow OpenInference."""

from typing import Any

from app.episodes.formats.content import Json, decoded, fields_of, first
from app.episodes.traces.attributes import by_index, flattened_list, text
from app.episodes.traces.otlp import SentSpan
from app.episodes.traces.spans import Kind

_KINDS: dict[str, Kind] = {"LLM": "model", "TOOL": "tool", "AGENT": "agent", "CHAIN": "chain"}


def kind_of(span: SentSpan) -> Kind | None:
    if (kind := text(span.attributes, "openinference.span.kind")) is None:
        return None
    # In the Agents SDK, the model's span already holds the call that makes a handoff. The handoff's
    # own span is therefore not read as a second tool call.
    if span.name.startswith("handoff") and "tool.name" not in span.attributes:
        return "chain"
    return _KINDS.get(kind.upper(), "other")


def input_messages(span: SentSpan) -> list[Any]:
    plain = ("input", "task", "query", "question", "prompt")
    return _messages(span, "llm.input_messages.") or _value(span, "input.value", "user", plain)


def output_messages(span: SentSpan) -> list[Any]:
    messages = _messages(span, "llm.output_messages.")
    return messages or _value(span, "output.value", "assistant", ("output", "answer"))


def tool_call(span: SentSpan) -> tuple[str | None, Any, Any]:
    """The tool's name, its arguments and its result."""
    attributes = span.attributes
    name = text(attributes, "tool.name", "tool_call.function.name") or span.name
    arguments = first(attributes, "input.value", "tool_call.function.arguments")
    return name, arguments, attributes.get("output.value")


def _messages(span: SentSpan, prefix: str) -> list[Json]:
    messages = (fields_of(each).get("message") for each in flattened_list(span.attributes, prefix))
    # At its limit on attributes, the SDK drops the oldest ones, which may leave part of a message.
    return [_chat(message) for message in map(fields_of, messages) if "role" in message]


def _chat(message: Json) -> Json:
    chat: Json = {
        key: message[key] for key in ("role", "content", "tool_call_id") if key in message
    }
    if "contents" in message:
        parts = (fields_of(each).get("message_content") for each in by_index(message["contents"]))
        chat["content"] = [_block(fields_of(part)) for part in parts]
    if "tool_calls" in message:
        calls = by_index(message["tool_calls"])
        chat["tool_calls"] = [fields_of(call).get("tool_call") for call in calls]
    if name := message.get("function_call_name"):
        arguments = message.get("function_call_arguments_json")
        chat["function_call"] = {"name": name, "arguments": arguments}
    return chat


def _block(part: Json) -> Json:
    kind = part.get("type")
    if kind in ("image", "audio", "video"):
        return {"text": f"[{kind}]"}
    return {"type": "reasoning" if kind == "reasoning" else "text", "text": part.get("text", "")}


def _value(span: SentSpan, name: str, role: str, plain: tuple[str, ...]) -> list[Any]:
    """An agent's input or output, if it is text or has its text under one of the `plain` names."""
    value = decoded(span.attributes.get(name))
    if isinstance(value, dict):
        value = first(value, *plain)
    is_text = isinstance(value, str) and not value.startswith(("{", "["))
    return [{"role": role, "content": value}] if is_text else []
