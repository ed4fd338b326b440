"""The content blocks of Anthropic's Messages API."""

from app.episodes.formats.content import Json, fields_of, text_of
from app.episodes.formats.events import Event, Said, Thought, answered, arguments_of, called


def read_block(block: Json) -> list[Event] | None:
    kind, content = str(block.get("type")), block.get("content")
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        return [called(block.get("id"), block.get("name"), arguments_of(block))]
    if kind.endswith("tool_result"):
        # A tool that Anthropic runs has no `is_error`, and answers with an error block instead.
        failed = block.get("is_error") or str(fields_of(content).get("type")).endswith("_error")
        # A result's content is a list of blocks, so an empty list means that there is no output.
        content = None if content == [] else content
        return [answered(block.get("tool_use_id"), content, failed=failed)]
    if kind in ("thinking", "redacted_thinking"):
        return [Thought(text_of(block.get("thinking")))]
    if kind == "search_result":
        return [Said(text_of(content))]
    if kind in ("compaction", "container_upload"):
        return []
    return None
