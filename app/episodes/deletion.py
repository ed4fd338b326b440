"""Deleting episodes, on request or when their namespace's retention period ends."""

from datetime import timedelta

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from app import audit
from app.access import Caller, find_namespace, within_reach, write
from app.db.tables import Episode, Namespace
from app.episodes.ownership import find_episode, lock_run_of
from app.episodes.tasks import release_task
from app.episodes.views import EpisodePath
from app.links.votes import places_of_votes, restore_votes
from app.registry import Registry

_BATCH = 200


@write
def delete_episode(session: Session, caller: Caller, path: EpisodePath) -> None:
    """Its draws stay: a trial would be biased if failures could be taken back."""
    namespace = find_namespace(session, caller, path.namespace, "agent")
    episode = find_episode(session, caller, namespace.id, path.id)
    # Its owner's lock, who may be writing to it while a reviewer deletes it.
    lock_run_of(session, episode.owner_id, episode.key)
    for part in [episode, *_stubs_of(session, caller, episode)]:
        _delete(session, part.namespace_id, Episode.id == part.id)
        audit.record(
            session,
            caller.principal_id,
            "episode.delete",
            namespace_id=part.namespace_id,
            episode=path.id,
        )


def expire_episodes(registry: Registry) -> None:
    with registry.db.read() as session:
        periods = session.execute(
            select(Namespace.id, Namespace.episode_retention_days).where(
                Namespace.episode_retention_days > 0
            )
        ).all()
    for namespace_id, days in periods:
        last_heard = func.coalesce(Episode.finished_at, Episode.created_at)
        old = (
            select(Episode.id, Episode.owner_id, Episode.key)
            .where(Episode.namespace_id == namespace_id, last_heard < func.now() - timedelta(days))
            .limit(_BATCH)
            .subquery()
        )
        # One that is being written to is left for the next time.
        is_idle = func.pg_try_advisory_xact_lock(old.c.owner_id, func.hashtext(old.c.key))
        expired = select(old.c.id).where(is_idle)
        count = _BATCH
        while count == _BATCH:
            with registry.db.transaction() as session:
                if count := _delete(session, namespace_id, Episode.id.in_(expired)):
                    audit.record(
                        session, None, "episode.expire", namespace_id=namespace_id, count=count
                    )


def _stubs_of(session: Session, caller: Caller, episode: Episode) -> list[Episode]:
    """What its run left in the caller's other namespaces, unless that may be another run's."""
    run = select(Episode).filter_by(owner_id=episode.owner_id, key=episode.key)
    recorded = run.where(Episode.task.is_not(None) | Episode.success.is_not(None))
    if session.scalars(recorded).all() != [episode]:
        return []
    reachable = within_reach(session, caller, Episode.namespace_id, None)
    return list(session.scalars(run.where(Episode.id != episode.id, reachable)))


def _delete(session: Session, namespace_id: int, which: ColumnElement[bool]) -> int:
    # Locked first, so that no vote is added after they are read.
    doomed = select(Episode.id).where(Episode.namespace_id == namespace_id, which)
    ids = session.scalars(doomed.with_for_update()).all()
    lost = places_of_votes(session, namespace_id, ids)
    task_keys = session.scalars(
        delete(Episode)
        .where(Episode.namespace_id == namespace_id, Episode.id.in_(ids))
        .returning(Episode.task_key)
        .execution_options(synchronize_session=False)
    ).all()
    for task_key in sorted({key for key in task_keys if key}):
        release_task(session, namespace_id, task_key)
    restore_votes(session, namespace_id, lost)
    return len(task_keys)
