"""The address that a routine leads to, which can spare an agent the steps."""

import re
from collections.abc import Sequence
from dataclasses import replace

from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.moves import link_name
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.pages import is_the_sites_own
from app.learning.induction.mining.plans import Plan, commonest
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.words import GAP

_MOST = 0.7
# An address is told only if its fixed part is made of plain words, and so holds nobody's id.
_PLAIN_PATH = re.compile(r"[a-z_/-]{1,60}")
_PLAIN_NAME = re.compile(r"[a-z_]{1,20}")
_DIRECTIONS = ("asc", "desc")


def find_address(plan: Plan, length: int | None = None) -> Fact | None:
    """An address that takes the values of the routine, or of its first `length` steps.

    An example is `/search?q={search_term}`.
    """
    steps = plan.steps[:length]
    variables = [each for each in plan.variables if each.step < len(steps)]
    part = replace(plan, steps=steps, variables=variables)
    return _shared(plan.sample, [_address(part, number) for number in range(len(plan.sample))])


def find_page_address(runs: Sequence[Occurrence]) -> Fact | None:
    """The address at which a few clicks end. It opens with a gap if it lies below their start."""
    ends: list[str | None] = []
    for run in runs:
        start, end = run.acts[0].move.page or "", run.acts[-1].move.next_page or ""
        start, end = start.rstrip("/"), end.rstrip("/")
        is_below = start and end.startswith(f"{start}/")
        path = GAP + end.removeprefix(start) if is_below else end
        is_plain = end != start and is_the_sites_own(path.removeprefix(GAP))
        ends.append(path if end and is_plain else None)
    return _shared(runs, ends)


def _shared(runs: Sequence[Occurrence], addresses: Sequence[str | None]) -> Fact | None:
    address = commonest(addresses, _MOST)
    there = [run.trace for run, own in zip(runs, addresses, strict=True) if own == address]
    if address and are_unrelated(trace.task for trace in there):
        return Fact(address, "", frozenset(trace.episode.id for trace in there))
    return None


def _address(plan: Plan, number: int) -> str | None:
    """The address at which one sampled run ended, with variables in place of their values."""
    move, variables = plan.sample[number].acts[len(plan.steps) - 1].move, plan.variables
    values = [link_name(each.values[number]) for each in variables]
    names = {value: f"{{{each.name}}}" for value, each in zip(values, variables, strict=True)}
    # An address spells an option in its own way, so that stays as it is.
    options = {
        value.lower()
        for value, each in zip(values, variables, strict=True)
        if "select" in plan.steps[each.step].shape.name
    }
    query = [
        (key, value)
        for key, value in move.next_query
        if _PLAIN_NAME.fullmatch(key) and (value in names or value in (*options, *_DIRECTIONS))
    ]
    held = {value.lower() for _, value in query}.intersection(map(str.lower, values))
    # No address can stand in for steps that change a thing, and theirs would not hold every value.
    if any(step.gesture in ("enter", "push") for step in plan.steps) and len(held) < len(values):
        return None
    folder, _, last = (move.next_page or "").rpartition("/")
    for value, name in names.items():
        if last and last.lower() == value.lower() and _PLAIN_PATH.fullmatch(f"{folder}/"):
            return f"{folder}/{name}"
    pairs = "&".join(f"{key}={names.get(value, value)}" for key, value in query)
    is_plain = _PLAIN_PATH.fullmatch(move.next_page or "")
    return f"{move.next_page}?{pairs}" if held and is_plain else None
