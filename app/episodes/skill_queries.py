"""The statement that runs after each search that names an episode."""

# Records skills for an episode that is already stored and whose own row needs no change. It returns
# how many skills had such an episode; if any had none, the caller takes the slower path.
# It takes the episode's advisory lock before any row, as every other writer does. A row that would
# stay the same is not written, so a repeated search has nothing to commit.
ADD_TO_STORED_EPISODE = """
    WITH locked AS (SELECT pg_advisory_xact_lock(%(owner)s::int4, hashtext(%(key)s::text))),
    met AS (
        SELECT s.*, e.id AS episode_id
        FROM locked,
             unnest(%(namespaces)s::int4[], %(skills)s::int8[], %(numbers)s::int4[])
                 s (namespace_id, skill_id, number),
             episodes e
        WHERE (e.namespace_id, e.key, e.owner_id) = (s.namespace_id, %(key)s, %(owner)s)
          AND (%(expects_outcome)s OR NOT e.expects_outcome)
        FOR KEY SHARE OF e),
    added AS (
        INSERT INTO episode_skills AS old
            (namespace_id, episode_id, skill_id, number, principal_id, offered, used)
        SELECT namespace_id, episode_id, skill_id, number, %(owner)s, NOT %(used)s, %(used)s
        FROM met
        ON CONFLICT (namespace_id, episode_id, skill_id) DO UPDATE
        SET number = excluded.number,
            offered = old.offered OR excluded.offered, used = old.used OR excluded.used
        WHERE old.number IS DISTINCT FROM excluded.number
           OR excluded.offered > old.offered OR excluded.used > old.used)
    SELECT count(*) FROM met
"""
