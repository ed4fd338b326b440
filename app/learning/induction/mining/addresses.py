"""The address that a routine's values lead to, which can spare an agent the steps."""

import re
from collections.abc import Iterator

from app.learning.induction.mining.facts import Fact
from app.learning.induction.mining.moves import Move, first_leaf
from app.learning.induction.mining.plans import Plan, shared_text

_MOST = 0.7
# An address is told only if its fixed part is made of plain words, and so holds nobody's id.
_PLAIN = re.compile(r"[a-z_/-]{1,60}(?:\?[a-z_]{1,20}=)?\{\w+\}")


def find_address(plan: Plan) -> Fact | None:
    """Such as `/search?q={search_term}`. No address can stand in for steps that change a thing."""
    if any(step.gesture in ("enter", "push") for step in plan.steps):
        return None
    found = [next(_addresses(plan, number), None) for number in range(len(plan.sample))]
    if (address := shared_text(plan, found, _MOST)) is None:
        return None
    runs = (run for run, own in zip(plan.sample, found, strict=True) if own == address)
    return Fact(address, "", frozenset(run.trace.episode.id for run in runs))


def _addresses(plan: Plan, number: int) -> Iterator[str]:
    """The address at which one sampled run ended, with a variable in place of its value."""
    move = plan.sample[number].acts[-1].move
    for variable in plan.variables:
        value = first_leaf(variable.values[number])
        # A link's label may go on to explain the name: "books — Good reads".
        start = _before_value(move, value.partition(" — ")[0].partition(" - ")[0])
        if start and _PLAIN.fullmatch(address := f"{start}{{{variable.name}}}"):
            yield address


def _before_value(move: Move, value: str) -> str | None:
    folder, _, last = (move.next_page or "").rpartition("/")
    if last and last.lower() == value.lower():
        return f"{folder}/"
    name = next((name for name, held in move.next_query if held == value), None)
    return name and f"{move.next_page}?{name}="
