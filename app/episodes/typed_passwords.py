"""Finding text that is a password only because it was typed into a password field. Pure."""

import re
from collections.abc import Sequence
from typing import Any

from app.episodes.recall_index.actions import verb_of
from app.episodes.recall_index.elements import (
    TYPED,
    RawAction,
    arguments_of,
    element_id_of,
    element_line,
)
from app.episodes.steps import Step

_PASSWORD = r"pass(?:word|code|phrase)"
_PASSWORD_FIELD = re.compile(
    rf"(?:.{{0,40}}[^a-z])?{_PASSWORD}(?:\W{{1,3}}(?:field|input|text ?box|box)){{0,2}}\W{{0,4}}",
    re.IGNORECASE,
)
_PASSWORD_BOX = re.compile(rf"""textbox ['"][^'"]{{0,40}}\b{_PASSWORD}\b""", re.IGNORECASE)
# The second argument of these verbs is a key, a button or a place. For any other verb, it may be
# typed text.
_NOT_TYPING = ("press", "click", "drop")
# An agent reads a form once and then fills in many fields, so the page may be this many steps old.
STEPS_SINCE_PAGE = 30


def typed_password(step: Step, earlier: Sequence[Step]) -> str | None:
    """What the step typed into an element that its label or the latest page calls a password."""
    action = _raw(step)
    arguments = arguments_of(action)
    if "1" in arguments and not verb_of(action).endswith(_NOT_TYPING):
        arguments["value"] = arguments.pop("1")
    typed = next((v for key in TYPED if isinstance(v := arguments.get(key), str)), None)
    if not typed or _names_password_field(arguments):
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


def _names_password_field(arguments: dict[str, Any]) -> bool:
    return any(
        isinstance(value, str) and key not in TYPED and _PASSWORD_FIELD.fullmatch(value)
        for key, value in arguments.items()
    )


def _raw(step: Step) -> RawAction:
    return step.action if isinstance(step.action, str) else dict(step.action)
