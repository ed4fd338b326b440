"""Finding the lessons that may contradict each other.

Two lessons about one matter that do not say the same may agree or may not, and no rule can tell
which. So both are kept, and each names the other.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import EmbeddingModel, Lesson
from app.skill_format.statements import share_most_words
from app.wire import Reply

# From 0, for the cosine of unrelated texts, to 1.
SAME_MATTER_LIKENESS = 0.7
MAX_NAMED = 3


class OtherLesson(Reply):
    id: int
    text: str
    reporters: int


def find_disputes(
    session: Session, namespace_id: int, ids: Sequence[int], among: ColumnElement[bool]
) -> dict[int, list[OtherLesson]]:
    """For each of these lessons, the most reported ones that may contradict it.

    `among` must hold for the lessons themselves, too.
    """
    if not ids:
        return {}
    unrelated = EmbeddingModel.calibration["unrelated"].as_float()
    min_cosine = unrelated + SAME_MATTER_LIKENESS * (1 - unrelated)
    asked = (
        select(Lesson.id, Lesson.model_id, Lesson.embedding, min_cosine.label("min_cosine"))
        .join(EmbeddingModel, EmbeddingModel.id == Lesson.model_id)
        .where(Lesson.namespace_id == namespace_id, Lesson.id.in_(ids))
        .cte()
        .prefix_with("MATERIALIZED")
    )
    # Vectors of two models may differ in length, and only CASE guards an expression in SQL.
    inner_product = -asked.c.embedding.max_inner_product(Lesson.embedding)
    cosine = case((asked.c.model_id == Lesson.model_id, inner_product))
    near = select(asked.c.id).where(cosine >= asked.c.min_cosine)
    rows = session.execute(
        select(Lesson.id, Lesson.text, Lesson.text_hash, Lesson.reporters)
        .add_columns(func.array(near.scalar_subquery()).label("near"))
        .where(among)
        .order_by(Lesson.reporters.desc(), Lesson.id)
    ).all()
    disputes: dict[int, list[OtherLesson]] = {id: [] for id in ids}
    for lesson in (row for row in rows if row.id in disputes):
        # The overlap of words also finds those that have no vector.
        others = [
            other
            for other in rows
            if other.text_hash != lesson.text_hash
            and (lesson.id in other.near or share_most_words(lesson.text, other.text))
        ]
        disputes[lesson.id] = [OtherLesson.model_validate(other) for other in others[:MAX_NAMED]]
    return disputes
