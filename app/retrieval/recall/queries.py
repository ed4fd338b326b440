"""Recall's SQL. It runs before each step of an agent, so it is written for the driver."""

# The newest entries under each key are read, and those that share the most keys come back.
ENTRIES_PER_KEY = 40
NEIGHBOURS = 192

# `OFFSET 0` keeps each subquery a look-up by key, whatever the planner believes about sizes.
_NEIGHBOURS = f"""
    WITH found AS (
        SELECT scope.id AS namespace_id, k.entry_id, count(*) AS shared
        FROM unnest(%(namespaces)s::int4[]) scope (id), unnest(%(keys)s::int4[]) q (key), LATERAL (
            SELECT entry_id FROM recall_keys WHERE (namespace_id, key) = (scope.id, q.key) {{only}}
            ORDER BY entry_id DESC LIMIT {ENTRIES_PER_KEY}) k
        GROUP BY 1, 2 ORDER BY shared DESC, entry_id DESC LIMIT {NEIGHBOURS})
    SELECT found.namespace_id, e.episode_id, e.position, e.identity, run.success, e.sketch
    FROM found, LATERAL (
        SELECT episode_id, position, identity, sketch FROM recall_entries
        WHERE (namespace_id, id) = (found.namespace_id, found.entry_id) OFFSET 0) e, LATERAL (
        SELECT success FROM episodes
        WHERE (namespace_id, id) = (found.namespace_id, e.episode_id) OFFSET 0) run
"""
# The asking episode's own steps are the newest and would take every place, so they are excluded
# before the limits apply.
_NOT_OWN = """
    AND (namespace_id, entry_id) NOT IN (
        SELECT own.namespace_id, own.id FROM unnest(%(namespaces)s::int4[]) home (id), LATERAL (
            SELECT id FROM episodes
            WHERE (namespace_id, key, owner_id) = (home.id, %(episode)s::text, %(principal)s::int4)
            OFFSET 0) own_run, LATERAL (
            SELECT namespace_id, id FROM recall_entries
            WHERE (namespace_id, episode_id) = (home.id, own_run.id) OFFSET 0) own)
"""
ALL_NEIGHBOURS = _NEIGHBOURS.format(only="")
NEIGHBOURS_OF_OTHER_EPISODES = _NEIGHBOURS.format(only=_NOT_OWN)

READ_CHARACTERS = 8000
_OBSERVATION = "whole_observation(namespace_id, episode_id, observed_steps, observation)"
ACTIONS = """
    SELECT wanted.place, s.action
    FROM unnest(%s::int4[], %s::int8[], %s::int4[]) WITH ORDINALITY
        wanted (space, run, step, place), LATERAL (
        SELECT action FROM episode_steps
        WHERE (namespace_id, episode_id, position) = (wanted.space, wanted.run, wanted.step)
        OFFSET 0) s
"""
STEPS = f"""
    SELECT wanted.place, s.action, coalesce(s.result, (
        SELECT left(coalesce(nullif({_OBSERVATION}, ''), nullif(state, '')), {READ_CHARACTERS})
        FROM episode_steps
        WHERE (namespace_id, episode_id, position) = (wanted.space, wanted.run, wanted.step + 1)))
    FROM unnest(%s::int4[], %s::int8[], %s::int4[]) WITH ORDINALITY
        wanted (space, run, step, place), LATERAL (
        SELECT action, left(nullif(result, ''), {READ_CHARACTERS}) AS result FROM episode_steps
        WHERE (namespace_id, episode_id, position) = (wanted.space, wanted.run, wanted.step)
        OFFSET 0) s
"""
# A page can be large, so only the text around the element's id is fetched.
AROUND_ELEMENT = f"""
    SELECT substr(seen, greatest(at - 200, 1), 500)
    FROM episode_steps, LATERAL (
        SELECT coalesce(nullif(concat(state, E'\\n', {_OBSERVATION}), E'\\n'), (
            SELECT result FROM episode_steps
            WHERE (namespace_id, episode_id, position) = (%(space)s, %(run)s, %(step)s - 1)))
        OFFSET 0) page (seen),
        greatest(strpos(seen, '[' || %(id)s || ']'), strpos(seen, '[ref=' || %(id)s || ']')) at
    WHERE (namespace_id, episode_id, position) = (%(space)s, %(run)s, %(step)s) AND at > 0
"""
