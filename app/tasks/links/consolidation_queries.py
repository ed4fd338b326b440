"""The SQL of the job that consolidates votes."""

from app.tasks.links.queries import UNUSED_VALUE

BATCH = 200

NEW_VOTES = f"""
    SELECT experience_id, skill_id, principal_id, task_key FROM link_votes
    WHERE namespace_id = %s AND NOT consolidated ORDER BY experience_id DESC LIMIT {BATCH}
"""
# Rows that a request has locked are skipped, since waiting for them could deadlock.
_HELD = """
    ctid = ANY (ARRAY(
        SELECT ctid FROM link_votes WHERE namespace_id = %s AND {} FOR UPDATE SKIP LOCKED))
"""
_DROP = f"DELETE FROM link_votes WHERE {_HELD} RETURNING task_key"
# Votes are sorted with those to keep first. Older votes on the same skill and task come last, so a
# vote never outlasts the one that voided it. An `unused` vote ranks by what it could cancel: a link
# from this task, then a link from another task, then nothing.
_SURPLUS = f"""
    (skill_id, experience_id) IN (
        SELECT skill_id, experience_id FROM link_votes v
        WHERE (namespace_id, {{}}, principal_id) = (%s, %s, %s)
        ORDER BY
            row_number() OVER (PARTITION BY skill_id, task_key ORDER BY experience_id DESC) > 1,
            CASE WHEN value <> {UNUSED_VALUE} THEN 0
                WHEN EXISTS (
                    SELECT FROM link_votes w
                    JOIN skills s ON (s.namespace_id, s.id) = (w.namespace_id, w.skill_id)
                    WHERE (w.namespace_id, w.task_key) = (v.namespace_id, v.task_key)
                      AND v.skill_id IN (s.id, s.merged_into_id) AND w.value > 0) THEN 1
                WHEN EXISTS (
                    SELECT FROM link_votes
                    WHERE (namespace_id, skill_id) = (v.namespace_id, v.skill_id) AND value > 0)
                THEN 2 ELSE 3 END,
            experience_id DESC
        OFFSET %s)
"""
DROP_LISTED = _DROP.format("skill_id = %s AND experience_id = ANY (%s)")
VECTORS = """
    SELECT experience_id, embedding FROM link_votes JOIN task_vectors USING (namespace_id, task_key)
    WHERE (namespace_id, skill_id, principal_id, use, model_id) = (%s, %s, %s, 'links', %s)
    ORDER BY experience_id DESC LIMIT %s
"""
MARK_DONE = """
    UPDATE link_votes SET consolidated = true
    WHERE (namespace_id, skill_id, experience_id, task_key) = (%s, %s, %s, %s)
"""
_UNUSED = """
    task_vectors v WHERE use = 'links' AND NOT EXISTS (
        SELECT FROM link_votes WHERE (namespace_id, task_key) = (v.namespace_id, v.task_key))
"""
UNUSED_VECTORS = f"SELECT namespace_id, array_agg(task_key) FROM {_UNUSED} GROUP BY 1"
DROP_UNUSED_VECTORS = f"DELETE FROM {_UNUSED} AND namespace_id = %s AND task_key = ANY (%s)"


def drop_surplus(column: str) -> str:
    """Delete a principal's votes past a limit, on one skill or one task as `column` says."""
    return _DROP.format(_SURPLUS.format(column))
