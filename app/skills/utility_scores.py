"""Joining, queueing and deleting versions' utility scores. `app.evidence.utility` computes them."""

from sqlalchemy import and_, delete, func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import DescriptionVector, Task, Utility, Version, VersionKey
from app.infra.job_types import RefreshUtility
from app.infra.jobs import enqueue

SCORES_OF_VERSION = and_(
    Utility.namespace_id == Version.namespace_id,
    Utility.skill_id == Version.skill_id,
    Utility.number == Version.number,
)


_PUBLISHING_LOCK = func.hashtext("skillyard.utility")


def refresh_scores_later(session: Session, namespace_id: int, delay: int = 1) -> None:
    enqueue(session, RefreshUtility(namespace_id=namespace_id), delay=delay)


def score_new_version_later(session: Session, namespace_id: int) -> None:
    """A namespace without tasks has nothing to score against, so no job is queued for it.

    Its first task may arrive during this publish. The refresh that follows calls
    `wait_for_publishes`, and so sees this version.
    """
    session.execute(select(func.pg_advisory_xact_lock_shared(_PUBLISHING_LOCK, namespace_id)))
    # The order keeps the look-up on the primary key, even when statistics are stale.
    any_task = select(Task.key).filter_by(namespace_id=namespace_id).order_by(Task.key).limit(1)
    if session.scalar(any_task) is not None:
        refresh_scores_later(session, namespace_id)


def wait_for_publishes(session: Session, namespace_id: int) -> None:
    session.execute(select(func.pg_advisory_xact_lock(_PUBLISHING_LOCK, namespace_id)))


def forget_scores(session: Session, key: VersionKey) -> None:
    """Call once the version is marked as purged, which keeps it from being embedded again."""
    session.flush()
    session.execute(delete(DescriptionVector).filter_by(**key._asdict()))
