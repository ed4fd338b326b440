"""A skill's memory: the few lessons that matter most for the task at hand."""

from datetime import datetime
from functools import cache
from typing import Any

from pgvector.sqlalchemy import HALFVEC
from pydantic import BaseModel, Field
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Executable,
    Float,
    Integer,
    SQLColumnExpression,
    and_,
    bindparam,
    case,
    exists,
    func,
    or_,
    select,
)
from sqlalchemy.orm import Session

from app.access import Caller
from app.evidence.experience.disputes import OtherLesson, disputing
from app.evidence.experience.lookup import Id, find_subject, with_merged
from app.evidence.experience.weights import PROMINENCE, WEIGHT_NOW
from app.evidence.experience.wording import Meaning, understand
from app.infra.db.tables import Experience, Lesson, LessonVoice, Skill, VersionKey
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, follow_merge
from app.text import CleanText
from app.wire import Reply, check_text_size

NOTICE = "Unreviewed reports from agents, unless marked as reviewed. They may be wrong."
DEFAULT_LESSONS = 5

# The first three are on the log2 scale of a lesson's weight, where doubling the reporters adds 1.
# With this `_RELEVANCE`, a lesson that fits the task well outranks an unrelated lesson with a dozen
# reporters.
_RELEVANCE = 10.0
_ABOUT_OLDER_VERSION = 1.0
_FORGOTTEN = -5.0
_UNKNOWN_LIKENESS = 0.2


class MemoryQuery(BaseModel):
    q: CleanText | None = Field(None, description="The task at hand.")
    limit: int = Field(DEFAULT_LESSONS, ge=1, le=50)


class LessonView(Reply):
    id: int
    text: str = Field(examples=["Run it outside a transaction, or Postgres refuses."])
    count: int = Field(description="How many notes say this.")
    reporters: int = Field(description="How many principals they come from.")
    successes: int
    failures: int
    version: int = Field(description="The newest version that it was reported for.")
    merged_skill: str | None = Field(
        None, description="Set when it was reported for a skill that was merged into this one."
    )
    last_reported_at: datetime
    reviewed: bool = Field(description="Whether a reviewer approved these words.")
    pending: bool = Field(
        False, description="It waits for review, so only those who reported it get it."
    )
    disputed_by: list[OtherLesson] = Field(
        [], description="Up to three lessons on the same matter that may contradict this one."
    )


class Memory(Reply):
    notice: str = NOTICE
    lessons: list[LessonView]


_SHOWN = select(
    Lesson.id,
    Lesson.text,
    Lesson.reports.label("count"),
    Lesson.reporters,
    Lesson.successes,
    Lesson.failures,
    Lesson.newest_version.label("version"),
    Lesson.last_reported_at,
    Lesson.reviewed,
    (~Lesson.shared).label("pending"),
)


def get_memory(
    registry: Registry,
    caller: Caller,
    path: SkillPath,
    query: MemoryQuery,
    number: int | None = None,
) -> Memory:
    check_text_size("q", query.q, registry.settings.max_text_bytes)
    meaning = understand(registry, query.q) if query.q and query.q.strip() else None
    with registry.db.read() as session:
        skill = follow_merge(session, find_subject(session, caller, path)[1], number)
        key = VersionKey(skill.namespace_id, skill.id, number or skill.last_served_version or 0)
        return Memory(lessons=lessons_for(session, caller, key, meaning, query.limit))


def lessons_for(
    session: Session,
    caller: Caller,
    key: VersionKey,
    task: Meaning | None,
    limit: int = DEFAULT_LESSONS,
) -> list[LessonView]:
    """The best lessons for a caller who is about to use this version of the skill."""
    values: dict[str, Any] = key._asdict() | {"principal_id": caller.principal_id, "limit": limit}
    if task is not None:
        values |= {
            "model_id": task.model_id,
            "vector": task.vector,
            "unknown_cosine": task.cosine_at(_UNKNOWN_LIKENESS),
            "relevance": _RELEVANCE / max(1 - task.unrelated, 0.01),
        }
    statement = _best_lessons(for_task=task is not None, for_version=bool(key.number))
    return [LessonView(**row) for row in session.execute(statement, values).mappings()]


