"""Sampling episodes. The first request for a namespace's context waits for these statements."""

SAMPLED_EPISODES = 60

_RECENT = """
    SELECT id FROM (
        SELECT id, step_count FROM episodes
        WHERE namespace_id = %(namespace)s AND success IS NOT NULL
        ORDER BY id DESC LIMIT 2000) newest
    WHERE step_count > 0
"""
COUNT_SAMPLED = f"SELECT count(*) FROM ({_RECENT} LIMIT {SAMPLED_EPISODES}) counted"
SAMPLE_STEPS = f"""
    SELECT e.id, left(e.task, 4000), left(coalesce(s.state, s.seen, ''), 6000), s.action,
           left(coalesce(s.result, ''), 1000)
    FROM ({_RECENT} ORDER BY hashint8(id) LIMIT {SAMPLED_EPISODES}) sample
    JOIN episodes e ON (e.namespace_id, e.id) = (%(namespace)s, sample.id), LATERAL (
        SELECT *, whole_observation(namespace_id, episode_id, observed_steps, observation) AS seen
        FROM episode_steps WHERE (namespace_id, episode_id) = (e.namespace_id, e.id)
        ORDER BY position LIMIT 30) s
    WHERE octet_length(s.action::text) <= 20000
    ORDER BY e.id, s.position
"""
