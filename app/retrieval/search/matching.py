"""Step 4: compare a query with its candidates. Arrays have a row for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from app.infra.providers.embedders import Vectors
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.scope import Scope
from app.skills.search_index.names import MIN_TYPO_LENGTH, compact
from app.skills.search_index.packing import (
    pack_ids,
    split_terms,
    unpack_ids,
    unpack_vectors,
    unpack_weights,
)
from app.skills.search_index.words import Ids, Weights, signed_ids

# From this length on, a name may have two typos, and a near miss is unlikely to be another word.
_LONG_NAME = 12
_SIEVE_MASK = 0xFFFF
# The value of `Matches.named` for a name in another spelling, and for a name with one typo.
_RESPELT = 0.75
_ONE_TYPO = 0.5
# A one-word query is not treated as a typo if more than one skill in this many has the word.
_SKILLS_PER_USE = 2000


@dataclass(frozen=True)
class Matches:
    # How many skills were searched.
    skills: int
    # For each of the query's terms: its rarity, and its weight in each candidate.
    rarity: Weights
    terms: Weights
    # Whether the candidate has each of the query's phrases.
    phrases: Weights
    # Whether each term is in its name and its description, and how many terms those have.
    in_name: Weights
    name_size: Ids
    in_description: Weights
    description_size: Ids
    # Whether each term is in either of those two.
    in_summary: Weights
    # Whether each term is one that its description mentions only to rule it out.
    excluded: Weights
    # Rows are zero where the candidate or the query has no vector, and so is `trust`.
    vectors: Vectors
    cosine: Weights
    meaning: Weights
    trust: Weights
    # 1 if the query is the candidate's name, less for another spelling or a typo, and otherwise 0.
    named: Weights


def match(
    scope: Scope, query: Query, vector: Vectors | None, candidates: Sequence[Candidate]
) -> Matches:
    terms, weights = zip(*(split_terms(item.terms) for item in candidates), strict=True)
    vectors = np.zeros((len(candidates), 0 if vector is None else len(vector)), np.float32)
    cosine, meaning, trust = np.zeros((3, len(candidates)), np.float32)
    if vector is not None and (calibration := scope.model.calibration):
        embedded = [row for row, item in enumerate(candidates) if item.embedding]
        packed = [item.embedding for item in candidates if item.embedding]
        vectors[embedded], trust[embedded] = unpack_vectors(packed, len(vector)), scope.trust(query)
        cosine = vectors @ vector
        meaning = np.maximum(calibration.meaning(cosine), 0, dtype=np.float32)
    # One search for all three is quicker than three searches.
    summaries = [
        *(item.name_terms for item in candidates),
        *(item.description_terms for item in candidates),
        *(_exclusion_terms(item.exclusion or "") for item in candidates),
    ]
    shape = 3, len(candidates), len(query.terms)
    in_name, in_description, in_exclusion = _find(query.terms, summaries).reshape(shape)
    name_size, description_size, _ = _sizes(summaries).reshape(3, -1)
    in_summary = np.maximum(in_name, in_description)
    excluded = in_exclusion * (1 - in_summary)
    return Matches(
        skills=scope.skills,
        rarity=scope.rarity(query.terms),
        terms=_find(query.terms, terms, unpack_weights(b"".join(weights))) * (1 - excluded),
        phrases=_find(query.phrases, [item.phrases for item in candidates]),
        in_name=in_name,
        name_size=name_size,
        in_description=in_description,
        description_size=description_size,
        in_summary=in_summary,
        excluded=excluded,
        vectors=vectors,
        cosine=cosine,
        meaning=meaning,
        trust=trust,
        named=_named(scope, query, candidates),
    )


@lru_cache(maxsize=4096)
def _exclusion_terms(exclusion: str) -> bytes:
    return pack_ids(np.abs(signed_ids(exclusion)))


def _sizes(packed: Sequence[bytes]) -> Ids:
    return np.fromiter(map(len, packed), np.int32, len(packed)) // 4


def _find(wanted: Ids, packed: Sequence[bytes], values: Weights | None = None) -> Weights:
    """A matrix with 1, or the id's value, where a candidate's packed ids hold a wanted one."""
    found = np.zeros((len(packed), len(wanted)), np.float32)
    ids = unpack_ids(b"".join(packed))
    # Few of the ids are wanted. A table of the wanted ids' low bits rejects the rest faster than
    # a binary search would.
    sieve: NDArray[np.bool_] = np.zeros(_SIEVE_MASK + 1, bool)
    sieve[wanted & _SIEVE_MASK] = True
    places = sieve.take(ids & _SIEVE_MASK).nonzero()[0]
    sieved = ids[places]
    columns = wanted.searchsorted(sieved) % max(len(wanted), 1)
    same = wanted[columns] == sieved
    places, columns = places[same], columns[same]
    rows = _sizes(packed).cumsum().searchsorted(places, side="right")
    found[rows, columns] = 1 if values is None else values[places]
    return found


def _named(scope: Scope, query: Query, candidates: Sequence[Candidate]) -> Weights:
    named = np.zeros(len(candidates), np.float32)
    if not query.name:
        return named
    typos = _typos_allowed(scope, query)
    for row, item in enumerate(candidates):
        distance = OSA.distance(query.name, item.name.replace("-", ""), score_cutoff=typos)
        if query.text == item.name:
            named[row] = 1
        elif distance == 0 or (item.title and query.name == compact(item.title)):
            named[row] = _RESPELT
        elif distance <= typos:
            named[row] = _ONE_TYPO / distance
    # If the query spells one candidate's name correctly, it is not a typo of another's.
    return np.where(named >= min(named.max(), _RESPELT), named, 0)


def _typos_allowed(scope: Scope, query: Query) -> int:
    if len(query.name) >= _LONG_NAME:
        return 2
    if len(query.name) < MIN_TYPO_LENGTH or query.is_everyday.all():
        return 0
    # A word that skills use is taken as meant: "docker" is no typo of the name "mocker".
    is_word = (
        len(query.terms) == 1 and scope.count(query.terms)[0] > scope.skills // _SKILLS_PER_USE
    )
    return 0 if is_word else 1
