"""The SQL that finds the served vectors nearest to a given one."""

from typing import Any

from app.skills.search_index.packing import Cursor

# For this transaction only, which also holds behind PgBouncer. The planner's part is fixed too:
# every table is reached by index, and planning anew would take as long as the search.
_SETTINGS = """
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true),
           set_config('hnsw.ef_search', '24', true),
           set_config('hnsw.max_scan_tuples', '100000', true),
           set_config('hnsw.scan_mem_multiplier', '8', true),
           set_config('plan_cache_mode', 'force_generic_plan', true),
           set_config('enable_seqscan', 'off', true),
           set_config('enable_bitmapscan', 'off', true),
           set_config('jit', 'off', true)
"""

# About how many vectors can be compared in the time of one unfiltered HNSW look-up.
SCAN_PER_LOOK_UP = 600


def fetch_by_index(cursor: Cursor, statement: str, values: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Run a statement that holds `nearest_statement`, under the settings that it needs."""
    # A pipeline is one round trip and, on an autocommit connection, one transaction.
    with cursor.connection.pipeline():
        cursor.connection.execute(_SETTINGS, prepare=True)
        cursor.execute(statement, values, prepare=True)
    return cursor.fetchall()


def is_scan_cheaper(in_scope: int, in_registry: int) -> bool:
    """HNSW filters what it finds, so its cost grows as the scope's share of the index shrinks."""
    return in_scope * in_scope <= SCAN_PER_LOOK_UP * in_registry


def nearest_statement(
    model_id: int, dimensions: int, vector: str, limit: str, *, scan: bool
) -> str:
    """Selects namespace_id, skill_id and number, from the shelves in a relation named `scope`.

    The model is written into the statement, or a prepared plan could not use its partial index.
    """
    if scan:
        return f"""
            SELECT v.namespace_id, v.skill_id, v.number FROM scope, LATERAL (
                SELECT namespace_id, skill_id, number, embedding <#> {vector} AS distance
                FROM search_vectors
                WHERE (namespace_id, shelf, model_id)
                    = (scope.namespace_id, scope.shelf, {model_id:d})
                OFFSET 0) v
            ORDER BY v.distance LIMIT {limit}
        """
    return f"""
        SELECT namespace_id, skill_id, number FROM search_vectors
        WHERE model_id = {model_id:d} AND shelf IS NOT NULL
          AND (namespace_id::int8 << 32 | shelf)
              = ANY (ARRAY(SELECT namespace_id::int8 << 32 | shelf FROM scope))
        ORDER BY embedding::halfvec({dimensions:d}) <#> {vector} LIMIT {limit}
    """
