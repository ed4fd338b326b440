"""Write a plan as workflow steps, calling a shorter plan wherever it contains one."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from app.learning.induction.mining.candidates import Pattern
from app.learning.induction.mining.moves import TEXT
from app.learning.induction.mining.plans import Constant, Found, Plan, PlannedStep, Variable
from app.learning.induction.mining.shapes import HOLE, Slot
from app.skill_format.workflows import escape

Value = Constant | Variable


@dataclass(frozen=True)
class Part:
    """The steps from `start` up to `end`: a single action, or a call."""

    start: int
    end: int
    callee: Plan | None = None
    arguments: Mapping[str, Value] | None = None


@dataclass(frozen=True)
class Composition:
    parts: list[Part]
    # Where each variable that the parts use comes from. `Found.step` is an index into `parts`, and
    # None means that the task supplies the value.
    variables: dict[Variable, Found | None]


def compose(plan: Plan, callable_plans: Mapping[Pattern, Plan]) -> Composition:
    """Longest calls first. A callee is always shorter than its caller, so there are no cycles."""
    size = len(plan.steps)
    parts = [Part(index, index + 1) for index in range(size)]
    composition = Composition(parts, _variable_sources(plan, parts) or {})
    for length in range(size - 1, 1, -1):
        for start in range(size - length + 1):
            end = start + length
            callee = callable_plans.get(plan.routine.pattern[start:end])
            others = [p for p in composition.parts if p.end <= start or p.start >= end]
            if callee is None or len(others) + length != len(composition.parts):
                continue
            if any(p.callee for p in composition.parts if p.end > start and p.start < end):
                continue
            if (arguments := _bind(callee, plan.steps[start:end], start)) is None:
                continue
            parts = sorted([*others, Part(start, end, callee, arguments)], key=lambda p: p.start)
            if (variables := _variable_sources(plan, parts)) is not None:
                composition = Composition(parts, variables)
    return composition


def action_of(step: PlannedStep) -> str | dict[str, Any]:
    fixed = dict(step.shape.fixed)
    arguments = {
        key: _filled(key, fixed[key], step)
        if key in fixed
        else template(step.values[Slot(key, None)])
        for key in step.arguments
    }
    if step.shape.name:
        return {"name": escape(step.shape.name), "arguments": arguments}
    return str(arguments[TEXT])


def template(value: Value) -> Any:
    return f"{{{value.name}}}" if isinstance(value, Variable) else escape(value.value)


def _filled(key: str, text: str, step: PlannedStep) -> str:
    pieces = text.split(HOLE)
    fillers = [template(step.values[Slot(key, hole)]) for hole in range(len(pieces) - 1)]
    return "".join(escape(a) + b for a, b in zip_longest(pieces, fillers, fillvalue=""))


def _bind(callee: Plan, steps: list[PlannedStep], start: int) -> dict[str, Value] | None:
    """The arguments with which the callee does exactly these steps, if there are any."""
    bound: dict[Variable, Value] = {}
    for theirs, ours in zip(callee.steps, steps, strict=True):
        if theirs.values.keys() != ours.values.keys():
            return None
        for slot, value in theirs.values.items():
            meant = (
                bound.setdefault(value, ours.values[slot]) if isinstance(value, Variable) else value
            )
            if meant != ours.values[slot]:
                return None
    return {
        variable.name: value
        for variable, value in bound.items()
        # A value that arises within these steps needs no argument, since the callee finds it too.
        if not (variable.found and _is_found_from(value, start))
    }


def _is_found_from(value: Value, start: int) -> bool:
    return isinstance(value, Variable) and bool(value.found) and value.found[0].step >= start


def _variable_sources(plan: Plan, parts: list[Part]) -> dict[Variable, Found | None] | None:
    """Where each variable comes from. None if one would have to come from inside a call.

    A workflow can refer only to the result of a call's last step.
    """
    ends = {part.end - 1: number for number, part in enumerate(parts)}
    variables: dict[Variable, Found | None] = {}
    for part in parts:
        used = plan.steps[part.start].values if part.arguments is None else part.arguments
        for value in used.values():
            if isinstance(value, Variable) and value not in variables:
                reachable = [f for f in value.found if f.step in ends and f.step < part.start]
                if value.found and not reachable:
                    return None
                first = next(iter(reachable), None)
                variables[value] = first and Found(ends[first.step], first.path)
    return variables
