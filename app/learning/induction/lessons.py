"""A skill's lessons: the one section of its text that a model writes."""

import re
from collections.abc import Sequence

MAX_LESSONS = 15
_HEADING = "## Lessons from coding sessions"
_SECTION = re.compile(rf"\n*^{_HEADING}\n\n((?:- .*\n?)*)\Z", re.MULTILINE)


def lessons_in(body: str) -> list[str]:
    section = _SECTION.search(body)
    return [line.removeprefix("- ") for line in section[1].split("\n") if line] if section else []


def with_lessons(body: str, lessons: Sequence[str]) -> str:
    """Replaces only the lessons section, since the rest of the text was mined from evidence."""
    listed = "".join(f"- {lesson}\n" for lesson in lessons)
    return f"{without_lessons(body)}\n\n{_HEADING}\n\n{listed}".lstrip()


def without_lessons(body: str) -> str:
    return _SECTION.sub("", body).strip()
