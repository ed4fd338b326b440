"""The SQL that finds the served vectors nearest to a given one."""

from functools import lru_cache

# These settings last for one transaction, so they also work behind PgBouncer. Planning takes as
# long as the search itself, so one generic plan is kept, and it reaches every table by index.
INDEX_SETTINGS = """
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


NEIGHBOURS = 8
_NEAREST_SERVED = f"""
    WITH scope AS (SELECT * FROM search_shelves WHERE namespace_id = %(namespace)s),
    plan AS (
        SELECT sum(skills) ^ 2 <= {SCAN_PER_LOOK_UP} * (SELECT sum(skills) FROM search_shelves)
            AS scan FROM scope),
    found AS (
        SELECT skill_id, number FROM ({{by_scan}}) served WHERE (SELECT scan FROM plan)
        UNION ALL
        SELECT skill_id, number FROM ({{by_hnsw}}) served WHERE NOT (SELECT scan FROM plan))
    SELECT skill_id, number, (
        SELECT -(embedding <#> %(vector)s::halfvec) FROM search_vectors v
        WHERE (v.namespace_id, v.skill_id, v.number, v.model_id)
            = (%(namespace)s, found.skill_id, found.number, {{model_id:d}}))
    FROM found
"""
# Pending versions are in no index, so only the latest are compared.
RECENT_PENDING = """
    SELECT skill_id, number, embedding FROM (
        SELECT skill_id, number FROM versions
        WHERE namespace_id = %(namespace)s AND status = 'pending'
          AND author_id = coalesce(%(author)s::int4, author_id)
        ORDER BY created_at DESC LIMIT 200) pending, LATERAL (
        SELECT embedding FROM search_vectors v
        WHERE (v.namespace_id, v.skill_id, v.number, v.model_id)
            = (%(namespace)s, pending.skill_id, pending.number, %(model)s) OFFSET 0) vector
"""
NAMES_AND_PHRASES = """
    SELECT d.* FROM unnest(%(skills)s::int8[], %(numbers)s::int4[]) wanted (id, number), LATERAL (
        SELECT skill_id, number,
               (SELECT name FROM skills WHERE namespace_id = %(namespace)s AND id = wanted.id),
               phrases
        FROM search_documents
        WHERE (namespace_id, skill_id, number) = (%(namespace)s, wanted.id, wanted.number)
        OFFSET 0) d
"""


def nearest_statement(
    model_id: int, dimensions: int, vector: str, limit: str, *, scan: bool
) -> str:
    """Selects namespace_id, skill_id and number, from the partitions in a relation named `scope`.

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


@lru_cache
def similar_statement(model_id: int, dimensions: int) -> str:
    by_scan, by_hnsw = (
        nearest_statement(model_id, dimensions, "%(vector)s::halfvec", str(NEIGHBOURS), scan=scan)
        for scan in (True, False)
    )
    return _NEAREST_SERVED.format(by_scan=by_scan, by_hnsw=by_hnsw, model_id=model_id)
