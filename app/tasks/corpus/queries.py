"""The corpus's raw SQL: bulk writes, binary vectors, and the look-up that each search runs."""

from functools import lru_cache

from app.infra.db.tables import TaskUse

# Rows are written in order of key, as everywhere, to prevent deadlocks. `xmax` is 0 only for a row
# that was inserted and not updated.
POST_TASKS = """
    WITH written AS (
        INSERT INTO tasks (namespace_id, key, text, posted)
        SELECT %s, key, text, true FROM unnest(%b::bytea[], %b::text[]) t (key, text) ORDER BY key
        ON CONFLICT (namespace_id, key) DO UPDATE SET posted = true WHERE NOT tasks.posted
        RETURNING xmax = 0 AS is_new)
    SELECT count(*) FROM written WHERE is_new
"""

WRITE_VECTOR = """
    UPDATE task_vectors SET model_id = %s, embedding = %s::halfvec
    WHERE (namespace_id, task_key, use) = (%s, %s, %s)
"""

WANT_VECTORS = """
    INSERT INTO task_vectors (namespace_id, task_key, use)
    SELECT namespace_id, key, %s FROM tasks WHERE namespace_id = %s AND key = ANY (%s) FOR KEY SHARE
    ON CONFLICT DO NOTHING
"""

INSERT_TASK = """
    INSERT INTO tasks (namespace_id, key, text, posted) VALUES (%s, %s, %s, false)
    ON CONFLICT DO NOTHING
"""

# Up to this many tasks are all compared. Beyond it, an HNSW index is cheaper.
MOST_COMPARED = 1000

# The model and the use are literals, since a prepared plan cannot match parameters to a partial
# index.
_COMPARED = """
    (SELECT namespace_id, task_key, -(embedding <#> %(vector)s::halfvec) AS cosine
     FROM task_vectors WHERE {wanted} AND namespace_id = ANY (%(namespaces)s::int4[]) {only_if}
     ORDER BY 3 DESC LIMIT %(tasks)s)
"""
_ARE_MANY = """
    EXISTS (SELECT FROM task_vectors
            WHERE {wanted} AND namespace_id = ANY (%(namespaces)s::int4[]) OFFSET {most:d})
"""
# `+ 0` stops the planner from using the B-tree on the namespace instead of the HNSW index.
_BY_INDEX = """
    UNION ALL (
        SELECT namespace_id, task_key, -(embedding <#> %(vector)s::halfvec) FROM task_vectors
        WHERE {wanted} AND namespace_id + 0 = ANY (%(namespaces)s::int4[]) AND {are_many}
        ORDER BY embedding::halfvec({dimensions:d}) <#> %(vector)s::halfvec LIMIT %(tasks)s)
"""
# The asked task is found by its key. That works before it is embedded, and without an embedder.
SAME_TASK = """
    SELECT unnest(%(namespaces)s::int4[]) AS namespace_id, %(task_key)s::bytea AS task_key,
           1::float8 AS cosine
"""
_OTHERS = """
    UNION ALL SELECT * FROM ({nearest}) others WHERE task_key <> %(task_key)s::bytea
"""
ALIKE = "SELECT * FROM nearest WHERE cosine >= %(least_cosine)s::float8"


@lru_cache
def other_tasks(use: TaskUse, model_id: int, dimensions: int) -> str:
    wanted = f"model_id = {model_id:d} AND use = '{use}'"
    if use == "examples":
        return _OTHERS.format(nearest=_COMPARED.format(wanted=wanted, only_if=""))
    are_many = _ARE_MANY.format(wanted=wanted, most=MOST_COMPARED)
    return _OTHERS.format(
        nearest=_COMPARED.format(wanted=wanted, only_if=f"AND NOT {are_many}")
        + _BY_INDEX.format(wanted=wanted, are_many=are_many, dimensions=dimensions)
    )


def create_index(name: str, model_id: int, dimensions: int) -> str:
    return (
        f"CREATE INDEX IF NOT EXISTS {name} ON task_vectors"
        f" USING hnsw ((embedding::halfvec({dimensions:d})) halfvec_ip_ops)"
        f" WHERE model_id = {model_id:d} AND use = 'links'"
    )


def with_alike_tasks(nearest: str, statement: str) -> str:
    return f"WITH nearest AS ({nearest}), alike AS ({ALIKE}) {statement}"
