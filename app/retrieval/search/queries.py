"""The SQL of a search. It is raw because every search runs it."""

from functools import lru_cache
from typing import NamedTuple

from app.skills.search_index.nearest_queries import nearest_statement
from app.skills.search_index.queries import ACTIVE_MODEL

_PARTITIONS = """
    SELECT * FROM unnest(%(namespaces)s::int4[], %(partitions)s::int4[], %(depths)s::int4[])
        AS s (namespace_id, shelf, depth)
"""
_BY_WORDS = """
    SELECT scope.namespace_id, p.skill_id, p.number
    FROM scope, unnest(%(terms)s::int4[], %(weights)s::float4[], %(least_depths)s::int4[])
        q (term, weight, depth), LATERAL (
        SELECT skill_id, number, weight FROM search_postings
        WHERE (namespace_id, shelf, term) = (scope.namespace_id, scope.shelf, q.term) {useful}
        ORDER BY weight DESC LIMIT greatest(scope.depth, q.depth)) p
    GROUP BY 1, 2, 3 ORDER BY sum(p.weight * q.weight) DESC LIMIT %(by_words)s
"""
_BY_NAME = """
    SELECT scope.namespace_id, p.skill_id, p.number
    FROM scope, unnest(%(name_keys)s::int4[]) WITH ORDINALITY q (key, place), LATERAL (
        SELECT skill_id, number FROM search_postings
        WHERE (namespace_id, shelf, term) = (scope.namespace_id, scope.shelf, q.key) LIMIT 8) p
    GROUP BY 1, 2, 3 ORDER BY min(place) = 1 DESC, count(*) DESC LIMIT 16
"""
# These skills were found by an earlier statement, so this looks up what they serve now.
# `OFFSET 0` keeps each subquery a look-up by key, whatever the planner believes about sizes.
_BY_ID = """
    SELECT e.namespace_id, e.skill_id, e.number
    FROM unnest(%({0}_in)s::int4[], %({0})s::int8[]) l (namespace_id, id), LATERAL (
        SELECT * FROM search_entries WHERE (namespace_id, skill_id) = (l.namespace_id, l.id)
        OFFSET 0) e
    WHERE (e.namespace_id, e.shelf) IN (SELECT namespace_id, shelf FROM scope)
"""
_CANDIDATES = """
    WITH scope AS ({partitions}),
    found AS (
        SELECT namespace_id, skill_id, number, bool_or(named) AS named FROM ({sources}) sources
        WHERE true {useful}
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
    SELECT namespace_id, skill_id, number
    FROM scope JOIN search_entries USING (namespace_id, shelf)
    WHERE true {_USEFUL.format("search_entries")} LIMIT 300
"""
_VECTOR_JOIN = """
    LEFT JOIN LATERAL (
        SELECT embedding FROM search_vectors
        WHERE (namespace_id, skill_id, number, model_id)
            = (found.namespace_id, found.skill_id, found.number, {model_id:d}) OFFSET 0) v ON true
"""
_VECTOR = "%(vector)s::halfvec"


class Nearest(NamedTuple):
    model_id: int
    dimensions: int
    scan: bool


@lru_cache
def shortlist_statement(by_utility: bool) -> str:
    return f"WITH scope AS ({_PARTITIONS}) {_by_words(by_utility)}"


@lru_cache
def candidates_statement(
    nearest: Nearest | None, *, shortlisted: bool, by_name: bool, linked: bool, by_utility: bool
) -> str:
    """Starting a source costs Postgres time even if it is empty, so unused ones are left out."""
    # A source that is paired with True puts its skills first among the candidates.
    sources = [(_BY_ID.format("shortlisted") if shortlisted else _by_words(by_utility), False)]
    if by_name:
        sources.append((_BY_NAME, True))
    if linked:
        sources.append((_BY_ID.format("linked"), True))
    if by_utility:
        sources.append((_BY_UTILITY, False))
    vector_columns, vector_join = "NULL::halfvec AS embedding, 0 AS cosine", ""
    if nearest:
        model_id, dimensions, scan = nearest
        by_meaning = nearest_statement(model_id, dimensions, _VECTOR, "%(by_meaning)s", scan=scan)
        sources.append((by_meaning, False))
        vector_columns = f"v.embedding, -(v.embedding <#> {_VECTOR}) AS cosine"
        vector_join = _VECTOR_JOIN.format(model_id=model_id)
    statement = _CANDIDATES.format(
        partitions=_PARTITIONS,
        sources=" UNION ALL ".join(
            f"SELECT *, {named} AS named FROM ({source}) source" for source, named in sources
        ),
        useful=_USEFUL.format("sources") if by_utility else "",
        vector_columns=vector_columns,
        vector_join=vector_join,
    )
    # psycopg parses a statement of more than 4,096 characters anew each time.
    return " ".join(statement.split())


def _by_words(by_utility: bool) -> str:
    return _BY_WORDS.format(useful=_USEFUL.format("search_postings") if by_utility else "")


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
    SELECT EXISTS (
               SELECT FROM tokens WHERE id = %(token)s::uuid
                 AND revoked_at IS NULL AND (expires_at <= now()) IS NOT TRUE),
           row_to_json(model)::text, EXISTS (SELECT FROM searched),
           EXISTS (
               SELECT FROM namespaces
               WHERE (trials OR holdout > 0)
                 AND (%(everywhere)s OR id = ANY (%(reach)s::int4[]))),
           (SELECT json_agg(partitions)::text FROM partitions),
           (SELECT sum(skills) FROM search_shelves),
           (SELECT string_agg(int4send(coalesce((
                SELECT sum(skills)::int4 FROM search_terms
                WHERE namespace_id = ANY (ARRAY(SELECT DISTINCT namespace_id FROM partitions))
                  AND term = wanted.term), 0)), '' ORDER BY term)
            FROM unnest(%(terms)s::int4[]) wanted (term))
    FROM ({ACTIVE_MODEL}) model
"""


# Each version's SKILL.md, whether it has lessons, its digest, and the number and size of its files.
# Most versions have no lessons, so knowing that here saves a statement. If Postgres saw the arrays'
# lengths it would plan each execution anew, so subqueries hide them.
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
    FROM unnest((SELECT %s::int4[]), (SELECT %s::int8[]), (SELECT %s::int4[]))
        v (namespace_id, skill_id, number), LATERAL (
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


# Versions as candidates, whether or not they are served.
STORED_CANDIDATES = """
    SELECT namespace_id, skill_id, number, s.name, v.title, v.description, v.kind, v.granularity,
           d.terms, d.name_terms, d.description_terms, d.phrases, d.exclusion, (
        SELECT embedding FROM search_vectors e JOIN embedding_models m ON m.id = e.model_id
        WHERE (e.namespace_id, e.skill_id, e.number) = (k.namespace_id, k.skill_id, k.number)
          AND m.state = 'active')
    FROM unnest(%s::int4[], %s::int8[], %s::int4[]) k (namespace_id, skill_id, number)
    JOIN versions v USING (namespace_id, skill_id, number)
    JOIN search_documents d USING (namespace_id, skill_id, number),
    LATERAL (SELECT name FROM skills WHERE (namespace_id, id) = (k.namespace_id, k.skill_id)) s
"""
