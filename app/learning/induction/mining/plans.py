"""Decide, for each value in a routine, whether it is a constant or a variable."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.moves import Origin, first_leaf, text_of
from app.learning.induction.mining.occurrences import Occurrence, Routine
from app.learning.induction.mining.shapes import Act, Shape, Slot, Trace
from app.learning.induction.mining.tasks import Task, are_unrelated
from app.learning.induction.mining.ui_roles import Gesture, gesture_of
from app.learning.induction.mining.words import content_words, has_digit, names_a_person, words
from app.skill_format import REDACTED

# The share of occurrences in which a thing must hold to be taken as the rule.
USUALLY = 0.8
_HALF = 1 / 2
_OFTEN = 1 / 3
# A routine's values are judged from this many occurrences, since more would add nothing.
SAMPLE = 60
# A text with a digit that is longer than this is taken for an identifier, and not for a count.
_MAX_CONSTANT_NUMBER_LENGTH = 3
# Values up to these lengths can be part of a text, or equal in two arguments, by chance.
_MAX_CHANCE_SUBSTRING_LENGTH = 3
_MAX_CHANCE_EQUAL_LENGTH = 5

Item = TypeVar("Item")


class Found(NamedTuple):
    """The step, from 0, whose result holds a value, and the value's place in it."""

    step: int
    path: str | None = None


@dataclass(eq=False)
class Variable:
    # Where it is first used.
    step: int
    slot: Slot
    # One for each sampled occurrence, or None where that has no such argument.
    values: list[Any]
    # For each use, the earlier step whose result supplies the value. Empty if no step does.
    found: list[Found] = field(default_factory=list)
    # Whether the task states the value. If neither it nor a step does, the agent must work it out.
    in_task: bool = False
    name: str = ""
    # Whether its name says only what kind of control it is, as "button" does.
    is_vague: bool = False


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class PlannedStep:
    shape: Shape
    gesture: Gesture
    # The names of its arguments, in the agent's order.
    arguments: list[str]
    values: dict[Slot, Constant | Variable]
    # Whether episodes often took this step several times in a row.
    repeats: bool


@dataclass(frozen=True, eq=False)
class Plan:
    routine: Routine
    sample: list[Occurrence]
    steps: list[PlannedStep]
    variables: list[Variable]


def plan_routine(routine: Routine) -> Plan:
    sample = _one_per_task(routine.occurrences)[-SAMPLE:]
    variables: list[Variable] = []
    steps = []
    for index, shape in enumerate(routine.pattern):
        acts = [occurrence.acts[index] for occurrence in sample]
        slots = Counter(slot for act in acts for slot in act.values)
        values: dict[Slot, Constant | Variable] = {
            slot: _constant(sample, index, slot) or _variable(sample, index, slot, variables)
            for slot, count in slots.items()
            if count / len(acts) > _HALF
        }
        present = {key for key, _ in shape.fixed} | {slot.argument for slot in values}
        arguments = dict.fromkeys(key for act in acts for key in act.move.arguments)
        repeats = sum(bool(act.rounds) for act in acts) / len(acts) > _OFTEN
        kept = [key for key in arguments if key in present]
        steps.append(PlannedStep(shape, gesture_of(acts[0]), kept, values, repeats))
    # A box with no label is a search box if "Search" is pressed next.
    for index, (step, following) in enumerate(pairwise(steps)):
        is_unlabelled = step.gesture == "enter" and not step.shape.label
        if is_unlabelled and "search" in words(following.shape.label or ""):
            steps[index] = replace(step, gesture="search")
    return Plan(routine, sample, steps, variables)


def commonest(items: Iterable[Item | None], share: float = 0.5) -> Item | None:
    """The commonest item, if it makes up more than `share` of the items, or all of them."""
    counts = Counter(items)
    total = counts.total()
    del counts[None]
    item, count = next(iter(counts.most_common(1)), (None, 0))
    return item if count > share * total or count == total else None


def shared_text(
    runs: Sequence[Occurrence], texts: Sequence[str | None], share: float = 0.5
) -> str | None:
    """The commonest of `texts`, one for each run, if unrelated tasks share it."""
    text = commonest(texts, share)
    holders = (run.trace.task for run, own in zip(runs, texts, strict=True) if own == text)
    return text if are_unrelated(holders) else None


def _one_per_task(occurrences: list[Occurrence]) -> list[Occurrence]:
    firsts: dict[object, Occurrence] = {}
    for occurrence in occurrences:
        firsts.setdefault(occurrence.trace.task, occurrence)
    return list(firsts.values())


def _constant(sample: list[Occurrence], index: int, slot: Slot) -> Constant | None:
    acts = {o.trace.task: o.acts[index] for o in sample if slot in o.acts[index].values}
    texts = {task: text_of(act.values[slot]) for task, act in acts.items()}
    if (text := commonest(texts.values(), USUALLY)) is None:
        return None
    # A number in a label is a count or a position, so the next page will have another.
    if slot.hole is not None and not sample[0].acts[index].shape.is_literal:
        return None
    holders = [task for task in texts if texts[task] == text]
    value = acts[holders[0]].values[slot]
    if _may_be_personal(value, holders, sample) or _is_supplied(text, acts, slot):
        return None
    return Constant(value)


