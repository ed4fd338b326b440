"""What a busy registry gathers, written by SQL into a data folder that holds only a library."""

from typing import Any

import psycopg

from benchmarks.support.harness import Server

SIZES = {"pending": 5000, "episodes": 100_000, "tokens": 2000, "events": 200_000}
LONG_STEPS = 5000

_ADD_PENDING = """
    CREATE TEMP TABLE copies AS
    SELECT v.* FROM versions v
    JOIN skills s ON (s.namespace_id, s.id) = (v.namespace_id, v.skill_id)
    WHERE s.namespace_id = 1 AND v.number = 1 AND s.newest_version = 1 AND s.served_version = 1
    ORDER BY md5(s.name) LIMIT {count};
    UPDATE copies SET number = 2, status = 'pending', decided_at = NULL,
        created_at = now() - random() * interval '30 days';
    INSERT INTO versions SELECT * FROM copies;
    INSERT INTO blobs (namespace_id, skill_id, sha256, content)
    SELECT namespace_id, skill_id, encode(sha256(content || 'One more line.'), 'hex'),
        content || 'One more line.'
    FROM copies JOIN blobs USING (namespace_id, skill_id) ON CONFLICT DO NOTHING;
    INSERT INTO version_files (namespace_id, skill_id, number, path, sha256, size, executable)
    SELECT namespace_id, skill_id, 2, path, encode(sha256(content || 'One more line.'), 'hex'),
        size + 14, executable
    FROM copies JOIN version_files USING (namespace_id, skill_id)
    JOIN blobs USING (namespace_id, skill_id, sha256);
    UPDATE skills SET newest_version = 2
    WHERE namespace_id = 1 AND id IN (SELECT skill_id FROM copies)
"""
# One skill in a hundred is retired and one merged, and a few new versions are refused. These rows
# only feed the lists, so the search index is left as it is.
_WITHDRAW = """
    UPDATE skills SET retired_at = now(), served_version = NULL, merged_into_id =
        CASE mod(id, 100) WHEN 1 THEN id + 2 END
    WHERE namespace_id = 1 AND newest_version = 1 AND mod(id, 100) IN (0, 1)
        AND id + 2 IN (SELECT id FROM skills WHERE namespace_id = 1);
    UPDATE versions SET status = 'quarantined', status_before_quarantine = 'pending'
    WHERE status = 'pending' AND mod(skill_id, 100) = 2;
    UPDATE versions SET status = 'rejected', decided_at = now()
    WHERE status = 'pending' AND mod(skill_id, 100) IN (3, 4);
    INSERT INTO reviews (namespace_id, skill_id, number, decision, reviewer_id, comment)
    SELECT namespace_id, skill_id, number, 'reject', author_id, 'Too vague.'
    FROM versions WHERE status = 'rejected'
"""
_ADD_TOKENS = """
    WITH added AS (
        INSERT INTO principals (name) SELECT 'agent-' || n FROM generate_series(1, %(tokens)s) n
        RETURNING id, name
    )
    INSERT INTO tokens (id, principal_id, secret_hash, role, namespace_ids, revoked_at)
    SELECT gen_random_uuid(), id, sha256(gen_random_uuid()::text::bytea), 'agent', '{1}',
        CASE mod(id, 10) WHEN 0 THEN now() END
    FROM added
"""
_ADD_PEOPLE = """
    INSERT INTO people (principal_id, issuer, subject)
    SELECT id, 'https://login.example.com', name FROM principals
    WHERE starts_with(name, 'agent-') AND mod(id, 4) = 0
"""
# Forty of the principals do all the work, over a year. One episode in four has a task.
_BUSY = "(SELECT ARRAY(SELECT id FROM principals ORDER BY id DESC LIMIT 40) ids) busy"
_ADD_EPISODES = f"""
    INSERT INTO episodes (namespace_id, key, owner_id, task, agent, model, project, success,
        tool_calls, created_at, started_at)
    SELECT 1, md5(n::text)::uuid, ids[1 + mod(n, 40)],
        CASE mod(n, 4) WHEN 0 THEN tasks[1 + mod(n / 4, cardinality(tasks))] END,
        CASE mod(n, 3) WHEN 0 THEN 'codex' ELSE 'claude-code' END, 'a-model',
        'example.com/team/project-' || mod(n, 20), CASE mod(n, 4) WHEN 0 THEN mod(n, 3) > 0 END,
        20, moment, moment
    FROM generate_series(1, %(episodes)s) n, {_BUSY}, CAST(%(tasks)s AS text[]) tasks,
        LATERAL (SELECT now() - interval '365 days' * (1 - n::float / %(episodes)s) moment) times
"""
_ADD_OFFERS = """
    INSERT INTO episode_skills (namespace_id, episode_id, skill_id, number, principal_id, at,
        offered, used)
    SELECT 1, id, ids[1 + mod(id, cardinality(ids))], 1, owner_id, created_at, true, mod(id, 2) = 0
    FROM episodes,
        (SELECT ARRAY(SELECT id FROM skills WHERE namespace_id = 1 LIMIT 500) ids) popular
    WHERE namespace_id = 1 ON CONFLICT DO NOTHING
"""
# Each episode with a task was drawn for the hold-out, and one in fifty of those went silent.
_ADD_DRAWS = """
    INSERT INTO draws (namespace_id, episode_id, skill_id, trial_id, shown, withhold, principal_id,
        drawn_at, deadline, success, reported)
    SELECT 1, id, 0, 0, mod(id, 7) > 0, 0.15, owner_id, created_at, created_at,
        success AND mod(hashtext(key), 50) <> 0, mod(hashtext(key), 50) <> 0
    FROM episodes WHERE namespace_id = 1 AND success IS NOT NULL ON CONFLICT DO NOTHING
"""
_ADD_EVENTS = f"""
    INSERT INTO audit_events (at, actor_id, action, namespace_id, skill, version, detail)
    SELECT now() - interval '365 days' * (1 - n::float / %(events)s), ids[1 + mod(n, 40)],
        CASE mod(n, 2) WHEN 0 THEN 'version.publish' ELSE 'version.approve' END, 1,
        names[1 + mod(n, cardinality(names))], 1, '{{}}'
    FROM generate_series(1, %(events)s) n, {_BUSY},
        (SELECT array_agg(name) names FROM skills WHERE namespace_id = 1) every_skill
"""
_ADD_LONG_STEPS = """
    WITH long AS (
        UPDATE episodes SET step_count = %(steps)s WHERE key = 'long' RETURNING namespace_id, id
    )
    INSERT INTO episode_steps (namespace_id, episode_id, position, action, result)
    SELECT namespace_id, id, n - 1, '"ls"', repeat(md5(n::text) || ' ', 1000)
    FROM long, generate_series(1, %(steps)s) n
"""


