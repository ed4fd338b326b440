"""Files and patches as numbered lines, each with the findings on that line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from app.skill_format import SKILL_MD, File
from app.skill_format.checks.readings import readings_of
from app.skill_format.decoding import text_for_review
from app.skills.diff import FileDiff
from app.skills.views import FindingView

# The most lines of patches that one page shows. Files that do not fit get a link.
MAX_PATCH_LINES = 800
CONTEXT_LINES = 2

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


@dataclass(frozen=True)
class Line:
    text: str
    number: int | None = None
    old_number: int | None = None
    kind: Literal["same", "added", "removed", "gap"] = "same"
    findings: Sequence[FindingView] = ()


@dataclass(frozen=True)
class Patch:
    file: FileDiff
    lines: list[Line]
    added: int
    removed: int
    is_cut: bool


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


def read_patches(files: Sequence[FileDiff]) -> list[Patch]:
    patches, room = [], MAX_PATCH_LINES
    # SKILL.md comes first, since every agent reads it and other files must not use up its lines.
    for file in sorted(files, key=lambda file: file.path != SKILL_MD):
        rows = (file.patch or "").split("\n")[2:-1]
        added, removed = (sum(row[0] == sign for row in rows) for sign in "+-")
        lines = list(_patch_lines(rows[:room]))
        patches.append(Patch(file, lines, added, removed, is_cut=len(rows) > room))
        room = max(room - len(rows), 0)
    return patches


def _patch_lines(rows: Sequence[str]) -> Iterator[Line]:
    old = new = 0
    for position, row in enumerate(rows):
        sign, text = row[0], row[1:]
        if hunk := _HUNK.match(row):
            old, new = int(hunk[1]), int(hunk[2])
            if position:
                yield Line("", kind="gap")
        elif sign == "+":
            yield Line(text, number=new, kind="added")
        elif sign == "-":
            yield Line(text, old_number=old, kind="removed")
        elif sign == " ":
            yield Line(text, new, old)
        old, new = old + (sign in "- "), new + (sign in "+ ")


def _by_line(findings: Sequence[FindingView]) -> dict[int, list[FindingView]]:
    at = defaultdict(list)
    for finding in findings:
        at[finding.line].append(finding)
    return at
