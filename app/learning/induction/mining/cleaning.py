"""Drop the steps that did not help: talk, failed tries and dead ends."""

import re
from collections.abc import Sequence

from app.episodes import talk
from app.episodes.steps import Step
from app.learning.induction.mining.words import name_words

_ERROR = re.compile(
    r"""\W{0,3}(?:\w*error|\w*exception|traceback|failed|failure|fatal|invalid|unknown\ action
    |you\ can(?:'t|not))\b
    (?!"?:\s*(?:null|false|0|""|\[\]))""",
    re.IGNORECASE | re.VERBOSE,
)
_TIMEOUT = re.compile(r"time(?:d\W?)?out", re.IGNORECASE)
_GO_BACK = re.compile(r"(?:(?:browser|go|navigate) )*back|undo")


def is_talk(step: Step) -> bool:
    """Speaking and thinking change nothing, so they are no part of a routine."""
    if isinstance(step.action, str):
        return not step.action.strip() or talk.is_talk(step.action)
    return talk.is_talk({"name": step.action.name})


def error_of(step: Step) -> str | None:
    return step.result if step.result and _ERROR.match(step.result) else None


def has_timed_out(step: Step) -> bool:
    return _TIMEOUT.search((error_of(step) or "")[:200]) is not None


def useful_positions(steps: Sequence[Step]) -> list[int]:
    """The positions of the steps that are not talk, failed tries or the way into a dead end."""
    kept: list[int] = []
    for position, step in enumerate(steps):
        following = steps[position + 1] if position + 1 < len(steps) else None
        if is_talk(step) or _had_no_effect(step, following):
            continue
        last = steps[kept[-1]] if kept else None
        undoes = last and (_returns(last, step, following) or _closes(last, step))
        if undoes or _goes_back(step):
            del kept[-1:]
        elif last and last.action == step.action and last.subtask == step.subtask:
            kept[-1] = position
        else:
            kept.append(position)
    return kept


def _had_no_effect(step: Step, following: Step | None) -> bool:
    error = error_of(step)
    # An action that timed out has often taken effect all the same, so it is kept.
    if error is None or has_timed_out(step):
        return False
    after = following and _view(following)
    return not (after and _view(step)) or after == _view(step) or error in after


def _returns(away: Step, back: Step, following: Step | None) -> bool:
    """Two steps that leave a state and come straight back to it, with nothing entered."""
    start = _view(away)
    if not start or following is None or start != _view(following) or start == _view(back):
        return False
    # A single line is a tool's answer, such as "ok", so only a longer text counts as a state.
    return "\n" in start.strip() and _name(away).split()[:1] == _name(back).split()[:1]


def _goes_back(step: Step) -> bool:
    label = None if isinstance(step.action, str) else step.action.arguments.get("label")
    return _GO_BACK.fullmatch(_name(step)) is not None or label == "Back"


def _closes(opening: Step, step: Step) -> bool:
    """Something was opened and at once closed again."""
    action = opening.action
    return (
        isinstance(action, str)
        and action.startswith("open ")
        and step.action == f"close {action[5:]}"
    )


def _view(step: Step) -> str | None:
    return step.state or step.observation


def _name(step: Step) -> str:
    if isinstance(step.action, str):
        return " ".join(name_words(re.split(r"[(\[:]", step.action[:80])[0]))
    return " ".join(name_words(step.action.name))
