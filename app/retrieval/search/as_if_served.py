"""A namespace's search as it would be if one more version were served. It writes nothing.

The candidates come from the real index. The version then replaces its skill's served version, both
among the candidates and in the term counts.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.access import Caller
from app.infra.db.tables import VersionKey
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query, read_query
from app.retrieval.search.candidates import Candidate, retrieve
from app.retrieval.search.links import find_links
from app.retrieval.search.matching import match
from app.retrieval.search.pipeline import rank
from app.retrieval.search.queries import STORED_CANDIDATES
from app.retrieval.search.scope import Partition, Scope, find_scope
from app.retrieval.search.scoring import score
from app.retrieval.search.side_by_side import prepare
from app.retrieval.search.views import SearchRequest
from app.skills.search_index.packing import binary_cursor, pack_keys, pack_terms, unpack_terms
from app.skills.search_index.prompts import without_prompt
from app.tasks.links.linked_skills import Links

# A version contends for a prompt if its score by words is at least this share of the score of the
# prompt's own skill. Meaning, links and evidence seldom close a wider gap.
CONTENDING_SHARE = 0.75
# Skills that are published together are each checked against the other's prompts. That could double
# the searches, so this higher share applies if the prompt's own skill is arriving too.
ARRIVING_SHARE = 0.95


class AsIfServed:
    """Searches as if the version `key` were served.

    `indexed_by` maps each prompt to the versions whose indexed terms include that prompt. A search
    for the prompt subtracts those terms, since the prompt would otherwise match itself.
    """

    def __init__(
        self,
        registry: Registry,
        key: VersionKey,
        served: int | None,
        indexed_by: Mapping[str, Collection[VersionKey]],
    ) -> None:
        self._registry, self._key, self._indexed_by = registry, key, indexed_by
        self._caller = Caller(0, "", "reader", (key.namespace_id,))
        self._request = SearchRequest(q="routing")
        stored = self._load({key, key._replace(number=served or key.number)})
        self._version = stored.get(key)
        self._replaced = stored.get(key._replace(number=served or 0))

    def contends(
        self, prompts: Sequence[tuple[str, VersionKey]], arriving: Collection[VersionKey]
    ) -> list[bool]:
        """For each prompt, whether the version scores close to the prompt's own skill by words.

        Only those two versions are compared, which is cheaper than a search.
        """
        if not prompts or self._version is None:
            return [False] * len(prompts)
        queries = [read_query(text) for text, _ in prompts]
        scope = find_scope(self._registry, self._caller, self._request, queries)
        scope = _counted_with(scope, self._version, self._replaced)
        owners = self._load({key for _, key in prompts})
        return [
            key in owners
            and self._is_close(
                scope,
                query,
                [self._version, owners[key]],
                ARRIVING_SHARE if key in arriving else CONTENDING_SHARE,
            )
            for query, (_, key) in zip(queries, prompts, strict=True)
        ]

    def search(
        self, prompt: str, *, also_now: bool, arriving: Collection[VersionKey]
    ) -> tuple[list[int], list[int]]:
        """The ids of the skills that the prompt finds now, and with the version served.

        The first list is empty unless `also_now` is set. Both lists treat other skills' `arriving`
        versions as served already.
        """
        if self._version is None:
            return [], []
        query = read_query(prompt)
        scope, ((vector,), _), (shortlisted,) = prepare(
            self._registry, self._caller, self._request, [query]
        )
        links, now = find_links(self._registry, scope, query, vector), []
        if scope.partitions:
            limit = self._request.limit
            now = retrieve(self._registry, scope, query, vector, limit, None, links, shortlisted)
        for other in self._load(arriving).values() if arriving else ():
            replaced = next((item for item in now if item.skill_id == other.skill_id), None)
            scope, now = _counted_with(scope, other, replaced), _listed_with(now, other)
        scope_then = _counted_with(scope, self._version, self._replaced)
        return (
            self._rank(scope, query, vector, links, now) if also_now else [],
            self._rank(scope_then, query, vector, links, _listed_with(now, self._version)),
        )

    def _rank(
        self, scope: Scope, query: Query, vector: Vectors | None, links: Links, of: list[Candidate]
    ) -> list[int]:
        if not of:
            return []
        scope, of = self._without_prompt(scope, query, of)
        _, picks = rank(self._registry, self._request, scope, query, vector, links, of)
        return [of[pick.row].skill_id for pick in picks]

    def _is_close(self, scope: Scope, query: Query, pair: list[Candidate], share: float) -> bool:
        scope, pair = self._without_prompt(scope, query, pair)
        own, owners = score(query, match(scope, query, None, pair), pair).total
        return bool(own >= share * owners)

    def _without_prompt(
        self, scope: Scope, query: Query, candidates: list[Candidate]
    ) -> tuple[Scope, list[Candidate]]:
        holders, blind = self._indexed_by.get(query.text, ()), list(candidates)
        for row, item in enumerate(candidates):
            if item[:3] in holders:
                terms = pack_terms(*without_prompt(*unpack_terms(item.terms), query.text))
                blind[row] = item._replace(terms=terms)
                scope = _recount(scope, item, blind[row])
        return scope, blind

    def _load(self, keys: Collection[VersionKey]) -> dict[VersionKey, Candidate]:
        with self._registry.db.driver() as connection:
            rows = binary_cursor(connection).execute(STORED_CANDIDATES, pack_keys(keys))
            return {VersionKey(*row[:3]): Candidate(*row) for row in rows}


def _listed_with(candidates: list[Candidate], version: Candidate) -> list[Candidate]:
    others = (item for item in candidates if item.skill_id != version.skill_id)
    return sorted([*others, version], key=lambda item: item.name)


def _counted_with(scope: Scope, version: Candidate, replaced: Candidate | None) -> Scope:
    scope = _recount(scope, replaced, version)
    if replaced:
        return scope
    added = Partition(version.namespace_id, "", 0, "text", None, 1, has_links=False)
    skills = scope.skills_in_namespaces + 1
    return replace(scope, partitions=[*scope.partitions, added], skills_in_namespaces=skills)


def _recount(scope: Scope, gone: Candidate | None, come: Candidate | None) -> Scope:
    counts = scope.counts.copy()
    for skill, change in ((gone, -1), (come, 1)):
        if skill:
            counts[np.isin(scope.terms, unpack_terms(skill.terms)[0])] += change
    return replace(scope, counts=counts.clip(0))