@cache
def _best_lessons(*, for_task: bool, for_version: bool) -> Executable:
    """Building this statement takes longer than running it, so each variant is built once."""
    namespace_id, number, principal_id = (
        bindparam(name, type_=Integer) for name in ("namespace_id", "number", "principal_id")
    )
    skill_id = bindparam("skill_id", type_=BigInteger)
    is_own = Lesson.skill_id == skill_id
    outdated = case((is_own & (Lesson.newest_version >= number), 0.0), else_=_ABOUT_OLDER_VERSION)
    score: ColumnElement[Any] = PROMINENCE - outdated
    if for_task:
        score += _relevance_to_task()
    source = select(Skill.name).where(
        Skill.namespace_id == namespace_id, Skill.id == Lesson.skill_id
    )
    available = (
        _SHOWN.add_columns(case((~is_own, source.scalar_subquery())).label("merged_skill"))
        .add_columns(Lesson.near_ids, score.label("score"))
        .where(_remembered(namespace_id, skill_id, number if for_version else None))
        .where(_open_to(principal_id))
        .cte()
    )
    ranked = select(available).order_by(available.c.score.desc(), available.c.id)
    best = ranked.limit(bindparam("limit", type_=Integer)).subquery()
    shown = [column for column in best.c if column.key in LessonView.model_fields]
    disputed_by = disputing(best, available).label("disputed_by")
    return select(*shown, disputed_by).order_by(best.c.score.desc(), best.c.id)


def _relevance_to_task() -> ColumnElement[Any]:
    inner_product = -Lesson.embedding.max_inner_product(bindparam("vector", type_=HALFVEC))
    cosine = case((Lesson.model_id == bindparam("model_id"), inner_product))
    known_or_guessed = func.coalesce(cosine, bindparam("unknown_cosine", type_=Float))
    return known_or_guessed * bindparam("relevance", type_=Float)


def _open_to(principal_id: Id) -> ColumnElement[bool]:
    """An agent may run under a reviewer's token, so reviewers get no more lessons than others."""
    reported = exists().where(
        LessonVoice.namespace_id == Lesson.namespace_id,
        LessonVoice.lesson_id == Lesson.id,
        LessonVoice.principal_id == principal_id,
    )
    return or_(Lesson.shared, reported)


def lessons_of(key: VersionKey) -> ColumnElement[bool]:
    """All that is remembered for a version, whether it is shared yet or not."""
    return _remembered(key.namespace_id, key.skill_id, key.number or None)


def _remembered(namespace_id: Id, skill_id: Id, number: Id | None) -> ColumnElement[bool]:
    remembered = and_(
        Lesson.namespace_id == namespace_id,
        Lesson.skill_id == with_merged(namespace_id, skill_id),
        Lesson.active,
        WEIGHT_NOW > _FORGOTTEN,
    )
    if number is None:
        return remembered
    return and_(remembered, or_(Lesson.skill_id != skill_id, known_by(number)))


def known_by(number: int | SQLColumnExpression[Any]) -> ColumnElement[bool]:
    """Whether the lesson was reported for this version or an earlier one.

    A lesson that is only about a later version, such as a candidate, may not apply to this one.
    """
    first_said_on = select(Experience.number).where(
        Experience.namespace_id == Lesson.namespace_id,
        Experience.skill_id == Lesson.skill_id,
        Experience.id == Lesson.source_id,
    )
    oldest_voice = select(func.min(LessonVoice.newest_version)).where(
        LessonVoice.namespace_id == Lesson.namespace_id, LessonVoice.lesson_id == Lesson.id
    )
    return or_(
        Lesson.newest_version <= number,
        first_said_on.scalar_subquery() <= number,
        oldest_voice.scalar_subquery() <= number,
    )


def as_lines(lessons: list[LessonView]) -> list[str]:
    """The lessons for a prompt. Each is one line, so its text cannot pose as another entry."""
    lines = [
        f"- ({lesson.count}x, {lesson.reporters} agent{'s' * (lesson.reporters > 1)}, "
        f"{lesson.merged_skill + ' ' if lesson.merged_skill else ''}"
        f"v{lesson.version}{', reviewed' * lesson.reviewed}"
        f"{', disputed' * bool(lesson.disputed_by)}) {with_dispute(lesson)}"
        for lesson in lessons
    ]
    return [NOTICE, *lines] if lines else []


def with_dispute(lesson: LessonView) -> str:
    """A prompt may have room for only one of two disputing lessons, so each quotes the other."""
    if not lesson.disputed_by:
        return lesson.text
    other = lesson.disputed_by[0]
    agents = f"{other.reporters} agent{'s' * (other.reporters > 1)}"
    return f"{lesson.text} [May disagree with {agents}: {other.text}]"
