"""Say where each of a workflow's values comes from, and what it looks like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.moves import Move, first_leaf
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.pages import fixed_heading
from app.learning.induction.mining.plans import Plan, Variable, commonest, is_stated, origin_of
from app.learning.induction.mining.tasks import UNRELATED_FOR_WORDING, are_unrelated
from app.learning.induction.mining.words import VERBS, listing

# An origin is named if it supplied this share of the values.
_WORTH_NAMING = 0.2
_GIVEN = "the task or the user"
_UNTRACED = "work it out, since the task often does not give it word for word"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SLASHED_DATE = re.compile(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)")
_DATE = re.compile(f"{_ISO_DATE.pattern}|{_SLASHED_DATE.pattern}")
_PREFIXED_ID = re.compile(r"([#A-Z_-]{2,5})\d{3,}")
_MONTHS = 12
_PLAIN_WORDS = re.compile(r"[^\W\d_]{2,20}(?: [^\W\d_]{1,20}){0,3}")
_MAX_EXAMPLES = 4


def describe_variables(plan: Plan, variables: Iterable[Variable], sources: int) -> Iterator[str]:
    """A line for each group of variables of which the same can be said.

    Only the plan's sample is traced, so if the skill has more `sources`, some may differ.
    """
    is_every_run = sources == len(plan.sample)
    alike = defaultdict(list)
    for variable in variables:
        described = _one_record(plan, variable)
        described = described or _describe(plan, variable, is_every_run=is_every_run)
        alike[described].append(f"`{{{variable.name}}}`")
    return (f"{listing(names)}: {described}" for described, names in alike.items() if described)


def find_missing_calls(plan: Plan) -> Iterator[Fact]:
    """The calls that are no step, though most runs took one of the steps' values from them."""
    steps = {step.shape.name for step in plan.steps}
    for variable in plan.variables:
        names = [getattr(_supplier(run, variable), "name", None) for run in plan.sample]
        if (name := commonest(names)) and name not in steps:
            runs = (run for run, own in zip(plan.sample, names, strict=True) if own == name)
            claim = f"If you do not have {{{variable.name}}} yet, first call `{name}`."
            yield Fact(claim, "", frozenset(run.trace.episode.id for run in runs))


def shared_values(plan: Plan, variable: Variable) -> list[str]:
    """The choices that several tasks made alike, and that belong to the site or the tool."""
    step = plan.steps[variable.step]
    is_option = "select" in step.shape.name and step.gesture == "enter"
    if step.shape.command or not (is_option or step.gesture in ("pick", "call")):
        return []
    users = defaultdict(list)
    for run, value in zip(plan.sample, variable.values, strict=True):
        is_plain = isinstance(value, str) and _PLAIN_WORDS.fullmatch(value)
        if is_plain and (step.gesture != "call" or value.islower()):
            users[value].append(run)
    needed = UNRELATED_FOR_WORDING if is_option else UNRELATED_TASKS
    shared = [each for each in users if are_unrelated((r.trace.task for r in users[each]), needed)]
    return sorted(shared, key=lambda value: -len(users[value]))[:_MAX_EXAMPLES]


def menu_items(runs: Iterable[Occurrence]) -> dict[str, list[Occurrence]]:
    """The runs whose last step took a link from a menu that opened in place, by its label.

    Such a link leads to a page that is named like it.
    """
    items = defaultdict(list)
    for run in runs:
        menu, item = run.acts[-2:]
        label = first_leaf(list(item.values.values()))
        is_in_place = menu.shape.is_literal and menu.move.page == item.move.page
        if is_in_place and fixed_heading(label, item.move.next_page):
            items[label].append(run)
    return items


def _describe(plan: Plan, variable: Variable, *, is_every_run: bool) -> str:
    step = plan.steps[variable.step]
    if variable.is_vague and step.gesture == "enter":
        return "it has no fixed label, so look for the one that takes the value"
    examples = listing([f"`{value}`" for value in shared_values(plan, variable)], "or")
    whence = _whence(plan, variable, is_every_run=is_every_run)
    notes = [whence, _format(plan, variable), examples and f"such as {examples}"]
    return "; ".join(filter(None, notes)) or ("" if step.shape.command else _UNTRACED)


def _whence(plan: Plan, variable: Variable, *, is_every_run: bool) -> str:
    """An origin of few values is told only for a command, whose words give no other hint."""
    origins = Counter(_shareable_origins(plan, variable))
    least = max(_WORTH_NAMING * len(plan.sample), min(2, len(plan.sample)))
    named = [text for text, count in origins.most_common() if text and count >= least]
    share = sum(origins[text] for text in named) / len(plan.sample)
    if not named or (share <= 1 / 2 and not plan.steps[variable.step].shape.command):
        return ""
    # A value counts as the task's even if it only has most of its words from there.
    is_reworded = any(
        is_stated(run, variable.step, variable.slot)
        and origin_of(run.acts[variable.step], variable.slot) is None
        for run in plan.sample
    )
    is_certain = share == 1 and is_every_run and not is_reworded
    how_often = "" if is_certain else "usually " if share > 1 / 2 else "sometimes "
    return f"{_what_is_traced(variable)}{how_often}from {listing(named, 'or from')}"


