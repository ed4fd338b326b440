"""Embedding the lessons that have no vector from the active model, such as after an outage."""

from sqlalchemy import or_, select, update

from app.errors import Unavailable
from app.evidence.experience.disputes import compare_lessons
from app.evidence.experience.lessons import lock_lessons
from app.evidence.experience.wording import understand
from app.infra.db.tables import Lesson
from app.infra.registry import Registry
from app.skills.search_index.models import active_model, embed_queries

_BATCH = 500


def embed_lessons(registry: Registry) -> None:
    model = active_model(registry)
    # An index can serve `<` and `>`, but not `<>`.
    stale = or_(Lesson.model_id < model.id, Lesson.model_id > model.id)
    with registry.db.read() as session:
        lessons = session.execute(
            select(Lesson.namespace_id, Lesson.skill_id, Lesson.id, Lesson.text)
            .where(Lesson.active, stale)
            .limit(_BATCH)
        ).all()
    for namespace_id, skill_id, lesson_id, text in lessons:
        meaning = understand(registry, text)
        if meaning is None and not _embedder_is_up(registry):
            return
        with registry.db.transaction() as session:
            lock_lessons(session, skill_id)
            session.execute(
                update(Lesson)
                .filter_by(namespace_id=namespace_id, id=lesson_id, text=text)
                # A text that the model cannot read gets the model's id too, so it is not retried.
                .values(
                    model_id=meaning.model_id if meaning else model.id,
                    embedding=meaning.vector if meaning else None,
                )
            )
            compare_lessons(session, namespace_id, skill_id, lesson_id)


def _embedder_is_up(registry: Registry) -> bool:
    try:
        embed_queries(registry, active_model(registry), ["Are you there?"], 8)
    except Unavailable:
        return False
    return True
