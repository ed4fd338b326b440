"""The SQL that reads the sample of episodes. Every recall runs it, on the driver's connection."""

SAMPLED_EPISODES = 200
_STEPS = 30
_CHARACTERS = 4000

# The last column is the row version of the first step. It changes when the steps are replaced,
# which tells a cache that its copy of the episode is stale.
NEWEST_EPISODES = f"""
    SELECT id, task_key, least(step_count, {_STEPS}), (
        SELECT xmin::text FROM episode_steps
        WHERE (namespace_id, episode_id, position) = (e.namespace_id, e.id, 0))
    FROM episodes e WHERE namespace_id = %s AND step_count > 0
    ORDER BY id DESC LIMIT {SAMPLED_EPISODES}
"""
_OBSERVATION = "whole_observation(namespace_id, episode_id, observed_steps, observation)"
TEXTS = f"""
    SELECT e.id, left(e.task, {_CHARACTERS}), s.action, s.seen, s.result
    FROM episodes e, LATERAL (
        SELECT position, action, left(result, {_CHARACTERS}) AS result,
            left(coalesce(nullif({_OBSERVATION}, ''), state), {_CHARACTERS}) AS seen
        FROM episode_steps
        WHERE (namespace_id, episode_id) = (e.namespace_id, e.id) AND position < {_STEPS}
        OFFSET 0) s
    WHERE e.namespace_id = %s AND e.id = ANY(%s::int8[]) ORDER BY e.id, s.position
"""

SHARES_VERBATIM = "SELECT share_verbatim FROM namespaces WHERE id = %s"
