"""A draft that has steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from app.learning.induction.drafts import Pin, SkillDraft, fingerprint


@dataclass(frozen=True, kw_only=True)
class WorkflowDraft(SkillDraft):
    variables: list[dict[str, Any]]
    # A step that calls another skill has the callee's key as its `skill`, and the body uses that
    # key too. `fields` replaces the key with the callee's name.
    steps: list[dict[str, Any]]
    # The skill's other statements, for `substance`. They omit counts, which change with every
    # episode.
    claims: Sequence[str] = ()

    def fields(self, pins: Mapping[str, Pin]) -> dict[str, Any]:
        body, steps = self.body, []
        for step in self.steps:
            if "skill" in step:
                pin = pins[step["skill"]]
                body = body.replace(step["skill"], pin.name)
                step = step | {"skill": pin.name, "version": pin.version}
            steps.append(step)
        return super().fields(pins) | {"body": body, "variables": self.variables, "steps": steps}

    def substance(self, pins: Mapping[str, Pin]) -> str:
        return fingerprint([self.variables, self.fields(pins)["steps"], self.claims])


def section(heading: str, lines: Sequence[str], bullet: str = "-") -> str:
    marks = [bullet if bullet == "-" else f"{number}." for number in range(1, len(lines) + 1)]
    items = "\n".join(f"{mark} {line}" for mark, line in zip(marks, lines, strict=True))
    return items and f"## {heading}\n\n{items}"
