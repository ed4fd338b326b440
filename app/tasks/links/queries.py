"""The SQL that reads a report together with its episode, to cast votes and to count outcomes.

Every report runs one of these statements.
"""

UNUSED_VALUE = -0.5
MOST_RESTORED = 100

# The episode of a report `x`. A report creates the episode that it names, so if the row is missing
# or newer than the report, that episode was deleted. A stub has no outcome, so it takes the first
# one that its owner reported under the same id in another namespace.
_EPISODE_OF_REPORT = """
    SELECT id, task_key, coalesce(success, (
        SELECT success FROM episodes
        WHERE e.task IS NULL AND (owner_id, key) = (e.owner_id, e.key) AND success IS NOT NULL
        ORDER BY finished_at LIMIT 1)) AS success
    FROM episodes e
    WHERE (namespace_id, key) = (x.namespace_id, x.episode) AND created_at <= x.created_at
"""

# The vote of a report `x`. A failed task alone says nothing about the skill, so it casts no vote.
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
        LEFT JOIN LATERAL ({_EPISODE_OF_REPORT} {lock}) run ON true,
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
    """Like `_cast`, for those of a principal's reports that have no vote.

    The newest come first, so a vote never returns without the later vote that voided it. The
    lateral joins keep that order, whereas sorting again would read and lock every report. Rows that
    another request has locked are skipped, since waiting for them could deadlock.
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

# Only this many of a skill's newest reports may take their outcome from their episode.
_RECENT_REPORTS = 2000

# Agents often report on a skill before they know how the task will end. Such a report takes its
# episode's outcome.
OUTCOMES_OF_EPISODES = f"""
    SELECT x.principal_id,
           count(*) FILTER (WHERE run.success), count(*) FILTER (WHERE NOT run.success)
    FROM (SELECT * FROM experiences WHERE (namespace_id, skill_id) = (:namespace_id, :skill_id)
          ORDER BY id DESC LIMIT {_RECENT_REPORTS}) x, LATERAL ({_EPISODE_OF_REPORT}) run
    WHERE x.number = :number AND x.outcome = 'unknown' AND x.status <> 'hidden'
    GROUP BY x.principal_id
"""
