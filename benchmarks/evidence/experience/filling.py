"""A million made-up experiences. The bulk goes in by SQL; a thousand notes go through HTTP."""

from collections.abc import Sequence
from contextlib import closing

import psycopg

from app.evidence.trials.ranking_boost import update_standing
from app.infra.db.database import Database
from app.infra.db.tables import VersionKey
from benchmarks.support.harness import Server

PRINCIPALS = 50
ON_BUSIEST = 100_000
OTHER_SKILLS = 9000
ON_EACH_OTHER = 100
BY_HTTP = 1000

_STATEMENTS = (
    "SELECT setseed(0.5)",
    # Each skill has its own rate of helping, so that the reports do change its search score.
    """
    CREATE TEMP TABLE chosen AS
    SELECT namespace_id, id, served_version, 0.2 + 0.7 * random() AS worth,
           name = %(busiest)s AS busy
    FROM skills WHERE namespace_id = 1 AND served_version IS NOT NULL
    ORDER BY name = %(busiest)s DESC, md5(name) LIMIT %(others)s + 1
    """,
    """
    INSERT INTO experiences
        (namespace_id, skill_id, number, principal_id, outcome, effect, note, findings, status)
    SELECT namespace_id, id, served_version, (%(principals)s::int[])[1 + n %% %(count)s],
           CASE WHEN good THEN 'success' ELSE 'failure' END,
           CASE WHEN good THEN 'helped' ELSE 'hurt' END,
           CASE WHEN busy OR n <= 5 THEN 'A note that nobody repeats: ' || md5(id || '/' || n) END,
           '[]', 'unreviewed'
    FROM (SELECT *, random() < worth AS good
          FROM chosen, generate_series(1, CASE WHEN busy THEN %(most)s ELSE %(each)s END) n) reports
    """,
    """
    INSERT INTO report_tallies
    SELECT namespace_id, skill_id, number, principal_id, '', count(*),
           count(*) FILTER (WHERE outcome = 'success'), count(*) FILTER (WHERE outcome = 'failure'),
           count(*) FILTER (WHERE effect = 'helped'), count(*) FILTER (WHERE effect = 'hurt'), 0
    FROM experiences GROUP BY 1, 2, 3, 4
    """,
    # This is the worst case, in which every note is a separate lesson. The lessons reuse their
    # skill's vector.
    """
    INSERT INTO lessons
        (namespace_id, skill_id, source_id, author_id, text, text_hash, reviewed, model_id,
         embedding, active, reports, reporters, successes, failures, newest_version, weight)
    SELECT e.namespace_id, e.skill_id, e.id, principal_id, note, decode(md5(note), 'hex'), false,
           model_id, embedding, NOT busy, 1, 1, 0, 0, e.number, 1
    FROM experiences e JOIN search_vectors USING (namespace_id, skill_id, number)
    JOIN chosen ON chosen.id = skill_id WHERE note IS NOT NULL
    """,
    """
    INSERT INTO lesson_voices
    SELECT namespace_id, id, author_id, 1, 0, 0, newest_version, last_reported_at FROM lessons
    """,
)


def fill(server: Server, busiest: str, notes: Sequence[str]) -> None:
    agents = [server.connect(server.token("agent", name=f"fleet-{n}")) for n in range(PRINCIPALS)]
    with psycopg.connect(server.database_url, cursor_factory=psycopg.ClientCursor) as connection:
        principals = connection.execute("SELECT id FROM principals WHERE name LIKE 'fleet-%'")
        values = {
            "busiest": busiest,
            "others": OTHER_SKILLS,
            "principals": [id for (id,) in principals],
            "count": PRINCIPALS,
            "most": ON_BUSIEST - BY_HTTP,
            "each": ON_EACH_OTHER,
        }
        for statement in _STATEMENTS:
            connection.execute(statement, values)
        versions = connection.execute("SELECT namespace_id, id, served_version FROM chosen")
        keys = [VersionKey(*row) for row in versions]

    with closing(Database(server.database_url)) as db, db.transaction() as session:
        for key in keys:
            update_standing(session, key)
    for n in range(BY_HTTP):
        report = {"outcome": "success", "effect": "helped", "note": notes[n % len(notes)]}
        agents[n % PRINCIPALS].post(f"/v1/skills/default/{busiest}/experiences", report)
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE experiences, lessons, lesson_voices, report_tallies")
        connection.execute("CHECKPOINT")
