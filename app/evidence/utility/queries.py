"""The SQL for tasks' and descriptions' vectors and scores. It is raw because it runs in bulk."""

UNEMBEDDED_DESCRIPTIONS = """
    SELECT skill_id, number, coalesce(full_description, description) FROM versions v
    WHERE namespace_id = %(namespace)s AND status <> 'purged' AND NOT EXISTS (
        SELECT FROM description_vectors d
        WHERE (d.namespace_id, d.skill_id, d.number, d.model_id)
            = (%(namespace)s, v.skill_id, v.number, %(model)s))
    ORDER BY skill_id, number LIMIT %(limit)s
"""
# The row lock orders this statement and a purge. Either the purge deletes the new vector, or this
# statement sees that the version is purged and writes nothing.
WRITE_DESCRIPTION_VECTOR = """
    INSERT INTO description_vectors AS d (namespace_id, skill_id, number, model_id, embedding)
    SELECT namespace_id, skill_id, number, %s, %s FROM versions
    WHERE (namespace_id, skill_id, number) = (%s, %s, %s) AND status <> 'purged' FOR SHARE
    ON CONFLICT (namespace_id, skill_id, number) DO UPDATE
    SET model_id = excluded.model_id, embedding = excluded.embedding
    WHERE d.model_id < excluded.model_id
"""
STALE_SCORES = """
    SELECT skill_id, number FROM description_vectors d
    WHERE namespace_id = %(namespace)s AND model_id = %(model)s AND NOT EXISTS (
        SELECT FROM utilities u
        WHERE (u.namespace_id, u.skill_id, u.number, u.corpus_digest)
            = (%(namespace)s, d.skill_id, d.number, %(digest)s))
    ORDER BY skill_id, number
"""
# The planner has no statistics on a table that a first refresh has just filled. So rows are looked
# up one by one, through subqueries that it cannot flatten.
DESCRIPTION_VECTORS = """
    SELECT d.* FROM unnest(%b::int8[], %b::int4[]) wanted (id, number), LATERAL (
        SELECT skill_id, number, embedding FROM description_vectors
        WHERE (namespace_id, skill_id, number, model_id) = (%s, wanted.id, wanted.number, %s)
        OFFSET 0) d
"""
ADD_SCORES = """
    INSERT INTO utilities (skill_id, number, specificity, abstractness, utility, reach, verdict,
                           namespace_id, task_count, model_id, corpus_digest)
    SELECT s.*, d.namespace_id, %s, %s, %s
    FROM unnest(%b::int8[], %b::int4[], %b::float8[], %b::float8[], %b::float8[], %b::float8[],
                %b::text[]) s (id, number), LATERAL (
        SELECT namespace_id FROM description_vectors
        WHERE (namespace_id, skill_id, number) = (%s, s.id, s.number) FOR KEY SHARE) d
    ON CONFLICT (namespace_id, skill_id, number) DO
"""
REPLACE_SCORES = """
    UPDATE SET (specificity, abstractness, utility, reach, verdict, task_count, model_id,
                corpus_digest, scored_at)
    = (excluded.specificity, excluded.abstractness, excluded.utility, excluded.reach,
       excluded.verdict, excluded.task_count, excluded.model_id, excluded.corpus_digest, now())
"""


# A task's key is a hash, so the lowest keys are a fair sample that a new task seldom changes.
_SAMPLE = "(SELECT * FROM tasks WHERE namespace_id = %s ORDER BY key LIMIT %s) sample"
SAMPLED_TASKS = f"SELECT key, model_id FROM {_SAMPLE}"
COUNT_SAMPLED = f"SELECT count(*) FROM {_SAMPLE}"
SAMPLED_VECTORS = f"SELECT key, embedding FROM {_SAMPLE} WHERE model_id = %s"
TASK_TEXTS = "SELECT key, text FROM tasks WHERE namespace_id = %s AND key = ANY(%s) ORDER BY key"
WRITE_TASK_VECTOR = """
    UPDATE tasks SET model_id = %s, embedding = %s WHERE namespace_id = %s AND key = %s
"""


# A new version's scores, for the reply to a publish. No row unless the namespace has been scored.
PUBLISHED_SCORES = """
    SELECT c.namespace_id, v.skill_id, c.model_id, c.digest, u.utility, u.verdict,
           coalesce(v.full_description, v.description)
    FROM namespaces n JOIN scored_corpora c ON c.namespace_id = n.id, LATERAL (
        SELECT id FROM skills WHERE namespace_id = n.id AND name = %(name)s OFFSET 0) s, LATERAL (
        SELECT * FROM versions WHERE (namespace_id, skill_id, number) = (n.id, s.id, %(number)s)
        AND status <> 'purged' OFFSET 0) v LEFT JOIN LATERAL (
        SELECT * FROM utilities WHERE (namespace_id, skill_id, number) = (n.id, s.id, %(number)s)
        OFFSET 0) u ON true
    WHERE n.name = %(namespace)s
"""
