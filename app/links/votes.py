"""Turning reports into votes on links, in the transaction that changes the report or episode."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app import jobs
from app.db.database import driver_connection
from app.db.tables import Episode, Experience, LinkVote
from app.links.runs import ITS_RUN

UNUSED_VALUE = -0.5

# A report that lacks a task or an outcome takes its episode's. A failure alone says nothing about
# the skill.
_CAST = f"""
    INSERT INTO link_votes
        (namespace_id, skill_id, experience_id, principal_id, task_key, episode_id, value)
    SELECT x.namespace_id, x.skill_id, x.id, x.principal_id, task.key, run.id, vote.value
    FROM experiences x
    LEFT JOIN LATERAL ({ITS_RUN} FOR KEY SHARE) run ON true,
    LATERAL (
        SELECT key FROM tasks
        WHERE (namespace_id, key) = (x.namespace_id, coalesce(x.task_key, run.task_key))
        FOR KEY SHARE) task,
    coalesce(nullif(x.outcome, 'unknown') = 'success', run.success) succeeded,
    LATERAL (SELECT CASE
        WHEN x.effect = 'hurt' THEN -1
        WHEN x.effect = 'unused' THEN {UNUSED_VALUE}
        WHEN x.effect = 'helped' AND NOT succeeded THEN 0.5
        WHEN x.effect = 'helped' OR succeeded THEN 1 END AS value) vote
    WHERE x.namespace_id = %(namespace)s AND {{which}} AND x.status IN ('unreviewed', 'approved')
      AND (x.episode IS NULL OR run.id IS NOT NULL) AND vote.value IS NOT NULL
    ON CONFLICT (namespace_id, skill_id, experience_id) DO UPDATE
    SET task_key = excluded.task_key, value = excluded.value, consolidated = false
"""
_OF_REPORT = _CAST.format(which="(x.skill_id, x.id) = (%(skill)s, %(id)s)")
_OF_EPISODE = _CAST.format(which="x.episode = %(episode)s")


def link_report(session: Session, entry: Experience) -> None:
    if entry.task is not None or entry.episode is not None:
        _cast(session, _OF_REPORT, entry.namespace_id, skill=entry.skill_id, id=entry.id)


def unlink_report(session: Session, entry: Experience) -> None:
    session.execute(
        delete(LinkVote).filter_by(
            namespace_id=entry.namespace_id, skill_id=entry.skill_id, experience_id=entry.id
        )
    )


def link_run(session: Session, episodes: Sequence[Episode]) -> None:
    """Its task or its outcome has become known, and earlier reports may have waited for that."""
    for episode in episodes:
        _cast(session, _OF_EPISODE, episode.namespace_id, episode=episode.key)


def _cast(session: Session, statement: str, namespace_id: int, **values: Any) -> None:
    session.flush()
    if driver_connection(session).execute(statement, values | {"namespace": namespace_id}).rowcount:
        jobs.enqueue(session, "consolidate_links", delay=1, namespace_id=namespace_id)
