"""Step 3: fetch the candidates, in one statement whose work does not grow with the library."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.infra.db.tables import TrialVerdict, UtilityVerdict
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query, strongest
from app.retrieval.search.queries import Nearest, candidates_statement, shortlist_statement
from app.retrieval.search.scope import Scope
from app.retrieval.search.views import SearchRequest
from app.skill_format import Granularity, Kind
from app.skills.search_index import names
from app.skills.search_index.nearest import fetch_by_index, is_scan_cheaper
from app.skills.search_index.packing import cursor_for, pack_array, pack_terms, pack_vector
from app.skills.search_index.postings import RARE_TERM_SKILLS


class Effort(NamedTuple):
    # For how many of the query's strongest terms postings are read.
    terms: int
    # How many postings are read in all.
    postings: int
    # How many of the skills in those postings are compared with the query.
    by_words: int
    # How many skills are returned for scoring.
    candidates: int


SHORT_QUERY = Effort(terms=12, postings=1200, by_words=40, candidates=14)
# A long task may need several skills. Embedding it is slow anyway, so a wider look-up adds little.
LONG_QUERY = Effort(terms=32, postings=5000, by_words=150, candidates=60)
LONG_QUERY_TERMS = 40
MAX_DEPTH = 300
BY_MEANING = 12
COSINE_WEIGHT = 0.7


class Candidate(NamedTuple):
    namespace_id: int
    skill_id: int
    version: int
    name: str
    title: str | None
    description: str
    kind: Kind
    granularity: Granularity | None
    # Packed; see `app.skills.search_index.packing`.
    terms: bytes
    name_terms: bytes
    description_terms: bytes
    phrases: bytes
    exclusion: str | None
    embedding: bytes | None
    utility: float | None = None
    utility_verdict: UtilityVerdict = "unknown"
    evidence: TrialVerdict = "unknown"
    from_trials: float = 0
    from_reports: float = 0


class Shortlist(NamedTuple):
    """The skills that a query's words lead to, if they were looked up ahead of the candidates."""

    # Their namespace ids and skill ids.
    skills: Sequence[tuple[int, int]]
    # The parameters of that look-up, which the candidates' statement needs too.
    values: dict[str, Any]


def shortlist(
    registry: Registry, scope: Scope, query: Query, request: SearchRequest
) -> Shortlist | None:
    if not scope.partitions:
        return None
    values = _values(scope, query, request.limit, request.min_utility)
    rows = _fetch(registry, shortlist_statement(bool(request.min_utility)), values)
    return Shortlist([row[:2] for row in rows], values)


def retrieve(
    registry: Registry,
    scope: Scope,
    query: Query,
    vector: Vectors | None,
    limit: int,
    min_utility: float | None = None,
    linked: Collection[tuple[int, int]] = (),
    shortlisted: Shortlist | None = None,
) -> list[Candidate]:
    if shortlisted:
        values = shortlisted.values | _pack_skills("shortlisted", shortlisted.skills)
    else:
        values = _values(scope, query, limit, min_utility)
    if linked:
        values |= _pack_skills("linked", linked)
        values["candidates"] += len(linked)
    nearest, calibration = None, scope.model.calibration
    if vector is not None and calibration is not None:
        scan = is_scan_cheaper(scope.skills, scope.skills_in_registry)
        nearest = Nearest(scope.model.id, calibration.dimensions, scan)
        values["vector"] = pack_vector(vector)
        values["cosine_weight"] = COSINE_WEIGHT * scope.trust(query)
    statement = candidates_statement(
        nearest,
        shortlisted=shortlisted is not None,
        by_name=bool(query.name),
        linked=bool(linked),
        by_utility=bool(min_utility),
    )
    rows = _fetch(registry, statement, values)
    # Sorting by name makes ties rank the same way, whichever plan Postgres chose.
    return sorted(map(Candidate._make, rows), key=lambda item: (item.name, item.namespace_id))


def effort_for(query: Query) -> Effort:
    return LONG_QUERY if len(query.terms) > LONG_QUERY_TERMS else SHORT_QUERY


def _fetch(registry: Registry, statement: str, values: dict[str, Any]) -> list[tuple[Any, ...]]:
    with registry.db.driver() as connection:
        return fetch_by_index(cursor_for(connection, statement), statement, values)


def _pack_skills(name: str, skills: Collection[tuple[int, int]]) -> dict[str, Any]:
    return {
        f"{name}_in": pack_array([namespace_id for namespace_id, _ in skills]),
        name: pack_array([skill_id for _, skill_id in skills], "int8"),
    }


def _values(scope: Scope, query: Query, limit: int, min_utility: float | None) -> dict[str, Any]:
    counts = scope.count(query.terms)
    known = counts > 0
    terms, weights = query.terms[known], (query.emphasis * scope.rarity(query.terms))[known]
    effort = effort_for(query)
    listed = strongest(weights, effort.terms)
    depth = max(min(effort.postings / max(len(listed), 1), MAX_DEPTH), RARE_TERM_SKILLS, limit)
    # The postings of a term that few skills have are read in full. For any other term, a small
    # partition gives only its best few postings, or the work would grow with the number of
    # namespaces.
    least_depths = np.where(counts <= depth, counts, 0)[known][listed]
    shares = np.array([partition.skills for partition in scope.partitions]) / scope.skills
    keys = [names.exact_key(query.name), *names.typo_keys(query.name)] if query.name else []
    return {
        "namespaces": pack_array([partition.namespace_id for partition in scope.partitions]),
        "partitions": pack_array([partition.id for partition in scope.partitions]),
        "depths": pack_array(np.ceil(depth * np.sqrt(shares))),
        "least_depths": pack_array(least_depths),
        "terms": pack_array(terms[listed]),
        "weights": pack_array(weights[listed], "float4"),
        "query": pack_terms(terms, weights),
        "name_keys": pack_array([-key for key in keys]),
        "by_words": max(effort.by_words, 2 * limit),
        "by_meaning": max(BY_MEANING, limit),
        "candidates": max(effort.candidates, 2 * limit),
        "cosine_weight": 0.0,
        "min_utility": min_utility,
    }
