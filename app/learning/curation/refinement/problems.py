"""Grouping what all agents report about a version into problems."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import ColumnElement, and_, distinct, func, or_, select, true
from sqlalchemy.orm import Session

from app.access import Caller
from app.evidence.experience.disputes import find_disputes
from app.evidence.experience.lessons import active_lessons
from app.evidence.experience.memory import known_by, lessons_of
from app.evidence.experience.model_names import shown_model_column
from app.evidence.experience.read import readable_note, readable_task
from app.evidence.experience.weights import PROMINENCE
from app.infra.db.tables import Experience, Lesson, Principal, Version, VersionKey
from app.skills.test_runs.results import failures_of
from app.wire import Reply

MAX_LESSONS = 15
_EXAMPLES = 3
_MAX_EXAMPLE_CHARACTERS = 500
_MAX_NAMED = 10


class Example(Reply):
    task: str | None = Field(description="For its reporter and reviewers only.")
    note: str | None


class BriefProblem(Reply):
    kind: Literal["failing_test", "lesson", "failure", "wrong_task"]
    summary: str = Field(description="For a lesson, agents' own unreviewed words.")
    count: int = Field(description="How many reports, or 1 for a test.")
    failures: int = Field(description="How many of those ended in failure.")
    reporters: int
    by_reporter: dict[str, int] = Field(description="The ten that report it most.")
    by_model: dict[str, int]
    examples: list[Example]
    disputed: bool = Field(
        False, description="Another note may contradict this lesson, so do not write it in."
    )


def shown_reports(key: VersionKey) -> ColumnElement[bool]:
    return and_(
        Experience.namespace_id == key.namespace_id,
        Experience.skill_id == key.skill_id,
        Experience.status.in_(["unreviewed", "approved"]),
    )


def find_problems(session: Session, caller: Caller, version: Version) -> list[BriefProblem]:
    """Failing tests first, then the problems that the most principals report."""
    key = version.key
    on_version = and_(shown_reports(key), Experience.number == key.number)
    first_effect = select(Experience.effect).where(
        shown_reports(key), Experience.id == Lesson.source_id
    )
    matters = or_(Lesson.failures > 0, Lesson.reports > 1, first_effect.scalar_subquery() == "hurt")
    # A lesson that nobody has reported for this version may well be fixed in it.
    lessons = session.scalars(
        select(Lesson)
        .where(active_lessons(key.namespace_id, key.skill_id), Lesson.newest_version >= key.number)
        .where(known_by(key.number), matters)
        .where(true() if caller.has_role("reviewer") else Lesson.shared)
        .order_by(PROMINENCE.desc())
        .limit(MAX_LESSONS)
    ).all()
    # A note that still waits for review is enough to put a lesson in doubt.
    disputes = find_disputes(
        session, key.namespace_id, [each.id for each in lessons], lessons_of(key)
    )
    reported = [
        *(
            _group(
                session,
                caller,
                "lesson",
                each.text,
                shown_reports(key),
                Experience.lesson_id == each.id,
            ).model_copy(update={"disputed": bool(disputes[each.id])})
            for each in lessons
        ),
        _group(
            session,
            caller,
            "failure",
            "It failed or hurt, and the agent did not say why, or its note waits for review.",
            on_version,
            or_(Experience.outcome == "failure", Experience.effect == "hurt"),
            Experience.effect.is_distinct_from("unused"),
            readable_note(caller).is_(None),
        ),
        _group(
            session,
            caller,
            "wrong_task",
            "Search found it for tasks in which it was of no use.",
            on_version,
            Experience.effect == "unused",
        ),
    ]
    tests = [
        BriefProblem(
            kind="failing_test",
            summary=failure,
            count=1,
            failures=1,
            reporters=0,
            by_reporter={},
            by_model={},
            examples=[],
        )
        for failure in failures_of(session, key)
    ]
    found = [problem for problem in reported if problem.count]
    return tests + sorted(found, key=lambda problem: (-problem.reporters, -problem.count))


def as_text(problems: Sequence[BriefProblem]) -> str:
    """For a model. Each problem and example is one line."""
    lines = []
    for problem in problems:
        figures = (
            f"{problem.count} reports by {problem.reporters} agents, {problem.failures} failed"
        )
        if models := ", ".join(problem.by_model):
            figures += f"; models: {models}"
        if problem.disputed:
            figures += "; disputed by another note, so do not write it into the skill"
        label = "failing test" if problem.kind == "failing_test" else figures
        lines.append(f"- ({label}) {problem.summary}")
        lines += [f"  task: {example.task}" for example in problem.examples if example.task]
    return "\n".join(" ".join(line.splitlines()) for line in lines)


def _group(
    session: Session, caller: Caller, kind: str, summary: str, *members: ColumnElement[bool]
) -> BriefProblem:
    count, failures, reporters = session.execute(
        select(
            func.count(),
            func.count().filter(Experience.outcome == "failure"),
            func.count(distinct(Experience.principal_id)),
        ).where(*members)
    ).one()
    commonest = select(func.count()).select_from(Experience).where(*members)
    commonest = commonest.order_by(func.count().desc()).limit(_MAX_NAMED)
    by_reporter = commonest.add_columns(Principal.name).join(Principal).group_by(Principal.name)
    model = shown_model_column(Experience.model).label("shown_model")
    by_model = commonest.add_columns(model).group_by(model)
    task, note = readable_task(caller), readable_note(caller)
    examples = (
        select(
            func.left(task, _MAX_EXAMPLE_CHARACTERS).label("task"),
            func.left(note, _MAX_EXAMPLE_CHARACTERS).label("note"),
        )
        .where(*members, or_(task.is_not(None), note.is_not(None)))
        .order_by(Experience.id.desc())
        .limit(_EXAMPLES)
    )
    return BriefProblem(
        kind=kind,
        summary=summary,
        count=count,
        failures=failures,
        reporters=reporters,
        by_reporter={name: reports for reports, name in session.execute(by_reporter)},
        by_model={name: reports for reports, name in session.execute(by_model) if name},
        examples=session.execute(examples).all(),
    )
