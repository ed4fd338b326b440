"""What runs had to find out about a form: its other fields, and what to type where."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact, episodes_of, share_of
from app.learning.induction.mining.moves import first_leaf, link_name
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.plans import Plan, Variable, commonest
from app.learning.induction.mining.shapes import Act
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.words import content_words, listing, plain_label

# What a smaller share of the runs did is an accident of their tasks.
_OFTEN = 1 / 5


class OtherField(NamedTuple):
    label: str
    fact: Fact
    # Whether most runs set it before the routine's first step.
    comes_first: bool


class _Setting(NamedTuple):
    position: int
    # The item that was picked from the field's list, if any was.
    choice: str


def find_other_fields(
    plan: Plan, variants: Sequence[Occurrence], nouns: Mapping[str, str]
) -> Iterator[OtherField]:
    """The fields that many runs set on a form, though they are no step of the routine."""
    if all(step.gesture != "enter" for step in plan.steps):
        return
    own = {plain_label(step.shape.label or "") for step in plan.steps}
    runs = list({run.trace.task: run for run in (*variants, *plan.sample)}.values())
    settings = [_fields_set(run) for run in runs]
    for label in dict.fromkeys(label for each in settings for label in each if label not in own):
        uses = [
            (run, each[label]) for run, each in zip(runs, settings, strict=True) if label in each
        ]
        users = [run for run, _ in uses]
        if not _is_often(users, len(runs)):
            continue
        noun = commonest(nouns[each.choice] for _, each in uses if each.choice in nouns)
        who = "Most" if len(users) > len(runs) / 2 else "Some"
        what = f"chose the {noun} in" if noun else "set"
        claim = f'{who} runs {what} "{label}" on that form'
        others = [run for run, each in zip(runs, settings, strict=True) if label not in each]
        if noun and _had_it_in_the_address(others, users):
            claim = (
                f"Unless you came from the {noun}'s own page, choose the {noun} in "
                f'"{label}", as {who.lower()} runs did'
            )
        early = sum(setting.position <= run.acts[0].move.position for run, setting in uses)
        fact = Fact(f"{claim}.", share_of(len(users), len(runs)), episodes_of(runs))
        yield OtherField(label, fact, plan.steps[0].gesture == "enter" and early > len(runs) / 2)


def find_qualifiers(plan: Plan) -> Fact | None:
    """A name as the task gives it may be ambiguous, so that runs add to it: "Elm Street, Leeds"."""
    typed = [each for each in plan.variables if _is_typed(plan, each)]
    runs = [run for run in plan.sample if any(_was_qualified(run, each) for each in typed)]
    if not _is_often(runs, len(plan.sample)):
        return None
    names = [f"{{{each.name}}}" for each in typed if any(_was_qualified(r, each) for r in runs)]
    claim = (
        f"Runs often made {listing(names, 'or')} more exact than the task had it, "
        "by adding detail after a comma."
    )
    return Fact(claim, share_of(len(runs), len(plan.sample)), episodes_of(runs))


def find_unlabelled_fields(
    plan: Plan, example: Callable[[Sequence[Occurrence]], str | None]
) -> Iterator[Fact]:
    """A field with no label may have a name in the address that it leads to."""
    for variable in plan.variables:
        if not _is_typed(plan, variable) or plan.steps[variable.step].shape.label != "":
            continue
        users = defaultdict(list)
        for run, value in zip(plan.sample, variable.values, strict=True):
            pairs = (pair for act in run.acts[variable.step :] for pair in act.move.next_query)
            users[next((key for key, text in pairs if text == value), "")].append(run)
        for key, runs in users.items():
            if key.isidentifier() and are_unrelated(run.trace.task for run in runs):
                tasks = f'In tasks such as "{text}", runs' if (text := example(runs)) else "Runs"
                claim = (
                    f"{tasks} typed {{{variable.name}}} into the field that the site calls `{key}`."
                )
                yield Fact(claim, share_of(len(runs), len(plan.sample)), episodes_of(runs))


def _had_it_in_the_address(others: Sequence[Occurrence], users: Sequence[Occurrence]) -> bool:
    """Whether the runs that made no choice had the form at `/new/x`, and the rest at `/new`."""
    folder = commonest(_form_page(run).rpartition("/")[0] for run in others)
    return bool(folder) and folder == commonest(map(_form_page, users))


def _form_page(run: Occurrence) -> str:
    return next((act.move.page or "" for act in run.acts if gesture_of(act) == "enter"), "")


def _fields_set(run: Occurrence) -> dict[str, _Setting]:
    """The fields that the run set on the form's page, by their labels."""
    page = _form_page(run)
    acts = [act for act in run.trace.acts if act.move.page == page]
    fields: dict[str, _Setting] = {}
    for act, following in zip_longest(acts, acts[1:]):
        if act.shape.is_literal and (label := plain_label(act.shape.label or "")):
            choice = _choice(following) if gesture_of(act) != "visit" else ""
            if choice or gesture_of(act) == "enter" or act.shape.role == "combobox":
                fields.setdefault(label, _Setting(act.move.position, choice))
    return fields


def _choice(act: Act | None) -> str:
    if act is None or act.shape.role != "option":
        return ""
    return link_name(list(act.values.values()) or act.shape.label)


def _is_typed(plan: Plan, variable: Variable) -> bool:
    return plan.steps[variable.step].gesture in ("enter", "search") and variable.slot.hole is None


def _was_qualified(run: Occurrence, variable: Variable) -> bool:
    text = first_leaf(run.acts[variable.step].values.get(variable.slot))
    name, added = (set(content_words(part)) for part in text.partition(", ")[::2])
    said = set(content_words(run.trace.task.text))
    return bool(name) and name <= said and not added <= said


def _is_often(runs: Sequence[Occurrence], among: int) -> bool:
    is_enough = len(runs) >= max(UNRELATED_TASKS, _OFTEN * among)
    return is_enough and are_unrelated(run.trace.task for run in runs)
