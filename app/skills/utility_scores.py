"""Where versions meet their utility scores, which `app.evidence.utility` computes."""

from sqlalchemy import and_, delete
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.db.tables import DescriptionVector, Utility, Version, VersionKey
from app.infra.job_types import RefreshUtility
from app.infra.jobs import enqueue

SCORES_OF_VERSION = and_(
    Utility.namespace_id == Version.namespace_id,
    Utility.skill_id == Version.skill_id,
    Utility.number == Version.number,
)

_PUBLISHING_LOCK = "hashtext('skillyard.utility'), %s"


def refresh_scores_later(session: Session, namespace_id: int, delay: int = 1) -> None:
    enqueue(session, RefreshUtility(namespace_id=namespace_id), delay=delay)


def score_new_version_later(session: Session, namespace_id: int) -> None:
    """A namespace without tasks needs no job. Its first refresh will `wait_for_publishes`."""
    connection = driver_connection(session)
    connection.execute(f"SELECT pg_advisory_xact_lock_shared({_PUBLISHING_LOCK})", [namespace_id])
    any_task = "SELECT 1 FROM tasks WHERE namespace_id = %s ORDER BY key LIMIT 1"
    if connection.execute(any_task, [namespace_id]).fetchone():
        refresh_scores_later(session, namespace_id)


def wait_for_publishes(session: Session, namespace_id: int) -> None:
    lock = f"SELECT pg_advisory_xact_lock({_PUBLISHING_LOCK})"
    driver_connection(session).execute(lock, [namespace_id])


def forget_scores(session: Session, key: VersionKey) -> None:
    """Call once the version is marked as purged, which keeps it from being embedded again."""
    session.flush()
    session.execute(delete(DescriptionVector).filter_by(**key._asdict()))
