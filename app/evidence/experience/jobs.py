"""The job that rebuilds a skill's lessons. An upgrade queues it, and so does a merge."""

from sqlalchemy import select

from app.evidence.experience.erasure import clear_notes
from app.evidence.experience.lessons import lock_lessons, rebuild_lessons
from app.infra.db.tables import Version
from app.infra.registry import Registry


def rebuild_from_log(registry: Registry, *, namespace_id: int, skill_id: int) -> None:
    purged = select(Version).filter_by(
        namespace_id=namespace_id, skill_id=skill_id, status="purged"
    )
    with registry.db.transaction() as session:
        lock_lessons(session, skill_id)
        # Release 0.1.0 kept the notes on a version that it purged.
        for version in session.scalars(purged).all():
            clear_notes(session, version)
        rebuild_lessons(session, namespace_id, skill_id)
