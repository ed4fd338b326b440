"""LangChain's messages, however they were serialised, and its standard content blocks."""

from app.episodes.formats.content import Json, fields_of, listed, text_of
from app.episodes.formats.events import Event, Said, Thought, answered, arguments_of, called

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
    "chat": None,
}


def as_chat(message: Json) -> Json | None:
    """Converts the output of `model_dump`, `messages_to_dict` or `dumpd` to OpenAI's chat form."""
    kind = message.get("type")
    if kind == "constructor" and (path := listed(message.get("id"))):
        kind, message = path[-1], fields_of(message.get("kwargs"))
    elif "content" in fields_of(message.get("data")):
        message = fields_of(message["data"])
    kind = str(kind).removesuffix("Chunk").removesuffix("Message").lower()
    if kind not in _ROLES or "content" not in message:
        return None
    provider = fields_of(message.get("additional_kwargs"))
    calls = [*listed(message.get("tool_calls")), *listed(message.get("invalid_tool_calls"))]
    return {
        "role": _ROLES[kind] or message.get("role"),
        "content": message["content"],
        "tool_calls": calls or provider.get("tool_calls"),
        # Gemini's integration repeats its last call here.
        "function_call": None if calls else provider.get("function_call"),
        "reasoning_content": provider.get("reasoning_content"),
        "refusal": provider.get("refusal"),
        "tool_call_id": message.get("tool_call_id"),
        "name": message.get("name"),
        "status": message.get("status"),
    }


def read_block(block: Json) -> list[Event] | None:
    kind = block.get("type")
    if kind == "invalid_tool_call":
        return [called(block.get("id"), block.get("name"), arguments_of(block))]
    if kind == "server_tool_result":
        failed = block.get("status") == "error"
        return [answered(block.get("tool_call_id"), block.get("output"), failed=failed)]
    if kind == "reasoning" and "reasoning" in block:
        return [Thought(text_of(block["reasoning"]))]
    if kind == "reasoning_content":
        return [Thought(text_of(fields_of(block.get(kind)).get("text")))]
    if kind == "text-plain":
        return [Said("[document]")]
    return [] if kind == "non_standard" else None