def _one_record(plan: Plan, variable: Variable) -> str:
    """Describes as one the arguments that are a record's fields, such as those of an address.

    Traced singly, a country seems to come from the old address and a city from the user.
    """
    own = [each for each in plan.variables if each.step == variable.step]
    records: defaultdict[str, set[Variable]] = defaultdict(set)
    for each, run in product(own, plan.sample):
        record, found, _ = _origin(run, each).rpartition(f".{each.slot.argument}`")
        if found and record[-1].isalpha():
            records[record].add(each)
    # A single run may have shown a record, so its place in the result is left out.
    whole = dict.fromkeys(_without_path(record) for record in records if len(records[record]) > 1)
    is_field = any(len(fields) > 1 and variable in fields for fields in records.values())
    if whole and any(each.in_task for each in own) and (is_field or variable.in_task):
        sources = listing([_GIVEN, *whole], "or")
        return f"runs took these from {sources}, so check which record is meant"
    return ""


def _what_is_traced(variable: Variable) -> str:
    """A list of objects is traced by its first value alone, so the rest may come from elsewhere."""
    items = [value[0] if isinstance(value, list) and value else value for value in variable.values]
    if not all(isinstance(item, dict) and item for item in items):
        return ""
    keys = [f"`{key}`" for key in items[0] if key.isidentifier() and all(key in i for i in items)]
    kind = "a list of objects" if isinstance(variable.values[0], list) else "an object"
    return f"{kind} with {listing(keys)}, whose first value is " if keys else "its first value is "


def _supplier(occurrence: Occurrence, variable: Variable) -> Move | None:
    """The tool call whose result first held the value."""
    act = occurrence.acts[variable.step]
    origin = origin_of(act, variable.slot)
    if not origin or act.move.site or act.shape.command:
        return None
    position = (origin.first or origin).position
    return next((m for m in occurrence.trace.episode.moves if m.position == position), None)


def _shareable_origins(plan: Plan, variable: Variable) -> list[str]:
    """A key in a result may be somebody's name, so a path stays only if unrelated tasks had it."""
    origins, tasks = [_origin(run, variable) for run in plan.sample], defaultdict(list)
    for run, origin in zip(plan.sample, origins, strict=True):
        tasks[origin].append(run.trace.task)
    return [each if are_unrelated(tasks[each]) else _without_path(each) for each in origins]


def _without_path(origin: str) -> str:
    return origin.partition(" at `")[0]


def _origin(occurrence: Occurrence, variable: Variable) -> str:
    act = occurrence.acts[variable.step]
    origin, supplier = origin_of(act, variable.slot), _supplier(occurrence, variable)
    # A date that has only its year from the task had to be worked out.
    is_worked_out = not origin and _DATE.fullmatch(first_leaf(act.values.get(variable.slot)))
    if is_stated(occurrence, variable.step, variable.slot) and not is_worked_out:
        return "the task" if act.move.site or act.shape.command else _GIVEN
    if origin and supplier and supplier.name:
        path = (origin.first or origin).path
        return f"the result of `{supplier.name}`" + (f" at `{path}`" if path else "")
    is_seen = first_leaf(act.values.get(variable.slot)) in act.move.in_view
    if act.shape.fixed and (
        is_seen or (act.shape.label is not None and variable.slot.hole is not None)
    ):
        return "the page" if act.move.site else "what you see at that step"
    return ""


def _format(plan: Plan, variable: Variable) -> str:
    values = [first_leaf(value) for value in variable.values]
    if all(map(_ISO_DATE.fullmatch, values)):
        return "written as YYYY-MM-DD"
    if all(map(_SLASHED_DATE.fullmatch, values)):
        # A date such as 1/2/2024 can be read either way, so the dates in all of the routine's
        # variables are used to tell the order.
        others = (first_leaf(value) for each in plan.variables for value in each.values)
        dates = list(filter(None, map(_SLASHED_DATE.fullmatch, others)))
        month_first, day_first = (all(int(date[n]) <= _MONTHS for date in dates) for n in (1, 2))
        if month_first != day_first:
            return f"written as {'month/day' if month_first else 'day/month'}/year"
    # Each row of a table may have a link such as "Edit Desk Lamp".
    verbs = {value.partition(" ")[0] if " " in value else "" for value in values}
    if (
        plan.steps[variable.step].gesture == "pick"
        and len(verbs) == 1
        and min(verbs).lower() in VERBS
    ):
        return f'its label starts with "{verbs.pop()}"'
    prefixes = {found[1] if (found := _PREFIXED_ID.fullmatch(value)) else None for value in values}
    tasks = (occurrence.trace.task for occurrence in plan.sample)
    if len(prefixes) == 1 and None not in prefixes and are_unrelated(tasks, UNRELATED_TASKS):
        return f"it starts with `{prefixes.pop()}`"
    return ""
