"""Files as numbered lines, each with the findings on that line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.skill_format import File
from app.skill_format.checks.readings import readings_of
from app.skill_format.decoding import text_for_review
from app.skills.views import FindingView

CONTEXT_LINES = 2


@dataclass(frozen=True)
class Line:
    text: str
    number: int | None = None
    old_number: int | None = None
    kind: Literal["same", "added", "removed", "gap"] = "same"
    findings: Sequence[FindingView] = ()


def as_text(path: str, content: bytes) -> str | None:
    """None for a binary file. A few control characters must not hide a script from review."""
    _, is_text = next(readings_of(File(path, content)))
    return text_for_review(content) if is_text or content.startswith(b"#!") else None


def number_lines(text: str, findings: Sequence[FindingView]) -> list[Line]:
    at = _by_line(findings)
    lines = text.removesuffix("\n").split("\n")
    return [Line(line, n, findings=at.get(n, ())) for n, line in enumerate(lines, 1)]


def around_findings(text: str, findings: Sequence[FindingView]) -> list[Line]:
    """The flagged lines, each with its neighbours."""
    lines, at = text.removesuffix("\n").split("\n"), _by_line(findings)
    near = {line + step for line in at for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    excerpt: list[Line] = []
    for number in sorted(near.intersection(range(1, len(lines) + 1))):
        if excerpt and excerpt[-1].number != number - 1:
            excerpt.append(Line("", kind="gap"))
        excerpt.append(Line(lines[number - 1], number, findings=at.get(number, ())))
    return excerpt


def _by_line(findings: Sequence[FindingView]) -> dict[int, list[FindingView]]:
    at = defaultdict(list)
    for finding in findings:
        at[finding.line].append(finding)
    return at
