"""The SQL that turns reports into votes. Every report runs one of these statements."""

from app.tasks.links.reported_episode import ITS_RUN

UNUSED_VALUE = -0.5
MOST_RESTORED = 100

# Of a report `x`, whose task `succeeded` or not. A failure alone says nothing about the skill.
_VALUE = f"""
    CASE WHEN x.effect = 'hurt' THEN -1
         WHEN x.effect = 'unused' THEN {UNUSED_VALUE}
         WHEN x.effect = 'helped' AND NOT succeeded THEN 0.5
         WHEN x.effect = 'helped' OR succeeded THEN 1 END
"""


def _cast(which: str, *, lock: str = "FOR KEY SHARE", limit: int | str = "ALL") -> str:
    """Write the votes of some reports. One that lacks a task or an outcome takes its episode's."""
    return f"""
        INSERT INTO link_votes
            (namespace_id, skill_id, experience_id, principal_id, task_key, episode_id, value)
        SELECT x.namespace_id, x.skill_id, x.id, x.principal_id, task.key, run.id, vote.value
        FROM (SELECT * FROM experiences r WHERE namespace_id = %(namespace)s AND {which}) x
        LEFT JOIN LATERAL ({ITS_RUN} {lock}) run ON true,
        LATERAL (
            SELECT key FROM tasks
            WHERE (namespace_id, key) = (x.namespace_id, coalesce(x.task_key, run.task_key))
            {lock}) task,
        coalesce(nullif(x.outcome, 'unknown') = 'success', run.success) succeeded,
        LATERAL (SELECT {_VALUE} AS value) vote
        WHERE x.status IN ('unreviewed', 'approved')
          AND (x.episode IS NULL OR run.id IS NOT NULL) AND vote.value IS NOT NULL
        LIMIT {limit}
        ON CONFLICT (namespace_id, skill_id, experience_id) DO UPDATE
        SET task_key = excluded.task_key, value = excluded.value, consolidated = false
    """


def _restore(which: str) -> str:
    """The same, for those of a principal's reports that have no vote.

    The newest come first, so that no vote returns without the one that took it back. The lateral
    joins keep that order, whereas sorting again would read and lock every report. What another
    request is deleting, hiding or restoring is left, since waiting could deadlock with it.
    """
    without_a_vote = f"""
        {which} AND principal_id = %(principal)s AND NOT EXISTS (
            SELECT FROM link_votes
            WHERE (namespace_id, skill_id, experience_id) = (r.namespace_id, r.skill_id, r.id))
        ORDER BY id DESC FOR NO KEY UPDATE OF r SKIP LOCKED
    """
    return _cast(without_a_vote, lock="FOR KEY SHARE SKIP LOCKED", limit=MOST_RESTORED)


CAST_FOR_REPORT = _cast("(skill_id, id) = (%(skill)s, %(id)s)")
CAST_FOR_EPISODE = _cast("episode = %(episode)s")
RESTORE_ON_SKILL = _restore("skill_id = %(skill)s")
RESTORE_ON_TASK = _restore("""
    (skill_id, id) IN (
        SELECT skill_id, id FROM experiences
        WHERE (namespace_id, task_key) = (%(namespace)s, %(task)s)
        UNION ALL SELECT x.skill_id, x.id FROM episodes e
        JOIN experiences x ON (x.namespace_id, x.episode) = (e.namespace_id, e.key)
        WHERE (e.namespace_id, e.task_key) = (%(namespace)s, %(task)s) AND x.task_key IS NULL)
""")
