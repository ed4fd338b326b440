"""Step 2: find what a search covers, and how rare the query's terms are there."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from app.access import Caller
from app.access.scope import namespace_not_found
from app.errors import Unauthenticated, Unavailable
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.queries import SCOPE
from app.retrieval.search.views import SearchRequest
from app.skills.search_index.models import Model
from app.skills.search_index.packing import cursor_for, pack_array, unpack_ids
from app.skills.search_index.postings import rarity
from app.skills.search_index.words import Ids, Weights

# A small library is counted as if it also had this many skills on other subjects. Otherwise, in
# a library of one, every word would look too common to matter.
UNRELATED_SKILLS = 100


class Partition(NamedTuple):
    namespace_id: int
    namespace: str
    id: int
    kind: str
    granularity: str | None
    skills: int
    has_links: bool | None


@dataclass(frozen=True)
class Scope:
    model: Model
    # The partitions that pass the request's filters.
    partitions: list[Partition]
    skills_in_namespaces: int
    # This only chooses between a scan and the HNSW index, so it never shows in a score.
    skills_in_registry: int
    terms: Ids
    counts: Ids
    # Whether any namespace that the caller may read runs trials or has a hold-out.
    has_trials: bool = False

    @property
    def skills(self) -> int:
        return sum(partition.skills for partition in self.partitions)

    def trust(self, query: Query) -> float:
        """How far the model's cosines count for this query, from 0 to 1."""
        calibration = self.model.calibration
        return calibration.trust(query.non_latin_share) if calibration else 0.0

    def count(self, terms: Ids) -> Ids:
        """How many skills hold each of a query's terms."""
        return self.counts[self.terms.searchsorted(terms)]

    def rarity(self, terms: Ids) -> Weights:
        """From near 0 for a term that every skill has, to 1 for one that none has."""
        return self._rarities[self.terms.searchsorted(terms)]

    @cached_property
    def _rarities(self) -> Weights:
        skills = self.skills_in_namespaces + UNRELATED_SKILLS
        most = rarity(np.zeros(1, np.int32), skills)
        return (rarity(self.counts, skills) / most).astype(np.float32)


def find_scope(
    registry: Registry, caller: Caller, request: SearchRequest, queries: Sequence[Query]
) -> Scope:
    terms = reduce(np.union1d, [query.terms for query in queries])
    values = {
        "token": caller.token_id,
        "everywhere": caller.namespace_ids is None,
        "reach": pack_array(caller.namespace_ids or ()),
        "namespace": request.namespace,
        "terms": pack_array(terms),
    }
    with registry.db.driver() as connection:
        row = cursor_for(connection, SCOPE).execute(SCOPE, values, prepare=True).fetchone()
    if row is None:
        raise Unavailable("starting", "The registry is still being set up. Try again shortly.")
    is_token_valid, model, found, has_trials, listed, skills_in_registry, counts = row
    # The search route skips its own look-up for a token that it has seen before, so this check is
    # what rejects a revoked or expired token.
    if caller.token_id is not None and not is_token_valid:
        raise Unauthenticated(
            "invalid_token", "This token is no longer valid. Ask an admin for another."
        )
    if request.namespace is not None and not found:
        raise namespace_not_found(request.namespace)
    partitions = _read_partitions(listed or "[]")
    return Scope(
        model=_read_model(model),
        partitions=[
            partition
            for partition in partitions
            if request.kind in (None, partition.kind)
            and request.granularity in (None, partition.granularity)
        ],
        skills_in_namespaces=sum(partition.skills for partition in partitions),
        skills_in_registry=skills_in_registry or 0,
        terms=terms,
        counts=unpack_ids(counts or b""),
        has_trials=has_trials,
    )


# Both texts seldom change between searches, so each is parsed once.
@lru_cache(maxsize=4)
def _read_model(text: str) -> Model:
    return Model.from_row(**json.loads(text))


@lru_cache(maxsize=32)
def _read_partitions(text: str) -> tuple[Partition, ...]:
    return tuple(Partition(**row) for row in json.loads(text))
