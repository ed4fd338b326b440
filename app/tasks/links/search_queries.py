"""The SQL that follows links in a search. It continues the statement of `fetch_for_alike`."""

# A task's newest votes in favour name the candidates.
VOTES_IN_FAVOUR_PER_TASK = 256
CANDIDATES = 24
# A candidate is weighed by its newest votes on each task, from the nearest tasks on.
VOTES_PER_LINK = 48
VOTES_PER_SKILL = 192

# A merged skill's links lead to the skill that stayed. `nearest` is read only as far as needed.
VOTES_ON_CANDIDATES = f"""
    , counted AS MATERIALIZED (
        SELECT * FROM (
            (SELECT * FROM nearest LIMIT %(counted)s::int)
            UNION (SELECT nearest.* FROM nearest, LATERAL (
                SELECT FROM link_votes
                WHERE (namespace_id, task_key) = (nearest.namespace_id, nearest.task_key)
                  AND value > 0 LIMIT 1) worked LIMIT %(counted)s::int)) near
        WHERE cosine >= %(least_cosine)s::float8 ORDER BY cosine DESC
    ), favoured AS (
        SELECT counted.namespace_id, skill_id, max(cosine * value) AS best, count(*) AS votes
        FROM counted, LATERAL (
            SELECT skill_id, value FROM link_votes
            WHERE (namespace_id, task_key) = (counted.namespace_id, counted.task_key) AND value > 0
            ORDER BY experience_id DESC LIMIT {VOTES_IN_FAVOUR_PER_TASK}) vote
        GROUP BY 1, 2
    ), candidates AS (
        SELECT favoured.namespace_id, kept.id FROM favoured, LATERAL (
            SELECT coalesce(merged_into_id, id) AS id FROM skills
            WHERE (namespace_id, id) = (favoured.namespace_id, favoured.skill_id)
              AND (served_version IS NOT NULL OR merged_into_id IS NOT NULL) OFFSET 0) kept
        GROUP BY 1, 2 ORDER BY max(best) DESC, sum(votes) DESC, 2 LIMIT {CANDIDATES}
    )
    SELECT c.namespace_id, c.id, vote.* FROM candidates c, LATERAL (
        SELECT c.id UNION ALL
        SELECT id FROM skills WHERE (namespace_id, merged_into_id) = (c.namespace_id, c.id)
    ) member, LATERAL (
        SELECT experience_id, principal_id, counted.task_key, value, cosine FROM counted, LATERAL (
            SELECT experience_id, principal_id, value FROM link_votes
            WHERE (namespace_id, task_key, skill_id) = (c.namespace_id, counted.task_key, member.id)
            ORDER BY experience_id DESC LIMIT {VOTES_PER_LINK}) link
        WHERE counted.namespace_id = c.namespace_id LIMIT {VOTES_PER_SKILL}) vote
"""
