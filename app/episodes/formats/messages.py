"""Reading a chat transcript as steps: OpenAI's chat and Responses forms, and Anthropic's."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from app.episodes.formats.injected import persons_words
from app.episodes.steps import Step, ToolCall, as_text
from app.errors import Invalid

# The action of a step in which the agent only spoke.
RESPOND = "respond"

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")
_TEXT_FIELDS = ("text", "refusal", "thinking")
_MEDIA = {"image", "audio", "document", "file", "screenshot"}
# A media block has one of these fields, or a field named after its type. A tool's own data, such
# as {"type": "file", "name": ...}, has neither, and so is kept as text.
_PAYLOADS = {"source", "data", "url", "image_url", "file_data", "file_id", "file_url"}
_NO_ROLE = "`role` must be system, developer, user, assistant or tool."

Json = dict[str, Any]


class Bookmark(BaseModel):
    """The reader's state at the end of a part, so that a transcript can be cut at any message."""

    messages_read: int = 0
    # What the agent has been told, and has thought, since it last acted.
    seen: str | None = None
    thought: str | None = None
    # By call id, the positions of the steps that wait for a result.
    unanswered: dict[str, list[int]] = {}
    # The call ids that earlier turns left unanswered.
    overdue: list[str] = []
    # The position of the step that the user's next words answer.
    spoke: int | None = None


@dataclass
class Transcript:
    first_request: str | None = None
    steps: list[Step] = field(default_factory=list)
    # By position, the results of steps from earlier parts.
    late_results: dict[int, str] = field(default_factory=dict)
    bookmark: Bookmark | None = None


def read_messages(
    messages: list[Json], after: Bookmark | None = None, first_position: int = 0
) -> Transcript:
    """A later part is read `after` the bookmark, and its steps start at `first_position`."""
    after = after or Bookmark()
    reader = _Reader(after, first_position)
    for index, message in enumerate(messages, after.messages_read):
        try:
            reader.read(message)
        except ValueError as error:
            cause = "A tool call needs a name." if isinstance(error, ValidationError) else error
            raise Invalid("invalid_message", f"messages.{index}: {cause}") from None
    reader.transcript.bookmark = reader.bookmark(after.messages_read + len(messages))
    return reader.transcript


