"""Finding the lessons that may contradict each other.

No rule can tell whether two differently worded lessons on one matter agree. So both are kept, and
each names the other. Memory is read far more often than it is written, so a lesson is compared
with the others when it is written, and the result is stored in its `near_ids`.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import CTE, ColumnElement, FromClause, any_, case, func, or_, select, update
from sqlalchemy.orm import Session

from app.evidence.experience.lookup import with_merged
from app.evidence.experience.wording import TOO_LONG
from app.infra.db.tables import EmbeddingModel, Lesson, Skill
from app.skill_format.statements import share_most_words
from app.wire import Reply

# On a scale from 0, for the cosine of unrelated texts, to 1, for equal texts.
SAME_MATTER_LIKENESS = 0.7
MAX_NAMED = 3


class OtherLesson(Reply):
    id: int
    text: str
    reporters: int


def compare_lessons(
    session: Session, namespace_id: int, skill_id: int, lesson_id: int | None = None
) -> None:
    """Set `near_ids` for one active lesson of the skill, or by default for all of them.

    Call it when a lesson becomes active or gets a vector. The lessons of merged skills are shown
    together, so they are compared together.
    """
    skill = session.get_one(Skill, (namespace_id, skill_id))
    in_use = (Lesson.namespace_id == namespace_id) & Lesson.active & (Lesson.text != TOO_LONG)
    compared = in_use & (Lesson.skill_id == skill_id)
    if lesson_id is not None:
        compared &= Lesson.id == lesson_id
    family = Lesson.skill_id == with_merged(namespace_id, skill.merged_into_id or skill_id)
    columns = (Lesson.id, Lesson.skill_id, Lesson.text, Lesson.text_hash)
    rows = session.execute(select(*columns, _close_in_meaning(compared)).where(in_use, family))
    lessons: list[Any] = list(rows)
    changes = []
    for id, owner_id, text, text_hash, _ in lessons:
        if owner_id == skill_id and lesson_id in (None, id):
            # The overlap of words also finds the lessons that have no vector.
            near_ids = [
                other_id
                for other_id, _, other_text, other_hash, close_ids in lessons
                if other_hash != text_hash
                and (id in close_ids or share_most_words(text, other_text))
            ]
            changes.append({"namespace_id": namespace_id, "id": id, "near_ids": near_ids})
    if changes:
        session.execute(update(Lesson), changes)


def disputing(lessons: FromClause, candidates: CTE) -> ColumnElement[Any]:
    """For a row of `lessons`, the most reported `candidates` that may contradict it, as JSON."""
    other = candidates.alias()
    fields = [part for name in OtherLesson.model_fields for part in (name, other.c[name])]
    # Only the lesson that was compared later lists the other, so both directions are checked.
    is_near = or_(other.c.id == any_(lessons.c.near_ids), lessons.c.id == any_(other.c.near_ids))
    named = (
        select(func.json_build_object(*fields))
        .where(is_near)
        .order_by(other.c.reporters.desc(), other.c.id)
        .limit(MAX_NAMED)
    )
    return func.array(named.correlate(lessons).scalar_subquery())


def find_disputes(
    session: Session, namespace_id: int, ids: Sequence[int], among: ColumnElement[bool]
) -> dict[int, list[OtherLesson]]:
    """For each of these lessons, the most reported ones `among` others that may contradict it."""
    lessons = select(Lesson.id, Lesson.text, Lesson.reporters, Lesson.near_ids)
    asked = lessons.where(Lesson.namespace_id == namespace_id, Lesson.id.in_(ids)).subquery()
    rows = session.execute(select(asked.c.id, disputing(asked, lessons.where(among).cte())))
    return {id: list(map(OtherLesson.model_validate, others)) for id, others in rows}


def _close_in_meaning(compared: ColumnElement[bool]) -> ColumnElement[Any]:
    """For a lesson, the ids of the `compared` lessons whose vectors are close to its own."""
    unrelated = EmbeddingModel.calibration["unrelated"].as_float()
    min_cosine = unrelated + SAME_MATTER_LIKENESS * (1 - unrelated)
    vectors = (
        select(Lesson.id, Lesson.model_id, Lesson.embedding, min_cosine.label("min_cosine"))
        .join(EmbeddingModel, EmbeddingModel.id == Lesson.model_id)
        .where(compared)
        .cte()
        .prefix_with("MATERIALIZED")
    )
    # Vectors of two models may differ in length, and only CASE guards an expression in SQL.
    inner_product = -vectors.c.embedding.max_inner_product(Lesson.embedding)
    cosine = case((vectors.c.model_id == Lesson.model_id, inner_product))
    return func.array(select(vectors.c.id).where(cosine >= vectors.c.min_cosine).scalar_subquery())
