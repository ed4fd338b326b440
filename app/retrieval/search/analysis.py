"""Step 1: read a query."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.everyday import EVERYDAY_TERMS
from app.skills.search_index.names import MAX_NAME_LENGTH, compact
from app.skills.search_index.unspaced import non_latin_share, unspaced_share
from app.skills.search_index.words import Ids, Weights, signed_ids, tokens_of

MAX_TERMS = 512
MAX_PHRASES = 2048
# A task says what it is about before it goes into detail, so early terms count more. The first
# term's weight is 1 + EARLY_BONUS, and the bonus has halved after EARLY_TERMS terms.
EARLY_BONUS = 2.0
EARLY_TERMS = 20
MIN_PART_TERMS = 3
MAX_PARTS = 64
_MAX_WORDS_IN_NAME = 10

_CLAUSE_END = re.compile(r"[.!?;:,]\s|\s(?:and|then)\s|[\n\u3001\u3002\uff0c\uff1b]")
_FEW_KEYWORDS = re.compile(r"\S+(?: \S+)?(?<![.!?])")


@dataclass(frozen=True)
class Query:
    text: str
    # Ids are in ascending order. An id's emphasis is higher if it comes early or is repeated.
    terms: Ids
    emphasis: Weights
    phrases: Ids
    phrase_emphasis: Weights
    # A part is a clause, or several short ones. Each part has a row, with 1 for the terms and
    # phrases in it. A query of only one part has no rows.
    part_terms: Weights
    part_phrases: Weights
    # Whether each term is a whole identifier, such as `read_csv`.
    is_identifier: NDArray[np.bool_]
    # Whether each term is a word that people say to an agent on any subject, such as "continue".
    is_everyday: NDArray[np.bool_]
    # Whether the query is one or two words without closing punctuation.
    is_keywords: bool
    # The query as a compact name, or "" if it is too long to be one.
    name: str
    unspaced_share: float
    non_latin_share: float


def read_query(text: str) -> Query:
    clauses = [signed_ids(clause) for clause in _CLAUSE_END.split(text)]
    signed = np.concatenate(clauses)
    tokens = tokens_of(signed)
    terms, emphasis = _emphasise(tokens.terms, MAX_TERMS)
    phrases, phrase_emphasis = _emphasise(tokens.phrases, MAX_PHRASES)
    is_identifier = np.zeros(len(terms), bool)
    is_identifier[_places(terms, -signed[signed < 0])[0]] = True
    parts = _number_parts([len(clause) for clause in clauses])
    count = int(parts.max(initial=0)) + 1
    are_keywords = _FEW_KEYWORDS.fullmatch(text) and len(signed) >= len(text.split())
    may_be_name = len(text) <= 2 * MAX_NAME_LENGTH and len(text.split()) <= _MAX_WORDS_IN_NAME
    return Query(
        text=text,
        terms=terms,
        emphasis=emphasis,
        phrases=phrases,
        phrase_emphasis=phrase_emphasis,
        part_terms=_by_part(terms, tokens.terms, parts, count),
        part_phrases=_by_part(phrases, tokens.phrases, parts[signed >= 0][1:], count),
        is_identifier=is_identifier,
        is_everyday=_places(EVERYDAY_TERMS, terms)[1],
        is_keywords=bool(are_keywords),
        name=compact(text) if may_be_name else "",
        unspaced_share=unspaced_share(text),
        non_latin_share=non_latin_share(text),
    )


def strongest(weights: Weights, count: int) -> Ids:
    """The positions of the largest weights, ascending."""
    return np.sort(np.argsort(-weights, kind="stable")[:count]).astype(np.int32)


def _emphasise(sequence: Ids, limit: int) -> tuple[Ids, Weights]:
    ids, first, repeats = np.unique(sequence, return_index=True, return_counts=True)
    early = 1 + EARLY_BONUS * EARLY_TERMS / (EARLY_TERMS + first)
    emphasis = ((1 + np.log(repeats)) * early).astype(np.float32)
    if len(ids) <= limit:
        return ids, emphasis
    kept = strongest(emphasis, limit)
    return ids[kept], emphasis[kept]


def _number_parts(clause_sizes: list[int]) -> Ids:
    """Each term's part. Short clauses are joined to their neighbours."""
    least = max(MIN_PART_TERMS, sum(clause_sizes) / MAX_PARTS)
    sizes = [0]
    for size in clause_sizes:
        if sizes[-1] >= least:
            sizes.append(0)
        sizes[-1] += size
    if len(sizes) > 1 and sizes[-1] < MIN_PART_TERMS - 1:
        sizes[-2:] = [sum(sizes[-2:])]
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def _by_part(ids: Ids, sequence: Ids, parts: Ids, count: int) -> Weights:
    if count < 2:
        return np.zeros((0, len(ids)), np.float32)
    held = np.zeros((count, len(ids)), np.float32)
    columns, kept = _places(ids, sequence)
    held[parts[kept], columns] = 1
    return held


def _places(ids: Ids, sequence: Ids) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where in `ids` the items of `sequence` are, and which of them are there at all."""
    places = ids.searchsorted(sequence) % max(len(ids), 1)
    kept = ids[places] == sequence
    return places[kept], kept
