"""Pydantic AI's requests and responses."""

from app.episodes.formats.content import Json, fields_of, listed, text_of
from app.episodes.formats.events import (
    Event,
    Heard,
    Instructed,
    Said,
    Thought,
    Unreadable,
    answered,
    called,
)
from app.text import quoted

_FILES = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")


def read_message(message: Json) -> list[Event] | None:
    if message.get("kind") not in ("request", "response") or "parts" not in message:
        return None
    is_request = message["kind"] == "request"
    parts = (_read_part(fields_of(part), is_request) for part in listed(message["parts"]))
    return [event for event in parts if event]


def _read_part(part: Json, is_request: bool) -> Event | None:
    kind, content, id = str(part.get("part_kind")), part.get("content"), part.get("tool_call_id")
    if kind.endswith("tool-call"):
        return called(id, part.get("tool_name"), part.get("args"))
    if kind.endswith("tool-return"):
        return answered(id, _named(content), failed=part.get("outcome", "success") != "success")
    if kind == "retry-prompt" and "tool_name" in part:
        return answered(id, content, failed=True)
    if kind in ("retry-prompt", "retry-feedback", "user-prompt"):
        return Heard([text_of(_named(item)) for item in listed(content)])
    if kind in ("text", "speech"):
        text = text_of(part.get("transcript", content))
        return Heard([text]) if is_request else Said(text)
    if kind == "thinking":
        return Thought(text_of(content))
    if kind == "file":
        return Said("[file]")
    if kind == "system-prompt":
        return Instructed()
    if kind in ("compaction", "capability") or kind.startswith("instruction") or "-delta" in kind:
        return None
    raise Unreadable(f"No reader knows Pydantic AI's part {quoted(kind, 40)}.")


def _named(content: object) -> object:
    """The content with each file replaced by `[file]`, and each text wrapper by a text block."""
    if isinstance(content, list):
        return [_named(item) for item in content]
    fields = fields_of(content)
    if fields.get("kind") in _FILES:
        return {"text": "[file]"}
    if fields.get("kind") in ("text-content", "structured-content", "cache-point"):
        return {"text": fields.get("content", "")}
    return content
