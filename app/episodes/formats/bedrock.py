"""The content blocks of Amazon Bedrock's Converse API. A block's only key is its type."""

from app.episodes.formats.content import Json, fields_of, listed, result_text, text_of
from app.episodes.formats.events import Event, Said, Thought, answered, arguments_of, called

_MEDIA = ("image", "document", "video", "audio")


def read_block(block: Json) -> list[Event] | None:
    if len(block) != 1:
        return None
    [(kind, value)] = block.items()
    body = fields_of(value)
    if kind == "toolUse":
        return [called(body.get("toolUseId"), body.get("name"), arguments_of(body))]
    if kind == "toolResult":
        content = [{"text": _text(each)} for each in listed(body.get("content"))] or None
        return [answered(body.get("toolUseId"), content, failed=body.get("status") == "error")]
    if kind == "reasoningContent":
        return [Thought(text_of(fields_of(body.get("reasoningText")).get("text")))]
    if kind == "citationsContent":
        return [Said(text_of(body.get("content")))]
    if kind == "guardContent":
        return [Said(text_of(fields_of(body.get("text")).get("text")))]
    if kind in _MEDIA and "source" in body:
        return [Said(f"[{kind}]")]
    return [] if kind == "cachePoint" else None


def _text(block: object) -> str:
    fields = fields_of(block)
    if media := next((kind for kind in _MEDIA if kind in fields), None):
        return f"[{media}]"
    return result_text(fields.get("json", block))
