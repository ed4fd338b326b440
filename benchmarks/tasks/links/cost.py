"""What do links add to a search's time? A simulation: a million made-up reports, put in by SQL."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.retrieval.search.loading import FOCUSED
from benchmarks.retrieval.search.quality import find_names
from benchmarks.support import data
from benchmarks.support.harness import Server, latencies_ms, print_table

PRINCIPALS = 50
REPORTS = 1_000_000
_QUERIES = 80
_ROUNDS = 3

# The made-up tasks borrow the skills' vectors, so that every query has tasks near it.
_STATEMENTS = (
    "SET session_replication_role = replica",
    "SET maintenance_work_mem = '256MB'",
    """
    CREATE TEMP TABLE made AS
    SELECT skill_id, number, model_id, embedding, decode(md5(skill_id::text), 'hex') AS key,
           row_number() OVER () - 1 AS place, count(*) OVER () AS total
    FROM search_vectors WHERE namespace_id = 1 AND shelf IS NOT NULL
    """,
    "INSERT INTO tasks (namespace_id, key, text, posted) SELECT 1, key, 'Made up', false FROM made",
    """
    INSERT INTO task_vectors (namespace_id, task_key, use, model_id, embedding)
    SELECT 1, key, 'links', model_id, embedding FROM made
    """,
    """
    WITH reports AS (
        INSERT INTO experiences
            (namespace_id, skill_id, number, principal_id, outcome, task_key, findings, status)
        SELECT 1, skill_id, number, (%(principals)s::int[])[1 + n %% %(count)s], 'success', key,
               '[]', 'unreviewed'
        FROM made, generate_series(0, (%(reports)s - 1 - place) / total) n RETURNING *)
    INSERT INTO link_votes
        (namespace_id, skill_id, experience_id, principal_id, task_key, value, consolidated)
    SELECT 1, skill_id, id, principal_id, task_key, 1, true FROM reports
    """,
    "ANALYZE experiences, link_votes, task_vectors",
)
_INDEX = "SELECT indexname, indexdef FROM pg_indexes WHERE indexname LIKE 'task_vectors_hnsw_%'"
_IS_FILLED = "SELECT 1 FROM link_votes OFFSET %s LIMIT 1"


def fill(server: Server, _: Path) -> None:
    """Run it after `ranking`, whose reports cause the vector index to be created."""
    for number in range(PRINCIPALS):
        server.token("agent", name=f"fleet-{number}")
    with psycopg.connect(server.database_url, cursor_factory=psycopg.ClientCursor) as connection:
        if connection.execute(_IS_FILLED, [REPORTS - 1]).rowcount:
            return
        principals = connection.execute("SELECT id FROM principals WHERE name LIKE 'fleet-%'")
        values = {"principals": [id for (id,) in principals], "count": PRINCIPALS}
        # The index is dropped and built again afterwards, which is several times faster than
        # inserting into it.
        if (found := connection.execute(_INDEX).fetchone()) is None:
            raise SystemExit("Run the part `ranking` first.")
        index, definition = found
        connection.execute(f"DROP INDEX {index}")
        for statement in _STATEMENTS:
            connection.execute(statement, values | {"reports": REPORTS})
        connection.execute(definition)


def report(server: Server, folder: Path) -> None:
    client = server.connect()
    queries = [row["query"] for row in random.Random(0).sample(data.queries(folder), _QUERIES)]
    searches = {
        "22,190 skills, a million votes": partial(find_names, client, namespace="default"),
        "388 skills, no votes of its own": partial(find_names, client, namespace=FOCUSED),
    }
    rounds = []
    for _ in range(_ROUNDS):
        with _votes_set_aside(server):
            without = latencies_ms(searches, queries)
        rounds.append((without, latencies_ms(searches, queries)))
    table = []
    for name in searches:
        old, new = (median(pair[at][name]["median"] for pair in rounds) for at in (0, 1))
        table.append([name, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}"])
    print_table(["Median ms of a search in", "No votes anywhere", "With", "Ratio"], table)


@contextmanager
def _votes_set_aside(server: Server) -> Iterator[None]:
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute(
            "ALTER TABLE link_votes RENAME TO aside; "
            "CREATE TABLE link_votes (LIKE aside INCLUDING ALL)"
        )
        try:
            yield
        finally:
            connection.execute("DROP TABLE link_votes; ALTER TABLE aside RENAME TO link_votes")
