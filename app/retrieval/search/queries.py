"""The SQL of a search. It is raw because every search runs it."""

from functools import lru_cache

from app.skills.search_index.nearest_queries import nearest_statement
from app.skills.search_index.queries import ACTIVE_MODEL

# `OFFSET 0` keeps each subquery a look-up by key, whatever the planner believes about sizes.
_CANDIDATES = """
    WITH scope AS (
        SELECT * FROM unnest(%(namespaces)s::int4[], %(partitions)s::int4[], %(depths)s::int4[])
            AS s (namespace_id, shelf, depth)),
    by_words AS (
        SELECT scope.namespace_id, p.skill_id, p.number
        FROM scope, unnest(%(terms)s::int4[], %(weights)s::float4[]) q (term, weight), LATERAL (
            SELECT skill_id, number, weight FROM search_postings
            WHERE (namespace_id, shelf, term) = (scope.namespace_id, scope.shelf, q.term)
                {useful_posting}
            ORDER BY weight DESC LIMIT scope.depth) p
        GROUP BY 1, 2, 3 ORDER BY sum(p.weight * q.weight) DESC LIMIT %(by_words)s),
    by_name AS (
        SELECT scope.namespace_id, p.skill_id, p.number
        FROM scope, unnest(%(name_keys)s::int4[]) WITH ORDINALITY q (key, place), LATERAL (
            SELECT skill_id, number FROM search_postings
            WHERE (namespace_id, shelf, term) = (scope.namespace_id, scope.shelf, q.key) LIMIT 8) p
        GROUP BY 1, 2, 3 ORDER BY min(place) = 1 DESC, count(*) DESC LIMIT 16),
    found AS (
        SELECT namespace_id, skill_id, number, bool_or(named) AS named FROM (
            SELECT *, false AS named FROM by_words
            UNION ALL SELECT *, true FROM by_name
            UNION ALL SELECT e.namespace_id, e.skill_id, e.number, true
            FROM unnest(%(linked_in)s::int4[], %(linked)s::int8[]) l (namespace_id, id), LATERAL (
                SELECT * FROM search_entries WHERE (namespace_id, skill_id) = (l.namespace_id, l.id)
                OFFSET 0) e
            WHERE (e.namespace_id, e.shelf) IN (SELECT namespace_id, shelf FROM scope)
            {by_meaning} {by_utility}) sources
        WHERE true {useful_source}
        GROUP BY 1, 2, 3),
    compared AS MATERIALIZED (
        SELECT found.*, d.*, {vector_columns}
        FROM found CROSS JOIN LATERAL (
            SELECT ctid AS document, -(terms <#> %(query)s::sparsevec) AS words
            FROM search_documents
            WHERE (namespace_id, skill_id, number)
                = (found.namespace_id, found.skill_id, found.number) OFFSET 0) d
        {vector_join}),
    best AS (
        SELECT * FROM compared
        ORDER BY named DESC, words / (SELECT max(words) + 1e-9 FROM compared)
                             + coalesce(cosine * %(cosine_weight)s, 0) DESC
        LIMIT %(candidates)s)
    SELECT best.namespace_id, best.skill_id, best.number, e.*, d.*, best.embedding,
           u.utility, coalesce(u.verdict, 'unknown'), coalesce(s.verdict, 'unknown'),
           coalesce(s.from_trials, 0), coalesce(s.from_reports, 0)
    FROM best, LATERAL (
        SELECT name, title, description, kind, granularity FROM search_entries
        WHERE (namespace_id, skill_id) = (best.namespace_id, best.skill_id) OFFSET 0) e, LATERAL (
        SELECT terms, name_terms, description_terms, phrases, exclusion FROM search_documents
        WHERE ctid = best.document OFFSET 0) d
    LEFT JOIN LATERAL (
        SELECT utility, verdict FROM utilities
        WHERE (namespace_id, skill_id, number)
            = (best.namespace_id, best.skill_id, best.number) OFFSET 0) u ON true
    LEFT JOIN LATERAL (
        SELECT verdict, from_trials, from_reports FROM standings
        WHERE (namespace_id, skill_id, number)
            = (best.namespace_id, best.skill_id, best.number) OFFSET 0) s ON true
"""
_USEFUL = """
    AND coalesce((
        SELECT utility FROM utilities
        WHERE (namespace_id, skill_id, number) = ({0}.namespace_id, {0}.skill_id, {0}.number)
    ), 1) >= %(min_utility)s::float8
"""
# If `min_utility` keeps only a few skills, the lists by term and meaning may miss all of them.
# So up to 300 skills that pass it are compared as well.
_BY_UTILITY = f"""
    UNION ALL (
        SELECT namespace_id, skill_id, number, false
        FROM scope JOIN search_entries USING (namespace_id, shelf)
        WHERE true {_USEFUL.format("search_entries")} LIMIT 300)
"""
_VECTOR_JOIN = """
    LEFT JOIN LATERAL (
        SELECT embedding FROM search_vectors
        WHERE (namespace_id, skill_id, number, model_id)
            = (found.namespace_id, found.skill_id, found.number, {model_id:d}) OFFSET 0) v ON true
"""


