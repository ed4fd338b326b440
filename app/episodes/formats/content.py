"""The content of a message or a result, as text. Media are named and not kept."""

import json
import re
from typing import Any

from app.episodes.steps import as_text

Json = dict[str, Any]

_TEXT_FIELDS = ("text", "refusal", "thinking")
_MEDIA = {"image", "audio", "video", "document", "file", "screenshot", "media", "binary", "blob"}
# A media block has one of these fields, or a field named after its type. A tool's own data, such
# as {"type": "file", "name": ...}, has neither, and so is kept as text.
_PAYLOADS = {"source", "data", "base64", "url", "image_url", "file_data", "file_id", "file_url"}
# Only the model's provider can decrypt fields with these names, so they are dropped.
_ENCRYPTED = re.compile(r"encrypted_?(?:content|index|stdout)", re.IGNORECASE)
_MAY_HOLD_PAYLOAD = re.compile(r'base64|"encrypted|"mimeType"')


def text_of(content: object) -> str:
    items = content if isinstance(content, list) else [content]
    texts = [block_text(item) for item in items]
    if all(text is None for text in texts):
        return _data_text(content) if items else ""
    pairs = zip(items, texts, strict=True)
    return joined([_data_text(item) if text is None else text for item, text in pairs]) or ""


def result_text(content: object) -> str:
    """An empty list is what a tool gives when it finds nothing, so it is kept."""
    return "[]" if content == [] else text_of(content)


def block_text(block: object) -> str | None:
    """The text of a content block. None for a tool's own data, even if it has a `text` field."""
    if not isinstance(block, dict):
        return None
    kind = str(block.get("type"))
    if len(block) == 1 or kind.endswith(_TEXT_FIELDS):
        for name in _TEXT_FIELDS:
            if isinstance(text := block.get(name), str):
                return text
    # Cohere wraps a tool's result like this.
    if kind == "document" and "data" in (wrapped := fields_of(block.get(kind))):
        return _data_text(wrapped["data"])
    if _MEDIA.intersection(re.split("[_-]", kind)) and block.keys() & {kind, *_PAYLOADS}:
        return f"[{kind}]"
    return None


def listed(content: object) -> list[Any]:
    return content if isinstance(content, list) else [] if content is None else [content]


def fields_of(value: object) -> Json:
    """The fields that are not null. A dumped SDK object has a null for every unset field."""
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else {}


def first(fields: Json, *names: str) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None and value != "":
            return value
    return None


def joined(parts: list[str]) -> str | None:
    return "\n".join(part for part in parts if part.strip()) or None


def decoded(value: Any) -> Any:
    """An object or a list that was sent as JSON in a string. Anything else stays as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _data_text(data: object) -> str:
    text = as_text(data) or ""
    if not text.startswith(("{", "[")) or not _MAY_HOLD_PAYLOAD.search(text):
        return text
    whole = decoded(data)
    lean = _without_payloads(whole)
    return text if lean == whole else as_text(lean) or ""


def _without_payloads(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_payloads(item) for item in value]
    if not isinstance(value, dict):
        return "[file]" if isinstance(value, str) and _is_data_url(value) else value
    if fields_of(value.get("source")).get("type") == "base64" or {"data", "mimeType"} <= set(value):
        return f"[{value.get('type', 'file')}]"
    return {k: _without_payloads(v) for k, v in value.items() if not _ENCRYPTED.fullmatch(k)}


def _is_data_url(text: str) -> bool:
    return text.startswith("data:") and ";base64," in text[:100]
