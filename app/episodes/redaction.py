"""Taking secrets, and what Postgres cannot store, out of every string of an episode."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from app.episodes.named_secrets import (
    STEPS_SINCE_PAGE,
    can_be_secret,
    named_in_step,
    named_in_text,
    replace_named,
    secret_keys,
    typed_password,
)
from app.episodes.steps import Step, ToolCall
from app.packages import REDACTED, redact
from app.text import clean_text

_MAX_SPREAD = 200


def scrub(
    task: str | None, steps: list[Step], max_nesting: int, earlier: Sequence[Step] = ()
) -> tuple[str | None, list[Step]]:
    """A value that its argument's name gives away is also removed wherever else it shows.

    `earlier` holds the stored steps just before these, whose pages they may point at.
    """
    named = {secret for step in steps for secret in named_in_step(step, max_nesting)}
    run = [*earlier, *steps]
    passwords = [
        typed_password(run[at], run[max(at - STEPS_SINCE_PAGE, 0) : at])
        for at in range(len(earlier), len(run))
    ]
    named.update(named_in_text(task or ""), filter(None, passwords))
    # A short or plain word would match innocent text.
    telling = [s for s in named if len(s) >= 6 and not (s.isalpha() and s.islower())]
    telling = sorted(telling, key=lambda secret: (-len(secret), secret))[:_MAX_SPREAD]

    # A step's observation is often the result before it.
    @cache
    def text(value: str) -> str:
        if named:
            value = replace_named(value, REDACTED)
        for secret in telling:
            value = value.replace(secret, REDACTED)
        return redact(clean_text(value))

    def walk(value: Any, *, secret: bool = False) -> Any:
        if isinstance(value, dict):
            hidden = value.keys() if secret else secret_keys(value)
            return {text(key): walk(item, secret=key in hidden) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, secret=secret) for item in value]
        if secret and can_be_secret(value):
            return REDACTED
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        return text(value) if isinstance(value, str) else value

    def scrubbed(step: Step, password: str | None) -> Step:
        fields = {name: walk(value) for name, value in step if name != "action"}
        action = step.action
        if isinstance(action, str):
            if password:
                typed = rf"""(?<=['"\[]){re.escape(password)}(?=['"\]])"""
                action = re.sub(typed, REDACTED, action)
            return Step(action=text(action), **fields)
        given = {
            k: REDACTED if password and v == password else v for k, v in action.arguments.items()
        }
        return Step(action=ToolCall(name=text(action.name) or "?", arguments=walk(given)), **fields)

    return task and text(task), list(map(scrubbed, steps, passwords))


def scrub_texts(texts: list[str], max_nesting: int) -> list[str]:
    _, steps = scrub(None, [Step(action="", result=text) for text in texts], max_nesting)
    return [step.result or "" for step in steps]


def is_redaction_of(stored: str, text: str) -> bool:
    """Whether `stored` is `text` with some parts redacted, or with none."""
    first, *others = stored.split(REDACTED)
    if not others or not (text.startswith(first) and text.endswith(others[-1])):
        return stored == text
    at = len(first)
    for part in others:
        if (at := text.find(part, at + 1)) < 0:
            return False
        at += len(part)
    return True