@lru_cache
def keyword_statement(by_utility: bool) -> str:
    return _CANDIDATES.format(
        **_utility_filter(by_utility),
        by_meaning="",
        vector_columns="NULL::halfvec AS embedding, 0 AS cosine",
        vector_join="",
    )


@lru_cache
def hybrid_statement(model_id: int, dimensions: int, scan: bool, by_utility: bool) -> str:
    vector = "%(vector)s::halfvec"
    nearest = nearest_statement(model_id, dimensions, vector, "%(by_meaning)s", scan=scan)
    return _CANDIDATES.format(
        **_utility_filter(by_utility),
        by_meaning=f"UNION ALL SELECT *, false FROM ({nearest}) by_meaning",
        vector_columns=f"v.embedding, -(v.embedding <#> {vector}) AS cosine",
        vector_join=_VECTOR_JOIN.format(model_id=model_id),
    )


def _utility_filter(wanted: bool) -> dict[str, str]:
    parts = {
        "useful_posting": _USEFUL.format("search_postings"),
        "useful_source": _USEFUL.format("sources"),
        "by_utility": _BY_UTILITY,
    }
    return parts if wanted else dict.fromkeys(parts, "")


# Terms are counted in the searched namespaces alone, so a score reveals nothing of the others.
SCOPE = f"""
    WITH searched AS (
        SELECT id, name, (
            SELECT true FROM link_votes WHERE namespace_id = id ORDER BY skill_id LIMIT 1) has_links
        FROM namespaces
        WHERE (%(everywhere)s OR id = ANY (%(reach)s::int4[]))
          AND (%(namespace)s::text IS NULL OR name = %(namespace)s)),
    partitions AS (
        SELECT namespace_id, name AS namespace, shelf AS id, kind, granularity, skills, has_links
        FROM searched JOIN search_shelves ON namespace_id = id WHERE skills > 0)
    SELECT model.*, EXISTS (SELECT FROM searched),
           (SELECT json_agg(partitions) FROM partitions),
           (SELECT sum(skills) FROM search_shelves),
           (SELECT string_agg(int4send(coalesce((
                SELECT sum(skills)::int4 FROM search_terms
                WHERE namespace_id = ANY (ARRAY(SELECT DISTINCT namespace_id FROM partitions))
                  AND term = wanted.term), 0)), '' ORDER BY term)
            FROM unnest(%(terms)s::int4[]) wanted (term))
    FROM ({ACTIVE_MODEL}) model
"""


# Each version's SKILL.md, whether it has lessons, its digest, and the number and size of its files.
# Most have no lessons, which saves a statement.
HINT_TEXTS = """
    SELECT v.namespace_id, v.skill_id, v.number, (
        SELECT content FROM blobs
        WHERE (namespace_id, skill_id, sha256) = (v.namespace_id, v.skill_id, f.sha256)
    ), EXISTS (
        SELECT FROM lessons
        WHERE namespace_id = v.namespace_id AND active AND skill_id = ANY (v.skill_id || ARRAY(
            SELECT id FROM skills
            WHERE namespace_id = v.namespace_id AND merged_into_id = v.skill_id))), (
        SELECT digest FROM versions
        WHERE (namespace_id, skill_id, number) = (v.namespace_id, v.skill_id, v.number)
    ), (
        SELECT ARRAY[count(*), sum(size)::int8] FROM version_files
        WHERE (namespace_id, skill_id, number) = (v.namespace_id, v.skill_id, v.number))
    FROM unnest(%s::int4[], %s::int8[], %s::int4[]) v (namespace_id, skill_id, number), LATERAL (
        SELECT sha256 FROM version_files
        WHERE (namespace_id, skill_id, number, path) = (v.namespace_id, v.skill_id, v.number, %s)
        OFFSET 0) f
"""


COUNT_SERVED = """
    SELECT count(*) FROM unnest(%s::int4[], %s::int8[], %s::int4[]) v (namespace_id, id, number),
    LATERAL (
        SELECT FROM skills
        WHERE (namespace_id, id, served_version) = (v.namespace_id, v.id, v.number) OFFSET 0) s
"""