class _Reader:
    def __init__(self, after: Bookmark, first_position: int) -> None:
        self.transcript = Transcript()
        self._first_position = first_position
        self._seen = [] if after.seen is None else [after.seen]
        self._thoughts = [after.thought or ""]
        # Some servers reuse call ids or leave them out, so each id has a queue.
        self._unanswered = defaultdict(deque, {k: deque(v) for k, v in after.unanswered.items()})
        # The ids that earlier turns left unanswered.
        self._overdue = set(after.overdue)
        self._spoke = after.spoke

    def bookmark(self, messages_read: int) -> Bookmark:
        return Bookmark(
            messages_read=messages_read,
            # Even an empty result ends the agent's turn, so "" and None must stay distinct.
            seen=(_joined(self._seen) or "") if self._seen else None,
            thought=_joined(self._thoughts),
            unanswered={key: list(waiting) for key, waiting in self._unanswered.items()},
            overdue=sorted(self._overdue),
            spoke=self._spoke,
        )

    def read(self, message: Json) -> None:
        role, kind = message.get("role"), message.get("type")
        if role == "assistant":
            self._assistant(message)
        elif role == "user":
            self._user(message)
        elif role in ("tool", "function"):
            self._answer(message.get("tool_call_id"), _text(message.get("content")))
        elif role in ("system", "developer"):
            return
        elif role is not None or not isinstance(kind, str):
            raise ValueError(_NO_ROLE)
        elif kind in _CALLS:
            self._call(message)
        elif kind.endswith("_call"):
            self._built_in_call(kind.removesuffix("_call"), message)
        elif kind.endswith("_call_output"):
            self._answer(message.get("call_id") or message.get("id"), _text(message.get("output")))
        elif kind == "reasoning":
            self._thoughts.append(_text(message.get("summary")))
        elif "message" in message or "content" in message:
            raise ValueError(_NO_ROLE)

    def _user(self, message: Json) -> None:
        said = []
        for block in _blocks(message.get("content")):
            if _is_result(block):
                self._answer_block(block)
            else:
                said.append(_text(block))
        if text := _joined(said):
            self.transcript.first_request = self.transcript.first_request or persons_words(said)
            self._seen.append(text)
            if self._spoke is not None:
                self._give_result(self._spoke, text)
                self._spoke = None

    def _assistant(self, message: Json) -> None:
        self._thoughts.append(_text(message.get("reasoning_content") or message.get("reasoning")))
        calls = [*_blocks(message.get("tool_calls")), *_blocks(message.get("function_call"))]
        calls = [call for call in calls if call]
        said = [_text(message.get("refusal"))]
        called = False
        for block in _blocks(message.get("content")):
            if block.get("type") in _CALLS:
                self._thoughts += said
                said, called = [], True
                self._call(block)
            elif _is_result(block):
                self._answer_block(block)
            elif block.get("type") in ("thinking", "redacted_thinking"):
                self._thoughts.append(_text(block.get("thinking")))
            else:
                said.append(_text(block))
        if calls:
            self._thoughts += said
            for call in calls:
                self._call(call)
        elif (text := _joined(said)) and not (called and any(self._unanswered.values())):
            self._spoke = self._act(ToolCall(name=RESPOND, arguments={"content": text}))

    def _call(self, call: Json) -> None:
        inner = call.get("function") or call.get("custom")
        body = inner if isinstance(inner, dict) else call
        action = {"name": body.get("name"), "arguments": body.get("arguments", body.get("input"))}
        key = str(call.get("call_id") or call.get("id"))
        if self._seen:
            self._overdue = set(self._unanswered)
        # A call that was interrupted must not take the result of the next one with its id.
        if key in self._overdue:
            self._overdue.remove(key)
            self._unanswered.pop(key, None)
        self._unanswered[key].append(self._act(ToolCall.model_validate(action)))

    def _built_in_call(self, tool: str, item: Json) -> None:
        """Each of OpenAI's own tools has its own fields, and some bring their result along."""
        given = {key: item[key] for key in ("queries", "code") if key in item}
        arguments = item.get("action") or item.get("operation") or given
        self._call({"name": tool, "arguments": arguments} | item)
        result = f"Error: {_text(item['error'])}" if item.get("error") else item.get("output")
        if result is not None:
            self._answer(item.get("call_id") or item.get("id"), _text(result))

    def _act(self, action: ToolCall) -> int:
        """Add a step, and return its position."""
        step = Step(observation=_joined(self._seen), thought=_joined(self._thoughts), action=action)
        self.transcript.steps.append(step)
        self._seen, self._thoughts, self._spoke = [], [], None
        return self._first_position + len(self.transcript.steps) - 1

    def _give_result(self, position: int, text: str) -> None:
        if position < self._first_position:
            self.transcript.late_results[position] = text
        else:
            self.transcript.steps[position - self._first_position].result = text

    def _answer_block(self, block: Json) -> None:
        text = _text(block.get("content"))
        if block.get("is_error") and not text.lower().startswith("error"):
            text = f"Error: {text}"
        self._answer(block.get("tool_use_id"), text)

    def _answer(self, call_id: object, text: str) -> None:
        self._seen.append(text)
        key = str(call_id)
        if key not in self._unanswered and not call_id:
            key = next(iter(self._unanswered), key)
        if waiting := self._unanswered.get(key):
            self._give_result(waiting.popleft(), text)
            if not waiting:
                del self._unanswered[key]


def _is_result(block: Json) -> bool:
    return str(block.get("type")).endswith("tool_result")


def _blocks(content: object) -> list[Json]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [item if isinstance(item, dict) else {"text": item} for item in items]


def _text(content: object) -> str:
    """Pictures, sound and documents are named and not kept."""
    items = content if isinstance(content, list) else [content]
    texts = [_block_text(item) for item in items]
    if all(text is None for text in texts):
        return (as_text(content) or "") if items else ""
    pairs = zip(items, texts, strict=True)
    return _joined([(as_text(item) or "") if text is None else text for item, text in pairs]) or ""


def _block_text(block: object) -> str | None:
    """The text of a content block. None for a tool's own data, even if it has a `text` field."""
    if not isinstance(block, dict):
        return None
    kind = str(block.get("type"))
    if len(block) == 1 or kind.endswith(_TEXT_FIELDS):
        for name in _TEXT_FIELDS:
            if isinstance(text := block.get(name), str):
                return text
    if _MEDIA.intersection(kind.split("_")) and block.keys() & {kind, *_PAYLOADS}:
        return f"[{kind}]"
    return None


def _joined(parts: list[str]) -> str | None:
    return "\n".join(part for part in parts if part.strip()) or None
