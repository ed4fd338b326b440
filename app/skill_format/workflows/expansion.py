"""Replacing calls by the steps that they stand for, within a budget."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from app.errors import Invalid
from app.skill_format.workflows.format import (
    MAX_STEPS,
    Act,
    Call,
    Step,
    ToolAction,
    Variable,
    Workflow,
    storable,
)
from app.skill_format.workflows.templates import fill, fill_text, placeholders

MAX_DEPTH = 16
MAX_CHARACTERS = 2 * 1024 * 1024

Callees = Mapping[tuple[str, int], Workflow]


def expand(workflow: Workflow, callees: Callees) -> Workflow:
    """A call stays a call if its (name, version) is not in `callees`."""
    expansion = _Expansion(callees, {variable.name for variable in workflow.variables})
    expansion.variables += [v for v in workflow.variables if v.source == "task"]
    expansion.inline(workflow, {}, depth=0)
    return Workflow.model_construct(variables=expansion.variables, steps=expansion.steps)


def check_arguments(call: Call, callee: Workflow) -> None:
    known = [variable.name for variable in callee.variables]
    needed = [variable.name for variable in callee.variables if variable.source == "task"]
    if set(needed) - call.arguments.keys() or call.arguments.keys() - set(known):
        raise Invalid(
            "invalid_call",
            f"{call.skill} version {call.version} takes the arguments ({', '.join(needed)}), but "
            f"the call gives ({', '.join(call.arguments)[:500]}). Give exactly those.",
        )


class _Expansion:
    def __init__(self, callees: Callees, taken: set[str]) -> None:
        self.steps: list[Step] = []
        self.variables: list[Variable] = []
        self._callees = callees
        self._taken = taken
        self._suffixes = count(2)
        self._room = MAX_CHARACTERS

    def inline(self, workflow: Workflow, arguments: dict[str, Any], depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _too_large(f"calls nested {MAX_DEPTH} deep")
        # A called workflow's variables that come from its own steps' results become variables of
        # the expanded workflow, renamed if the name is taken.
        found = [v for v in workflow.variables if v.step and v.name not in arguments]
        names = {v.name: self._free_name(v.name) if depth else v.name for v in found}
        values = arguments | {old: f"{{{new}}}" for old, new in names.items()}
        sizes = {name: len(str(value)) for name, value in values.items()}
        # `ends[n]` is the last expanded step of step n. A call's result is that of its last step.
        ends = [0]
        for step in workflow.steps:
            # One string can repeat a long value many times, so the size is checked before filling.
            uses = placeholders(step.template)
            self._spend(len(str(step.template)) + len(step.note or ""))
            self._spend(sum(sizes.get(name, 0) for name in uses))
            self._add(_filled(step, values), depth)
            ends.append(len(self.steps))
        for variable in found:
            self._spend(len(repr(variable)))
            moved = {"name": names[variable.name], "step": ends[variable.step or 0]}
            self.variables.append(variable.model_copy(update=moved))

    def _add(self, step: Step, depth: int) -> None:
        if isinstance(step, Call) and step.target in self._callees:
            self.inline(self._callees[step.target], step.arguments, depth + 1)
        elif len(self.steps) == MAX_STEPS:
            raise _too_large(f"{MAX_STEPS:,} steps")
        else:
            self.steps.append(step)

    def _free_name(self, name: str) -> str:
        free = name
        while free in self._taken:
            free = f"{name}_{next(self._suffixes)}"
        self._taken.add(free)
        return free

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise _too_large(f"{MAX_CHARACTERS:,} characters")


def _filled(step: Step, values: dict[str, Any]) -> Step:
    if isinstance(step, Call):
        return step.model_copy(update={"arguments": storable(fill(step.arguments, values))})
    action = step.action
    if isinstance(action, str):
        return step.model_copy(update={"action": fill_text(action, values)})
    tool = ToolAction.model_construct(
        name=fill_text(action.name, values), arguments=storable(fill(action.arguments, values))
    )
    return Act(action=tool, note=step.note)


def _too_large(limit: str) -> Invalid:
    return Invalid(
        "workflow_too_large",
        f"With its calls expanded, the workflow is over the limit of {limit}. Make it call less.",
    )
