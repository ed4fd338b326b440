"""The events that every form of transcript is read into, and from which steps are made."""

from dataclasses import dataclass
from typing import Any, Literal

from app.episodes.formats.content import Json, result_text, text_of
from app.episodes.steps import ToolCall

_ARGUMENTS = ("arguments", "input", "args", "parameters")


@dataclass(frozen=True)
class Heard:
    """The user's words, block by block."""

    texts: list[str]
    kind: Literal["heard"] = "heard"


@dataclass(frozen=True)
class Instructed:
    """A system message. Its text is not kept."""

    kind: Literal["instructed"] = "instructed"


@dataclass(frozen=True)
class Said:
    text: str
    kind: Literal["said"] = "said"


@dataclass(frozen=True)
class Thought:
    text: str
    kind: Literal["thought"] = "thought"


@dataclass(frozen=True)
class Called:
    id: str | None
    action: ToolCall
    # The model's provider ran the tool, so the transcript may never show its result.
    is_hosted: bool = False
    kind: Literal["called"] = "called"


@dataclass(frozen=True)
class Answered:
    id: str | None
    text: str
    # The tool's name, which is all that ties a result to a call that has no id.
    name: str | None = None
    kind: Literal["answered"] = "answered"


Event = Heard | Instructed | Said | Thought | Called | Answered


class Unreadable(ValueError):
    """A message is of no form that we know, or breaks the rules of its form."""


def called(id: object, name: object, arguments: Any, *, is_hosted: bool = False) -> Called:
    if not isinstance(name, str) or not name:
        raise Unreadable("A tool call needs a name.")
    return Called(_id(id), ToolCall(name=name, arguments=arguments), is_hosted)


def answered(
    id: object, content: object, *, failed: object = False, name: object = None
) -> Answered:
    text = as_error(text_of(content)) if failed else result_text(content)
    return Answered(_id(id), text, _id(name))


def as_error(text: str) -> str:
    return text if text.lower().startswith("error") else f"Error: {text or 'the call failed'}"


def arguments_of(call: Json) -> Any:
    for name in _ARGUMENTS:
        if call.get(name) is not None:
            return call[name]
    for name, value in call.items():
        if value and ("arg" in name or "param" in name or "input" in name):
            raise Unreadable(f"A tool call has `{name[:40]}`. Send its arguments as `arguments`.")
    return None


def _id(id: object) -> str | None:
    return None if id in (None, "") else str(id)
