"""Say where each of a workflow's values comes from, and what it looks like."""

import re
from collections import defaultdict

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.mining.moves import first_leaf
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.plans import Plan, Variable, is_stated, origin_of
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.words import listing

# An origin is named if it supplied this share of the values.
_WORTH_NAMING = 0.2
_GIVEN = "the task or the user"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SLASHED_DATE = re.compile(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)")
_PREFIXED_ID = re.compile(r"([#A-Z_-]{2,5})\d{3,}")
_MONTHS = 12


def describe_variable(plan: Plan, variable: Variable) -> str:
    """Empty if there is nothing to say."""
    origins = defaultdict(list)
    for occurrence in plan.sample:
        origins[_origin(occurrence, variable)].append(occurrence)
    least = max(_WORTH_NAMING * len(plan.sample), min(2, len(plan.sample)))
    named = [text for text in origins if text and len(origins[text]) >= least]
    named.sort(key=lambda text: -len(origins[text]))
    share = sum(len(origins[text]) for text in named) / len(plan.sample)
    how_often = "" if share == 1 else "usually " if share > 1 / 2 else "sometimes "
    whence = named and f"{how_often}from {listing(named, 'or from')}"
    whence = whence and _what_is_traced(variable) + whence
    return "; ".join(filter(None, [whence or "", _format(plan, variable)]))


def _what_is_traced(variable: Variable) -> str:
    """A list of objects is traced by its first value alone, so the rest may come from elsewhere."""
    items = [value[0] if isinstance(value, list) and value else value for value in variable.values]
    if not all(isinstance(item, dict) and item for item in items):
        return ""
    keys = [f"`{key}`" for key in items[0] if key.isidentifier() and all(key in i for i in items)]
    kind = "a list of objects" if isinstance(variable.values[0], list) else "an object"
    return f"{kind} with {listing(keys)}, whose first value is " if keys else "its first value is "


def _origin(occurrence: Occurrence, variable: Variable) -> str:
    act = occurrence.acts[variable.step]
    if is_stated(occurrence, variable.step, variable.slot):
        return "the task" if act.move.site or act.shape.command else _GIVEN
    origin = origin_of(act, variable.slot)
    origin = origin and (origin.first or origin)
    moves = occurrence.trace.episode.moves
    supplier = origin and next((m for m in moves if m.position == origin.position), None)
    if origin and supplier and supplier.name and not (act.move.site or act.shape.command):
        return f"the result of `{supplier.name}`" + (f" at `{origin.path}`" if origin.path else "")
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
    prefixes = {found[1] if (found := _PREFIXED_ID.fullmatch(value)) else None for value in values}
    tasks = (occurrence.trace.task for occurrence in plan.sample)
    if len(prefixes) == 1 and None not in prefixes and are_unrelated(tasks, UNRELATED_TASKS):
        return f"it starts with `{prefixes.pop()}`"
    return ""
