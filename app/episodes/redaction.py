"""Taking secrets, and what Postgres cannot store, out of every string of an episode. Pure."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from app.episodes.steps import Step, ToolCall
from app.episodes.typed_passwords import STEPS_SINCE_PAGE, typed_password
from app.errors import Invalid
from app.skill_format import REDACTED, Redactor

# The nesting limit for redacting stored data again. That data passed the limit of its time, which
# may have been higher than today's.
ANY_NESTING = 10_000


def scrub(
    task: str | None,
    steps: list[Step],
    max_nesting: int,
    earlier: Sequence[Step] = (),
    redactor: Redactor | None = None,
) -> tuple[str | None, list[Step]]:
    """A secret that shows as one in any of these is also removed from the others.

    `earlier` holds the stored steps just before these, whose pages they may point at. The
    episode's `redactor` knows the secrets of earlier requests, and learns those of this one.
    """
    redactor = redactor or Redactor()
    all_steps = [*earlier, *(storable(step, max_nesting) for step in steps)]
    passwords = [
        typed_password(all_steps[at], all_steps[max(at - STEPS_SINCE_PAGE, 0) : at])
        for at in range(len(earlier), len(all_steps))
    ]
    for password in filter(None, passwords):
        redactor.know(password)
    redactor.read(task)
    for step in all_steps[len(earlier) :]:
        _read(redactor, step, max_nesting)
    pairs = zip(all_steps[len(earlier) :], passwords, strict=True)
    return task and redactor.text(task), [_scrubbed(redactor, *pair) for pair in pairs]


def scrub_texts(texts: list[str], max_nesting: int, redactor: Redactor | None = None) -> list[str]:
    steps = [Step(action="", result=text) for text in texts]
    return [step.result or "" for step in scrub(None, steps, max_nesting, (), redactor)[1]]


def _read(redactor: Redactor, step: Step, max_nesting: int) -> None:
    redactor.read(step.action if isinstance(step.action, str) else step.action.arguments)
    for text in {step.observation, step.state, step.thought, step.result, step.subtask}:
        redactor.read(text)
        if text and text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError, Invalid):
                redactor.read_names(_as_json(json.loads(text), max_nesting))


def _scrubbed(redactor: Redactor, step: Step, password: str | None) -> Step:
    fields = {name: text and redactor.text(text) for name, text in step if name != "action"}
    action = step.action
    if isinstance(action, str):
        if password:
            action = re.sub(rf"""(?<=['"\[]){re.escape(password)}(?=['"\]])""", REDACTED, action)
        return Step(action=redactor.text(action), **fields)
    given = (without_passwords(action, {password}) if password else action).arguments
    call = ToolCall(name=redactor.text(action.name) or "?", arguments=redactor.json(given))
    return Step(action=call, **fields)


def without_passwords(call: ToolCall, passwords: set[str]) -> ToolCall:
    arguments = {
        name: REDACTED if isinstance(value, str) and value in passwords else value
        for name, value in call.arguments.items()
    }
    return ToolCall(name=call.name, arguments=arguments)


def storable(step: Step, max_nesting: int) -> Step:
    if isinstance(step.action, str):
        return step
    call = ToolCall(name=step.action.name, arguments=_as_json(step.action.arguments, max_nesting))
    return step.model_copy(update={"action": call})


def _as_json(value: Any, levels_left: int) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if not isinstance(value, dict | list):
        return value
    # The request's nesting limit does not see into JSON that was sent inside a string.
    if levels_left == 0:
        raise Invalid(
            "nesting_too_deep",
            "A tool call's arguments nest deeper than SKILLYARD_MAX_NESTING allows. Flatten them.",
        )
    if isinstance(value, list):
        return [_as_json(item, levels_left - 1) for item in value]
    return {key: _as_json(item, levels_left - 1) for key, item in value.items()}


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