def is_loaded(connection: psycopg.Connection[Any]) -> bool:
    return bool(connection.execute("SELECT FROM episodes WHERE key = 'long'").rowcount)


def load(
    connection: psycopg.Connection[Any], server: Server, tasks: list[str], scale: float
) -> None:
    sizes = {name: round(size * scale) for name, size in SIZES.items()}
    ((pending,),) = connection.execute("SELECT count(*) FROM versions WHERE status = 'pending'")
    # The refusals take about 3 in 100 out of the queue again.
    missing = max(round(sizes["pending"] * 1.04) - pending, 0)
    connection.execute(_ADD_PENDING.format(count=missing).encode())
    connection.execute(_WITHDRAW)
    values = sizes | {"tasks": [task[:500] for task in tasks[:5000]], "steps": LONG_STEPS}
    for statement in (
        _ADD_TOKENS,
        _ADD_PEOPLE,
        _ADD_EPISODES,
        _ADD_OFFERS,
        _ADD_DRAWS,
        _ADD_EVENTS,
    ):
        connection.execute(statement.encode(), values)
    api = server.connect()
    steps = [{"thought": task[:300], "action": "ls", "result": task} for task in tasks[:50]]
    # Both use one task, since ten different ones would start a scoring of the library.
    api.request("PUT", "/v1/episodes/default/run-0", {"task": "List the files.", "steps": steps})
    api.request("PUT", "/v1/episodes/default/long", {"task": "List the files."})
    connection.execute(_ADD_LONG_STEPS, values)
    connection.execute("VACUUM ANALYZE")
