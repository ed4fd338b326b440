"""The message parts of OpenTelemetry's conventions for generative AI."""

from app.episodes.formats.content import Json, fields_of, text_of
from app.episodes.formats.events import Event, Said, Thought, answered, arguments_of, called


def read_block(block: Json) -> list[Event] | None:
    kind = block.get("type")
    # Without content capture, a part has its type and nothing else.
    is_ours = "content" in block or len(block) == 1
    if kind == "text" and is_ours:
        return [Said(text_of(block.get("content")))]
    if kind in ("reasoning", "thinking") and is_ours and "summary" not in block:
        return [Thought(text_of(block.get("content")))]
    if kind in ("tool_call", "server_tool_call"):
        arguments = fields_of(block.get(kind)) or arguments_of(block)
        return [called(block.get("id"), block.get("name"), arguments)]
    if kind in ("tool_call_response", "server_tool_call_response"):
        # `result` is the earlier spelling, which Pydantic AI writes.
        response = block.get("response", block.get("result", block.get(kind)))
        return [answered(block.get("id"), response)]
    if kind in ("blob", "uri", "binary") or (kind == "file" and "modality" in block):
        return [Said(f"[{block.get('modality', 'file')}]")]
    return None
