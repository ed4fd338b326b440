"""Turning reports into votes on links, in the transaction that changes the report or episode."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ARRAY, BigInteger, Row, any_, delete, literal, select
from sqlalchemy.orm import Session

from app import jobs
from app.db.database import driver_connection
from app.db.tables import Episode, Experience, LinkVote, Skill
from app.links.runs import ITS_RUN

UNUSED_VALUE = -0.5
MOST_RESTORED = 100

# Of votes: the principal, the skill and the task.
Places = Sequence[Row[int, int, bytes]]
_PLACE = (LinkVote.principal_id, LinkVote.skill_id, LinkVote.task_key)

# A report that lacks a task or an outcome takes its episode's. A failure alone says nothing about
# the skill.
_CAST = f"""
    INSERT INTO link_votes
        (namespace_id, skill_id, experience_id, principal_id, task_key, episode_id, value)
    SELECT x.namespace_id, x.skill_id, x.id, x.principal_id, task.key, run.id, vote.value
    FROM ({{reports}}) x
    LEFT JOIN LATERAL ({ITS_RUN} FOR KEY SHARE {{skip}}) run ON true,
    LATERAL (
        SELECT key FROM tasks
        WHERE (namespace_id, key) = (x.namespace_id, coalesce(x.task_key, run.task_key))
        FOR KEY SHARE {{skip}}) task,
    coalesce(nullif(x.outcome, 'unknown') = 'success', run.success) succeeded,
    LATERAL (SELECT CASE
        WHEN x.effect = 'hurt' THEN -1
        WHEN x.effect = 'unused' THEN {UNUSED_VALUE}
        WHEN x.effect = 'helped' AND NOT succeeded THEN 0.5
        WHEN x.effect = 'helped' OR succeeded THEN 1 END AS value) vote
    WHERE x.status IN ('unreviewed', 'approved')
      AND (x.episode IS NULL OR run.id IS NOT NULL) AND vote.value IS NOT NULL
    {{limit}}
    ON CONFLICT (namespace_id, skill_id, experience_id) DO UPDATE
    SET task_key = excluded.task_key, value = excluded.value, consolidated = false
"""
_REPORTS = "SELECT * FROM experiences r WHERE namespace_id = %(namespace)s AND {}"
_VOTE = _CAST.format(reports=_REPORTS, skip="", limit="")
_OF_REPORT = _VOTE.format("(skill_id, id) = (%(skill)s, %(id)s)")
_OF_EPISODE = _VOTE.format("episode = %(episode)s")

# The newest first, so that no vote returns without the one that took it back. What another request
# is deleting, hiding or restoring is left: waiting could deadlock with it.
_WITHOUT_A_VOTE = f"""
    {_REPORTS} AND principal_id = %(principal)s AND NOT EXISTS (
        SELECT FROM link_votes
        WHERE (namespace_id, skill_id, experience_id) = (r.namespace_id, r.skill_id, r.id))
    ORDER BY id DESC FOR NO KEY UPDATE OF r SKIP LOCKED
"""
# The lateral joins keep that order. Sorting again would read and lock every report.
_RESTORE = _CAST.format(reports=_WITHOUT_A_VOTE, skip="SKIP LOCKED", limit=f"LIMIT {MOST_RESTORED}")
_ON_SKILL = _RESTORE.format("skill_id = %(skill)s")
_ON_TASK = _RESTORE.format("""
    (skill_id, id) IN (
        SELECT skill_id, id FROM experiences
        WHERE (namespace_id, task_key) = (%(namespace)s, %(task)s)
        UNION ALL SELECT x.skill_id, x.id FROM episodes e
        JOIN experiences x ON (x.namespace_id, x.episode) = (e.namespace_id, e.key)
        WHERE (e.namespace_id, e.task_key) = (%(namespace)s, %(task)s) AND x.task_key IS NULL)
""")


def link_report(session: Session, entry: Experience) -> None:
    if entry.task is not None or entry.episode is not None:
        _cast(session, _OF_REPORT, entry.namespace_id, skill=entry.skill_id, id=entry.id)


def unlink_reports(session: Session, skill: Skill, ids: Sequence[int]) -> None:
    """Call once they are hidden."""
    lost = session.execute(
        delete(LinkVote)
        .filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
        .where(LinkVote.experience_id == any_(literal(ids, ARRAY(BigInteger))))
        .returning(*_PLACE)
    )
    restore_votes(session, skill.namespace_id, lost.all())


def link_run(session: Session, episodes: Sequence[Episode]) -> None:
    """Its task or its outcome has become known, and earlier reports may have waited for that."""
    for episode in episodes:
        _cast(session, _OF_EPISODE, episode.namespace_id, episode=episode.key)


def places_of_votes(session: Session, namespace_id: int, episode_ids: Sequence[int]) -> Places:
    places = select(*_PLACE).filter_by(namespace_id=namespace_id)
    return session.execute(places.where(LinkVote.episode_id.in_(episode_ids))).all()


def restore_votes(session: Session, namespace_id: int, lost: Places) -> None:
    """Votes have gone, and consolidation may have dropped others in their favour."""
    for principal, skill in {(place.principal_id, place.skill_id) for place in lost}:
        _cast(session, _ON_SKILL, namespace_id, principal=principal, skill=skill)
    for principal, task in {(place.principal_id, place.task_key) for place in lost}:
        _cast(session, _ON_TASK, namespace_id, principal=principal, task=task)


def _cast(session: Session, statement: str, namespace_id: int, **values: Any) -> None:
    session.flush()
    if driver_connection(session).execute(statement, values | {"namespace": namespace_id}).rowcount:
        jobs.enqueue(session, "consolidate_links", delay=1, namespace_id=namespace_id)
