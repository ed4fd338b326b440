"""Deleting episodes, on request or when their namespace's retention period ends.

An episode's task goes with it, also from the reports that name the episode.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, delete, func, select, tuple_
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, write
from app.episodes.ownership import find_episode, lock_episode_id
from app.episodes.tasks import (
    clear_tasks,
    forget_reported_tasks,
    lock_reported_tasks,
    release_tasks,
)
from app.episodes.traces.storage import erase_traces
from app.episodes.trial_outcomes import forget_fingerprints
from app.episodes.views import EpisodePath
from app.infra.db.tables import IS_STUB, Episode, Experience, Namespace
from app.infra.registry import Registry
from app.tasks.links.votes import places_of_votes, restore_votes

_BATCH = 200


@write
def delete_episode(session: Session, caller: Caller, path: EpisodePath) -> None:
    """The episode's draws stay, since a trial would be biased if failures could be deleted."""
    namespace = find_namespace(session, caller, path.namespace, "agent")
    episode = find_episode(session, caller, namespace.id, path.id)
    # The owner may be writing to the episode while a reviewer deletes it, so take the owner's lock.
    lock_episode_id(session, episode.owner_id, episode.key)
    for namespace_id, ids in _with_stubs(session, namespace.id, [episode.id]):
        discard_episodes(session, namespace_id, ids)
        audit.record(
            session,
            caller.principal_id,
            "episode.delete",
            namespace_id=namespace_id,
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
        for expire_batch in (_expire_episodes, _expire_reported_tasks):
            count = _BATCH
            while count == _BATCH:
                with registry.db.transaction() as session:
                    count = expire_batch(session, namespace_id, timedelta(days))


def _expire_episodes(session: Session, namespace_id: int, period: timedelta) -> int:
    last_heard = func.coalesce(Episode.finished_at, Episode.created_at)
    old = (
        select(Episode.id, Episode.owner_id, Episode.key)
        .where(Episode.namespace_id == namespace_id, last_heard < func.now() - period)
        .limit(_BATCH)
        .subquery()
    )
    # An episode whose lock is held is being written to. A later pass expires it.
    is_idle = func.pg_try_advisory_xact_lock(old.c.owner_id, func.hashtext(old.c.key))
    expired = session.scalars(select(old.c.id).where(is_idle)).all()
    for where, ids in _with_stubs(session, namespace_id, expired):
        discard_episodes(session, where, ids)
        audit.record(session, None, "episode.expire", namespace_id=where, count=len(ids))
    return len(expired)


def _expire_reported_tasks(session: Session, namespace_id: int, period: timedelta) -> int:
    """Some reports name no episode whose expiry would remove their task, so it expires here."""
    old = and_(Experience.episode.is_(None), Experience.created_at < func.now() - period)
    if reports := lock_reported_tasks(session, namespace_id, old, _BATCH):
        forget_reported_tasks(session, namespace_id, reports)
        audit.record(session, None, "tasks.expire", namespace_id=namespace_id, count=len(reports))
    return len(reports)


def _with_stubs(
    session: Session, namespace_id: int, ids: Sequence[int]
) -> list[tuple[int, list[int]]]:
    """These episodes, and their owners' stubs with the same ids, grouped by namespace.

    A stub is the row with no task that an episode gets in another namespace whose skills it used.
    Reports there hold a copy of the task's text, so a stub is included even where the caller's
    token does not reach. It is left out while its owner has another episode with that id, since the
    stub may belong to that episode.
    """
    owner_and_key = tuple_(Episode.owner_id, Episode.key)
    is_chosen = and_(Episode.namespace_id == namespace_id, Episode.id.in_(ids))
    is_recorded: ColumnElement[bool] = ~IS_STUB | Episode.success.is_not(None)
    ended = (
        select(Episode.owner_id, Episode.key)
        .where(
            owner_and_key.in_(select(Episode.owner_id, Episode.key).where(is_chosen)), is_recorded
        )
        .group_by(Episode.owner_id, Episode.key)
        .having(func.bool_and(is_chosen))
    )
    parts = select(Episode.namespace_id, Episode.id)
    doomed = defaultdict(list)
    for where, id in session.execute(
        parts.where(is_chosen).union(parts.where(owner_and_key.in_(ended)))
    ):
        doomed[where].append(id)
    return sorted(doomed.items())


def discard_episodes(session: Session, namespace_id: int, ids: Sequence[int]) -> None:
    doomed = and_(Episode.namespace_id == namespace_id, Episode.id.in_(ids))
    # A review locks a report before its episode, so the same order is kept here.
    of_doomed = Experience.episode.in_(select(Episode.key).where(doomed))
    task_keys = clear_tasks(lock_reported_tasks(session, namespace_id, of_doomed))
    # The episodes are locked before their votes are read, so that no vote is added in between.
    session.execute(select(Episode.id).where(doomed).with_for_update())
    erase_traces(session, namespace_id, ids)
    lost = places_of_votes(session, namespace_id, ids)
    task_keys += session.scalars(
        delete(Episode)
        .where(doomed)
        .returning(Episode.task_key)
        .execution_options(synchronize_session=False)
    )
    forget_fingerprints(session, namespace_id, ids)
    release_tasks(session, namespace_id, task_keys)
    restore_votes(session, namespace_id, lost)