def _may_be_personal(value: Any, holders: list[Task], sample: list[Occurrence]) -> bool:
    if isinstance(value, bool | None):
        return False
    text = text_of(value)
    # An id, a date, an email address or a secret belongs to someone, however many tasks share it.
    is_identifier = has_digit(text) and len(text) > _MAX_CONSTANT_NUMBER_LENGTH
    if is_identifier or "@" in text or REDACTED in text or names_a_person(text):
        return True
    if any(_quotes_given_value(text, occurrence.trace) for occurrence in sample):
        return True
    return not are_unrelated(holders, UNRELATED_TASKS)


def _is_supplied(text: str, acts: dict[Task, Act], slot: Slot) -> bool:
    """Whether tasks or earlier results supplied the value, so that it only happens to be equal."""
    named = sum(not task.values.isdisjoint(content_words(text)) for task in acts)
    if named / len(acts) >= _OFTEN:
        return True
    traced = [slot.hole is None and origin_of(act, slot) is not None for act in acts.values()]
    varies = any(text_of(act.values[slot]) != text for act in acts.values())
    return all(traced) or (any(traced) and varies)


def _quotes_given_value(text: str, trace: Trace) -> bool:
    """Whether a longer text holds a value that the episode took from its task, such as a name."""
    if " " not in text:
        return False
    given = (
        value
        for act in trace.acts
        for value, origin in act.move.origins.items()
        if origin.position is None and not act.shape.command
    )
    return any(
        len(value) > _MAX_CHANCE_SUBSTRING_LENGTH and value != text and value in text
        for value in given
    )


def _variable(sample: list[Occurrence], index: int, slot: Slot, known: list[Variable]) -> Variable:
    values = [occurrence.acts[index].values.get(slot) for occurrence in sample]
    variable = next((other for other in known if _is_same(other, slot, values)), None)
    if variable is None:
        variable = Variable(index, slot, values)
        known.append(variable)
        stated = sum(is_stated(occurrence, index, slot) for occurrence in sample)
        variable.in_task = stated / len(sample) >= _HALF
    if not variable.in_task and (variable.found or variable.step == index):
        variable.found += _found(sample, index, slot)
    return variable


def _is_same(variable: Variable, slot: Slot, values: list[Any]) -> bool:
    equal = [
        text_of(ours)
        for ours, theirs in zip(values, variable.values, strict=True)
        if ours is not None and ours == theirs and type(ours) is type(theirs)
    ]
    # All redacted secrets are equal, so only their argument's name tells whether two are one.
    if REDACTED in equal and (slot != variable.slot or slot.hole is not None):
        return False
    # Two arguments can be equal by chance, as when both are always 0. So equality makes them one
    # variable only if the value varies or is long, or if they fill the same slot.
    varies = len(set(equal)) > 1 or any(len(text) > _MAX_CHANCE_EQUAL_LENGTH for text in equal)
    return len(equal) >= USUALLY * len(values) and (varies or slot == variable.slot)


def is_stated(occurrence: Occurrence, index: int, slot: Slot) -> bool:
    act = occurrence.acts[index]
    if origin := origin_of(act, slot):
        return origin.position is None
    # A link that only resembles the task's words has to be read off the page.
    if index and act.shape.is_open and slot.hole is not None:
        return False
    own = set(content_words(text_of(act.values.get(slot, ""))))
    return bool(own) and len(occurrence.trace.task.values & own) / len(own) >= _HALF


def _found(sample: list[Occurrence], index: int, slot: Slot) -> Iterator[Found]:
    places = [_place(occurrence, index, slot) for occurrence in sample]
    step = commonest(place and place.step for place in places)
    if step is not None:
        # A key in a result may be somebody's name, so a path must be shared like any other text.
        own = [(run, p.path) for run, p in zip(sample, places, strict=True) if p and p.step == step]
        yield Found(step, shared_text([run for run, _ in own], [path for _, path in own]))


def _place(occurrence: Occurrence, index: int, slot: Slot) -> Found | None:
    act = occurrence.acts[index]
    if origin := origin_of(act, slot):
        for step, earlier in enumerate(occurrence.acts[:index]):
            if origin.position in (earlier.move.position, *earlier.rounds):
                return Found(step, origin.path)
    # What is on the page was brought there by the step before.
    value = first_leaf(act.values.get(slot))
    was_seen = value in act.move.in_view or (act.shape.is_open and slot.hole is not None)
    return Found(index - 1) if index and was_seen else None


def origin_of(act: Act, slot: Slot) -> Origin | None:
    if slot not in act.values:
        return None
    value, origins = first_leaf(act.values[slot]), act.move.origins
    if value in origins or not act.shape.command:
        return origins.get(value)
    # A command is traced word by word.
    parts = {origins.get(word) for word in value.split()}
    return parts.pop() if len(parts) == 1 else None
