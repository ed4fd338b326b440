"""Turning reports into votes on links, in the transaction that changes the report or episode."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ARRAY, BigInteger, Row, any_, delete, literal, select
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.database import driver_connection
from app.infra.db.tables import Episode, Experience, LinkVote, Skill
from app.infra.job_types import ConsolidateLinks
from app.tasks.links import queries

# The principal, the skill and the task of each of some votes.
Places = Sequence[Row[int, int, bytes]]
_PLACE = (LinkVote.principal_id, LinkVote.skill_id, LinkVote.task_key)


def link_report(session: Session, entry: Experience) -> None:
    if entry.task is not None or entry.episode is not None:
        _cast(
            session,
            queries.CAST_FOR_REPORT,
            entry.namespace_id,
            skill=entry.skill_id,
            id=entry.id,
        )


def unlink_reports(session: Session, skill: Skill, ids: Sequence[int]) -> None:
    """Delete these reports' votes.

    Hide the reports or clear their tasks first, or the votes return.
    """
    lost = session.execute(
        delete(LinkVote)
        .filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
        .where(LinkVote.experience_id == any_(literal(ids, ARRAY(BigInteger))))
        .returning(*_PLACE)
    )
    restore_votes(session, skill.namespace_id, lost.all())


def cast_episode_votes(session: Session, episodes: Sequence[Episode]) -> None:
    """Cast the votes of the episodes' reports, which may have waited for a task or an outcome."""
    for episode in episodes:
        _cast(session, queries.CAST_FOR_EPISODE, episode.namespace_id, episode=episode.key)


def places_of_votes(session: Session, namespace_id: int, episode_ids: Sequence[int]) -> Places:
    places = select(*_PLACE).filter_by(namespace_id=namespace_id)
    return session.execute(places.where(LinkVote.episode_id.in_(episode_ids))).all()


def restore_votes(session: Session, namespace_id: int, lost: Places) -> None:
    """After votes were deleted, cast again those that consolidation dropped in their favour."""
    for principal, skill in {(place.principal_id, place.skill_id) for place in lost}:
        _cast(session, queries.RESTORE_ON_SKILL, namespace_id, principal=principal, skill=skill)
    for principal, task in {(place.principal_id, place.task_key) for place in lost}:
        _cast(session, queries.RESTORE_ON_TASK, namespace_id, principal=principal, task=task)


def _cast(session: Session, statement: str, namespace_id: int, **values: Any) -> None:
    session.flush()
    if driver_connection(session).execute(statement, values | {"namespace": namespace_id}).rowcount:
        jobs.enqueue(session, ConsolidateLinks(namespace_id=namespace_id), delay=1)
