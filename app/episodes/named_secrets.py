"""Values that look like any other, and that only a name beside them gives away. Pure."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from app.episodes.steps import Step, ToolCall
from app.errors import Invalid
from app.states.actions import verb_of
from app.states.elements import TYPED, RawAction, arguments_of, element_id_of, element_line

_SECRET = (
    r"pass(?:word|wd|phrase|code)(?:[ _-]?(?:confirm(?:ation)?|again|repeat|\d))?"
    r"|pwd|secret|authorization|cookies?|cvv|cvc|pin[ _-]?code"
    r"|(?:card|cc)[ _-]?number|(?:api|access|secret|private)[ _-]?key"
    r"|(?:access|auth|refresh|session|api|bearer|id|bot|user|private|secret|security|[cx]srf|jwt"
    r"|github|gitlab|slack)[ _-]?token"
)
# Other tokens turn pages or are traded, but one in the environment is a credential.
_NAME = rf"(?:{_SECRET}|(?<![\w-])(?:--)?(?:token|pin)|(?-i:_TOKEN))"
_FLAG = rf"--(?:(?:[a-z]{{1,20}}+-){{0,2}}(?:{_SECRET})|token)"
_SECRET_NAME = re.compile(rf".{{0,60}}(?:{_SECRET}|(?-i:_TOKEN))|token|pin", re.IGNORECASE)
_SECRET_HEADER = re.compile(
    r"authorization|(?:set-)?cookie|[\w-]*(?:api-key|-token)", re.IGNORECASE
)
_PASSWORD = r"pass(?:word|code|phrase)"
_SECRET_FIELD = re.compile(
    rf"(?:.{{0,40}}[^a-z])?{_PASSWORD}(?:\W{{1,3}}(?:field|input|text ?box|box)){{0,2}}\W{{0,4}}",
    re.IGNORECASE,
)
_PASSWORD_BOX = re.compile(rf"""textbox ['"][^'"]{{0,40}}\b{_PASSWORD}\b""", re.IGNORECASE)
_QUOTED = r""""(?![\s,)}\]])(?:[^"\\\n]|\\.)++"|'(?![\s,)}\]])(?:[^'\\\n]|\\.)++'"""
_COOKIES = r"""(?<=cookie: )[\w.-]{1,80}=[^\n"'\\]++"""
_BARE_CHARACTER = r"""[^\s"'`&|;,$<>(){}\[\]\\]"""
# Without quotes, it takes a digit to tell a value from a word or a name in code. Paths stay.
_BARE = rf"(?![/~.-])(?={_BARE_CHARACTER}{{0,200}}\d){_BARE_CHARACTER}{{6,}}+"
# As in `"password": "x"`, `'pin': 1234`, `password='x'` and `--token x`, in a text of any kind.
_NAMED_VALUE = re.compile(
    rf"""(?P<name>{_NAME}(?:(?P<quote>["']) ?: ?|=|: )|{_FLAG} )"""
    rf"(?P<value>{_QUOTED}|(?(quote)\d++(?![.\w])|(?:{_COOKIES}|{_BARE})))",
    re.IGNORECASE,
)
# Several times quicker, on text in lower case, and most pages have no match.
_MENTIONS_SECRET = re.compile(rf"""(?:{_SECRET}|token|pin)["'=:]|-(?:{_SECRET}|token) """)
# The second argument of these is a key, a button or a place. Any other verb may type it.
_NOT_TYPING = ("press", "click", "drop")
# An agent reads a form once, and then fills in one field after another.
STEPS_SINCE_PAGE = 10


def named_in_text(text: str) -> Iterator[str]:
    if _MENTIONS_SECRET.search(text.lower()):
        yield from (found["value"].strip("\"'") for found in _NAMED_VALUE.finditer(text))


def replace_named(text: str, marker: str) -> str:
    def without_value(found: re.Match[str]) -> str:
        # A number gets quotes, so that JSON stays JSON.
        quote = found["value"][0] if found["value"][0] in "\"'" else found["quote"] or ""
        return f"{found['name']}{quote}{marker}{quote}"

    return _NAMED_VALUE.sub(without_value, text) if _MENTIONS_SECRET.search(text.lower()) else text


def named_in_step(step: Step, max_nesting: int) -> Iterator[str]:
    if isinstance(step.action, ToolCall):
        yield from _named_in_json(step.action.arguments, max_nesting)
    else:
        yield from named_in_text(step.action)
    for text in {step.observation, step.state, step.thought, step.result, step.subtask}:
        yield from named_in_text(text or "")
        if text and text.startswith(("{", "[")) and _MENTIONS_SECRET.search(text.lower()):
            with suppress(ValueError, RecursionError, Invalid):
                yield from _named_in_json(json.loads(text), max_nesting)


def typed_password(step: Step, earlier: Sequence[Step]) -> str | None:
    """What the step typed into an element that its label or the latest page calls a password."""
    action = _raw(step)
    arguments = arguments_of(action)
    if "1" in arguments and not verb_of(action).endswith(_NOT_TYPING):
        arguments["value"] = arguments.pop("1")
    typed = next((v for key in TYPED if isinstance(v := arguments.get(key), str)), None)
    if not typed or secret_keys(arguments).intersection(TYPED):
        return typed
    if (element_id := element_id_of(action)) is None:
        return None
    pages = [step.state, step.observation]
    for before in reversed(earlier):
        pages += [before.result, before.state, before.observation]
    element = next(filter(None, (element_line(element_id, page) for page in pages if page)), "")
    return typed if _PASSWORD_BOX.match(element) else None


def points_by_id(step: Step) -> bool:
    return element_id_of(_raw(step)) is not None


def secret_keys(arguments: dict[str, Any]) -> set[str]:
    into_secret_field = any(
        isinstance(value, str)
        and key not in TYPED
        and (_SECRET_FIELD.fullmatch(value) or (key == "name" and _SECRET_HEADER.fullmatch(value)))
        for key, value in arguments.items()
    )
    return {
        key
        for key in arguments
        if _SECRET_NAME.fullmatch(key) or (into_secret_field and key in TYPED)
    }


def can_be_secret(value: object) -> bool:
    return type(value) in (str, int) and value != ""


def _raw(step: Step) -> RawAction:
    return step.action if isinstance(step.action, str) else dict(step.action)


def _named_in_json(value: Any, levels_left: int) -> Iterator[str]:
    if isinstance(value, str):
        yield from named_in_text(value)
    if not isinstance(value, dict | list):
        return
    # Arguments that came as JSON in a string have not met the limit yet.
    if levels_left == 0:
        raise Invalid(
            "nesting_too_deep",
            "A tool call's arguments nest deeper than SKILLYARD_MAX_NESTING allows. Flatten them.",
        )
    if isinstance(value, dict):
        yield from (str(value[key]) for key in secret_keys(value) if can_be_secret(value[key]))
    for item in value.values() if isinstance(value, dict) else value:
        yield from _named_in_json(item, levels_left - 1)
