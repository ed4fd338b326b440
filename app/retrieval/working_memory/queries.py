"""The SQL that finds examples. It continues the statement of `fetch_for_alike`."""

# For each task, the example is the shortest of up to 20 successful episodes.
EXAMPLES_OF_ALIKE_TASKS = """
    SELECT cosine, run.owner_id, run.key, left(run.task, 500), run.step_count, (
        SELECT json_agg(action ORDER BY position) FROM episode_steps
        WHERE (namespace_id, episode_id) = (alike.namespace_id, run.id) AND position < %(actions)s)
    FROM alike, LATERAL (
        SELECT * FROM (
            SELECT id, key, owner_id, task, step_count FROM episodes
            WHERE (namespace_id, task_key) = (alike.namespace_id, alike.task_key)
              AND success AND step_count > 0 AND id <> %(own)s LIMIT 20) some_runs
        ORDER BY step_count, id DESC LIMIT 1) run
    ORDER BY cosine DESC, run.id DESC LIMIT %(examples)s
"""
