"""What runs did after a routine on the web: whether they kept to it, and how they went on."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import takewhile
from statistics import mean
from typing import NamedTuple

from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.shapes import Act, Shape
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.wording import Phrase
from app.learning.induction.mining.words import plain_label

_STEPS_READ = 12


class NextStep(NamedTuple):
    phrase: Phrase
    # How many of the runs took it.
    runs: int


class _Use(NamedTuple):
    task: Task
    position: int
    # The act, and the one after it if there is any.
    acts: list[Act]


def is_detour(run: Occurrence) -> bool:
    """Whether the run made no use of the page that the steps led to, and looked elsewhere."""
    end = run.acts[-1].move.next_page
    if not end or any(gesture_of(act) == "push" for act in run.acts[-2:]):
        return False
    folder, _, name = end.rstrip("/").rpartition("/")
    for act in _following(run):
        if "url" in act.move.arguments:
            return True
        if not (page := act.move.next_page) or page == act.move.page:
            continue
        if gesture_of(act) in ("push", "pick"):
            return False
        # A page is about the same thing if it is in the same folder, or has the same name.
        if not (page.startswith(f"{folder}/") or page.endswith(f"/{name}")):
            return gesture_of(act) == "visit"
    return False


def find_next_steps(runs: Sequence[Occurrence]) -> list[NextStep]:
    """The fields and buttons that most runs used on the page that they had opened, in order.

    Runs fill in a form in many ways, so its steps are seldom the same enough to join a routine.
    """
    uses: defaultdict[Shape, list[_Use]] = defaultdict(list)
    for run in runs:
        acts = _on_the_last_page(run)
        firsts = {act.shape: at for at, act in reversed(list(enumerate(acts)))}
        for shape, at in firsts.items():
            if _is_a_control(acts[at]):
                uses[shape].append(_Use(run.trace.task, at, acts[at : at + 2]))
    usual = {
        shape: own
        for shape, own in uses.items()
        if len(own) > len(runs) / 2 and are_unrelated(use.task for use in own)
    }
    steps = [
        NextStep(_phrase(own, usual), len(own))
        for own in sorted(usual.values(), key=lambda own: mean(use.position for use in own))
    ]
    # Fields that no button sends off lead nowhere.
    return steps if steps and steps[-1].phrase.gesture in ("push", "confirm") else []


def _following(run: Occurrence) -> list[Act]:
    last = run.acts[-1].move.position
    return [act for act in run.trace.acts if act.move.position > last][:_STEPS_READ]


def _on_the_last_page(run: Occurrence) -> list[Act]:
    page = run.acts[-1].move.next_page
    return list(takewhile(lambda act: page and act.move.page == page, _following(run)))


def _is_a_control(act: Act) -> bool:
    gesture = gesture_of(act)
    is_named = act.shape.is_literal and bool(plain_label(act.shape.label or ""))
    is_button = gesture in ("push", "confirm") and not act.values
    return is_named and (is_button or gesture in ("enter", "search"))


def _phrase(uses: Sequence[_Use], usual: Container[Shape]) -> Phrase:
    act = uses[0].acts[0]
    label, gesture = plain_label(act.shape.label or ""), gesture_of(act)
    if act.values:
        return Phrase(gesture, f'fill in "{label}"', label, act.shape, label.lower())
    # A button opens a list of choices if what followed it differed from run to run.
    after = [each for use in uses for each in use.acts[1:] if each.shape not in usual]
    choices = [each.shape for each in after if gesture_of(each) not in ("enter", "search")]
    text = f'click "{label}"'
    if len(choices) > len(uses) / 2 and any(shape.is_open for shape in choices):
        text += " and make a choice" if len(choices) == len(uses) else " and usually make a choice"
    return Phrase(gesture, text, label, act.shape)
