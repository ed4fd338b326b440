"""The checks that code can grade, and the signs that an attempt saw what it should not have."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from app.evidence.evals.views import Grade, StepResult
from app.infra.db.tables import Arm
from app.skill_format.evals import Check, patterns

_MAX_EVIDENCE = 200


class NotGradable(Exception):
    """The attempt cannot be graded, so it counts as an error and not against the skill."""


def grade_by_code(checks: Sequence[Check], result: StepResult) -> list[Grade]:
    try:
        return [_grade(check, result) for check in checks if check.kind != "prose"]
    except (TimeoutError, MemoryError):
        raise NotGradable(f"A pattern took over {patterns.SECONDS} s. Simplify it.") from None


def score_of(grades: Sequence[Grade]) -> float:
    return sum(grade.weight * grade.passed for grade in grades) / sum(g.weight for g in grades)


def refuse_leak(name: str, arm: Arm, result: StepResult) -> None:
    """Refuses an attempt that reached for the evals, or for the skill in the arm without it.

    An agent that may read the whole disk can find the author's copy of the skill.
    """
    folder = rf"(?<![\w-]){re.escape(name)}/"
    for call in result.calls:
        if re.search(rf"{folder}evals/[^/\s]+\.(?:jsonl?|ya?ml)\b", call.input):
            raise NotGradable("The agent went for the skill's evals, outside its folder.")
        if arm == "without" and re.search(rf"{folder}SKILL\.md", call.input):
            raise NotGradable("The agent went for a copy of the skill, in the arm without it.")


def _grade(check: Check, result: StepResult) -> Grade:
    found = _occurrences(check, result)
    passed = len(found) >= check.least and (check.most is None or len(found) <= check.most)
    evidence = found[0][:_MAX_EVIDENCE] if found else ""
    return Grade(text=check.text, passed=passed, evidence=evidence, weight=check.weight)


def _occurrences(check: Check, result: StepResult) -> list[str]:
    if check.kind == "file_exists":
        globs = check.pattern, check.pattern.replace("**/", "")
        return [f.path for f in result.files if any(fnmatchcase(f.path, glob) for glob in globs)]
    if check.kind == "tool_used":
        calls = (call for call in result.calls if call.tool in check.tools)
        return [f"{c.tool} {c.input}" for c in calls if patterns.find(check.pattern, c.input, 1)]
    if check.kind == "tool_order":
        firsts = dict.fromkeys(call.tool for call in result.calls if call.tool in check.tools)
        return [", then ".join(firsts)] if tuple(firsts) == check.tools else []
    enough = check.least if check.most is None else check.most + 1
    return patterns.find(check.pattern, _searched_text(check, result), max(enough, 1))


def _searched_text(check: Check, result: StepResult) -> str:
    if check.target == "answer":
        return result.output
    if check.target == "actions":
        calls = (f"{call.tool} {call.input}\n{call.result}" for call in result.calls)
        return "\n".join([*calls, result.output])
    if check.path:
        return "".join(file.text for file in result.files if file.path == check.path)
    return "\n".join(f"{file.path}\n{file.text}" for file in result.files)
