"""Embedding the lessons that were missed while the embedder was down, or that predate it."""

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
    # As two ranges, which an index can serve.
    stale = or_(Lesson.model_id < model.id, Lesson.model_id > model.id)
    with registry.db.read() as session:
        lessons = session.execute(
            select(Lesson.namespace_id, Lesson.skill_id, Lesson.id, Lesson.text)
            .where(Lesson.active, stale)
            .limit(_BATCH)
        ).all()
    for namespace_id, skill_id, lesson_id, text in lessons:
        meaning = understand(registry, text)
        if meaning is None and not _answers(registry):
            return
        with registry.db.transaction() as session:
            lock_lessons(session, skill_id)
            session.execute(
                update(Lesson)
                .filter_by(namespace_id=namespace_id, id=lesson_id, text=text)
                # With no vector if the model cannot read it, so that it is not tried again.
                .values(
                    model_id=meaning.model_id if meaning else model.id,
                    embedding=meaning.vector if meaning else None,
                )
            )
            compare_lessons(session, namespace_id, skill_id, lesson_id)


def _answers(registry: Registry) -> bool:
    try:
        embed_queries(registry, active_model(registry), ["Are you there?"], 8)
    except Unavailable:
        return False
    return True
