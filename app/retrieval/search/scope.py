"""Step 2: find what a search covers, and how rare the query's terms are there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.access import Caller
from app.access.scope import namespace_not_found
from app.errors import Unavailable
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.views import SearchRequest
from app.skills.search_index.models import ACTIVE_MODEL, Model
from app.skills.search_index.packing import binary_cursor, pack_array, unpack_ids
from app.skills.search_index.postings import rarity
from app.skills.search_index.words import Ids, Weights

# A small library is counted as if it also had this many skills on other subjects. Otherwise, in
# a library of one, every word would look too common to matter.
UNRELATED_SKILLS = 100

# Counts come from the searched namespaces alone, so no other can show in a score.
_STATEMENT = f"""
    WITH searched AS (
        SELECT id, name, (
            SELECT true FROM link_votes WHERE namespace_id = id ORDER BY skill_id LIMIT 1) has_links
        FROM namespaces
        WHERE (%(everywhere)s OR id = ANY (%(reach)s::int4[]))
          AND (%(namespace)s::text IS NULL OR name = %(namespace)s)),
    shelves AS (
        SELECT namespace_id, name, shelf, kind, granularity, skills, has_links
        FROM searched JOIN search_shelves ON namespace_id = id WHERE skills > 0)
    SELECT model.*, EXISTS (SELECT FROM searched),
           (SELECT json_agg(shelves) FROM shelves),
           (SELECT sum(skills) FROM search_shelves),
           (SELECT string_agg(int4send(coalesce((
                SELECT sum(skills)::int4 FROM search_terms
                WHERE namespace_id = ANY (ARRAY(SELECT DISTINCT namespace_id FROM shelves))
                  AND term = wanted.term), 0)), '' ORDER BY term)
            FROM unnest(%(terms)s::int4[]) wanted (term))
    FROM ({ACTIVE_MODEL}) model
"""


class Shelf(NamedTuple):
    namespace_id: int
    name: str
    shelf: int
    kind: str
    granularity: str | None
    skills: int
    has_links: bool | None


@dataclass(frozen=True)
class Scope:
    model: Model
    # Those that pass the filters.
    shelves: list[Shelf]
    skills_in_namespaces: int
    # Only for choosing a plan.
    skills_in_registry: int
    terms: Ids
    counts: Ids

    @property
    def skills(self) -> int:
        return sum(shelf.skills for shelf in self.shelves)

    def count(self, terms: Ids) -> Ids:
        """How many skills hold each of a query's terms."""
        return self.counts[np.searchsorted(self.terms, terms)]

    def rarity(self, terms: Ids) -> Weights:
        """From near 0 for a term that every skill has, to 1 for one that none has."""
        skills = self.skills_in_namespaces + UNRELATED_SKILLS
        most = rarity(np.zeros(1, np.int32), skills)
        return (rarity(self.count(terms), skills) / most).astype(np.float32)


def find_scope(
    registry: Registry, caller: Caller, request: SearchRequest, queries: Sequence[Query]
) -> Scope:
    terms = np.unique(np.concatenate([query.terms for query in queries]))
    values = {
        "everywhere": caller.namespace_ids is None,
        "reach": pack_array(caller.namespace_ids or ()),
        "namespace": request.namespace,
        "terms": pack_array(terms),
    }
    with registry.db.driver() as connection:
        row = binary_cursor(connection).execute(_STATEMENT, values, prepare=True).fetchone()
    if row is None:
        raise Unavailable("starting", "The registry is still being set up. Try again shortly.")
    *model, found, listed, skills_in_registry, counts = row
    if request.namespace is not None and not found:
        raise namespace_not_found(request.namespace)
    shelves = [Shelf(**shelf) for shelf in listed or ()]
    return Scope(
        model=Model.from_row(*model),
        shelves=[
            shelf
            for shelf in shelves
            if request.kind in (None, shelf.kind)
            and request.granularity in (None, shelf.granularity)
        ],
        skills_in_namespaces=sum(shelf.skills for shelf in shelves),
        skills_in_registry=skills_in_registry or 0,
        terms=terms,
        counts=unpack_ids(counts or b""),
    )
