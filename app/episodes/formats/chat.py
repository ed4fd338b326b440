"""Messages with a role: OpenAI's chat form, whose content may hold any other form's blocks."""

import re

from app.episodes.formats import ai_sdk, anthropic, bedrock, gemini, genai, langchain, responses
from app.episodes.formats.content import Json, block_text, fields_of, first, listed, text_of
from app.episodes.formats.events import (
    Answered,
    Called,
    Event,
    Heard,
    Instructed,
    Said,
    Thought,
    Unreadable,
    answered,
    arguments_of,
    called,
)
from app.text import quoted

_BLOCK_READERS = (
    *(genai.read_block, langchain.read_block, ai_sdk.read_block, anthropic.read_block),
    *(bedrock.read_block, gemini.read_block, responses.read_item),
)
_CALLS = ("tool_calls", "toolCalls", "function_call")
_REASONING = ("reasoning_content", "reasoning", "thinking", "tool_plan")
_RESULT_IDS = ("tool_call_id", "toolCallId", "call_id", "tool_use_id")
_READ = {"content", "parts", "refusal", "audio", "toolInvocations", *_CALLS, *_REASONING}
# Forms that we do not read keep their words in one of these, and may leave `content` empty.
_OTHER_CONTENT = ("text", "message", "value", "blocks", "contents", "items")
# These fields carry no content, so a message that has only these is empty, not unreadable.
_LABELS = {"role", "id", "name", "type", "status", "tool_call_id", "annotations", "finish_reason"}
# A field or block type that matches this holds a tool call or a result. If no reader knows it, the
# message is refused, so that the call is not lost or stored as plain text.
_ABOUT_TOOLS = re.compile(
    r"(?:tool|function)[_-]?(?:call|use|invocation|request|result|response|output)s?", re.IGNORECASE
)


def read_message(message: Json) -> list[Event] | None:
    role = message.get("role")
    if role in ("system", "developer"):
        return [Instructed()]
    if role not in ("user", "human", "assistant", "ai", "model", "tool", "function"):
        return None
    # LlamaIndex keeps OpenAI's fields for calls in here.
    extras = fields_of(message.get("additional_kwargs"))
    message = {name: extras[name] for name in (*_CALLS, *_RESULT_IDS) if name in extras} | message
    if not message.keys() & _READ and any(message[name] for name in message.keys() - _LABELS):
        return None
    if any(map(message.get, _OTHER_CONTENT)) and not any(map(message.get, _READ)):
        return None
    if any(message[name] and _ABOUT_TOOLS.fullmatch(name) for name in message.keys() - _READ):
        return None
    content = message.get("parts") or message.get("content")
    if role in ("tool", "function"):
        return _tool(message, content)
    return _user(content) if role in ("user", "human") else _assistant(message, content)


def _user(content: object) -> list[Event]:
    events = _read_content(content, may_hold_data=True)
    texts = [event.text for event in events if isinstance(event, Said)]
    return [*(event for event in events if isinstance(event, Answered)), Heard(texts)]


def _tool(message: Json, content: object) -> list[Event]:
    id = first(message, *_RESULT_IDS)
    if id is None and isinstance(content, list):
        events = _read_content(content, may_hold_data=True)
        if content and not any(isinstance(event, Said) for event in events):
            return events
    failed = message.get("status") == "error" or message.get("is_error")
    return [answered(id, content, failed=failed, name=first(message, "tool_name", "name"))]


def _assistant(message: Json, content: object) -> list[Event]:
    events: list[Event] = [Thought(text_of(first(message, *_REASONING) or None))]
    events.append(Said(text_of(message.get("refusal"))))
    events.append(Said(text_of(fields_of(message.get("audio")).get("transcript"))))
    if "parts" not in message:
        for invocation in listed(message.get("toolInvocations")):
            events += ai_sdk.read_invocation(fields_of(invocation))
    events += _read_content(content, may_hold_data=not isinstance(content, list))
    calls = [_call(call) for name in _CALLS for call in listed(message.get(name)) if call]
    # LangChain gives a call both as a content block and in `tool_calls`. A streamed block lacks its
    # arguments, so the copy in `tool_calls` is kept.
    repeated = {call.id for call in calls if call.id}
    events = [each for each in events if not (isinstance(each, Called) and each.id in repeated)]
    return [*events, *calls]


def _call(given: object) -> Called:
    call = fields_of(given)
    body = fields_of(call.get("function") or call.get("custom")) or call
    return called(call.get("call_id") or call.get("id"), body.get("name"), arguments_of(body))


def _read_content(content: object, *, may_hold_data: bool) -> list[Event]:
    return [event for block in listed(content) for event in _read_block(block, may_hold_data)]


def _read_block(given: object, may_hold_data: bool) -> list[Event]:
    if not isinstance(given, dict):
        return [Said(text_of(given))]
    block = fields_of(given)
    for read in _BLOCK_READERS:
        if (events := read(block)) is not None:
            return events
    if (text := block_text(block)) is not None:
        return [Said(text)]
    kind = block.get("type")
    about_tools = [name for name in (str(kind), *block) if _ABOUT_TOOLS.search(name)]
    if about_tools or (kind and not may_hold_data):
        name = quoted(str(kind or about_tools[0]), 40)
        raise Unreadable(f"No reader knows the content block {name}.")
    return [Said(text_of(given))]
