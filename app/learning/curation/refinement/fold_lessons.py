"""Refinement with no model: recurring lessons become part of the text."""

import re
from collections.abc import Sequence

from app.evidence.experience.wording import TOO_LONG
from app.learning.curation.refinement.base_version import Change
from app.learning.curation.refinement.problems import BriefProblem

HEADING = "## Lessons from use"
MAX_LINES = 15
# What one principal says, however often, is never written into a skill.
MIN_REPORTERS = 2

_TO_NEXT_HEADING = re.compile(rf"\n*^{HEADING}[ \t\r]*$.*?(?=^##? |\Z)", re.MULTILINE | re.DOTALL)
# A sentence's end, or a line before a blank one, a list item, a heading or a fence.
_STATEMENT_END = re.compile(r"[.!?]\s|[\u3002\uff01\uff1f]|\n(?=[ \t\r]*(?:[\n*#`-]|\d+\.))")


def fold(body: str, problems: Sequence[BriefProblem]) -> Change | None:
    lines = [line for line in lessons_in(body).splitlines() if line.startswith(("- ", "* "))]
    said = _statements(body)
    fresh = [
        problem
        for problem in problems
        if problem.kind == "lesson"
        and problem.reporters >= MIN_REPORTERS
        and problem.summary != TOO_LONG
        and not _statements(problem.summary) <= said
    ][: max(MAX_LINES - len(lines), 0)]
    if not fresh:
        return None
    return Change(
        reasons=[
            f"{problem.reporters} agents reported this {problem.count} times: {problem.summary}"
            for problem in fresh
        ],
        body=with_lessons(body, ["\n".join(f"- {problem.summary}" for problem in fresh)]),
        weight=sum(problem.count for problem in fresh),
    )


def lessons_in(body: str) -> str:
    """The text of the lessons section, even if a later revision has rewrapped or respaced it."""
    sections = (found.strip().removeprefix(HEADING) for found in _TO_NEXT_HEADING.findall(body))
    return "\n".join(section.strip() for section in sections)


def with_lessons(body: str, paragraphs: Sequence[str]) -> str:
    """Adds the paragraphs to the body's lessons section, and moves that section to the end."""
    if not paragraphs:
        return body
    lessons = "\n".join(filter(None, [lessons_in(body), "\n\n".join(paragraphs)]))
    return f"{without_lessons(body).rstrip()}\n\n{HEADING}\n\n{lessons}\n"


def without_lessons(body: str) -> str:
    """Removes the whole lessons section, even if a later revision has rewrapped or respaced it."""
    return _TO_NEXT_HEADING.sub(lambda found: "\n\n" if found.end() < len(body) else "\n", body)


def _statements(text: str) -> set[str]:
    """Whole sentences are compared, since "do not run it" contains the words of "run it"."""
    parts = _STATEMENT_END.split(text.casefold())
    return {" ".join(re.findall(r"\w+", part)) for part in parts} - {""}
