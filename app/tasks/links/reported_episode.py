"""The episode that a report names, as SQL."""

# For a report `x`. Naming an episode makes its row, so one that is missing or younger was deleted.
# A stub takes the outcome that its owner first reported under that id, as its draws do.
ITS_RUN = """
    SELECT id, task_key, coalesce(success, (
        SELECT success FROM episodes
        WHERE e.task IS NULL AND (owner_id, key) = (e.owner_id, e.key) AND success IS NOT NULL
        ORDER BY finished_at LIMIT 1)) AS success
    FROM episodes e
    WHERE (namespace_id, key) = (x.namespace_id, x.episode) AND created_at <= x.created_at
"""
