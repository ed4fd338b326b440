"""A namespace's term counts, and its lists of served skills by term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.skills.search_index.names import keys_of_skill
from app.skills.search_index.packing import Cursor, pack_array
from app.skills.search_index.queries import (
    ADD_TO_TERM_COUNTS,
    DELETE_POSTINGS,
    DELETE_TERMS,
    INSERT_POSTINGS,
)
from app.skills.search_index.words import Ids, Weights

# A skill is listed under its strongest terms, and under every term that is still rare. Once it
# is a candidate it is scored on all of them.
STRONGEST_TERMS = 64
RARE_TERM_SKILLS = 32


@dataclass(frozen=True)
class Listing:
    skill_id: int
    number: int
    partition: int
    name: str
    title: str | None
    terms: Ids
    weights: Weights


def rarity(skills_with_term: NDArray[np.integer], skills: int) -> NDArray[np.floating]:
    """BM25's inverse document frequency."""
    return np.log1p((skills - skills_with_term + 0.5) / (skills_with_term + 0.5))


def add(cursor: Cursor, namespace_id: int, listings: Sequence[Listing], skills: int) -> None:
    """`skills` is the number of served skills in the namespace, including these."""
    terms, added, counts = _change_counts(cursor, namespace_id, listings, 1)
    # Whether a term is rare depends on the skills that were listed before. The counts are therefore
    # advanced skill by skill, so that a batch treats the same terms as rare as separate publishes
    # would.
    so_far = counts - added
    chosen = []
    for listing in listings:
        at = np.searchsorted(terms, listing.terms)
        so_far[at] += 1
        listed = so_far[at] <= RARE_TERM_SKILLS
        strength = listing.weights * np.sqrt(rarity(counts[at], skills))
        listed[np.argsort(-strength)[:STRONGEST_TERMS]] = True
        chosen.append(_postings(listing, listed))
    _send(cursor, INSERT_POSTINGS, namespace_id, chosen)


def remove(cursor: Cursor, namespace_id: int, listings: Sequence[Listing]) -> None:
    terms, _, counts = _change_counts(cursor, namespace_id, listings, -1)
    cursor.execute(DELETE_TERMS, [namespace_id, pack_array(terms[counts <= 0])], prepare=False)
    everything = [_postings(item, np.ones(len(item.terms), bool)) for item in listings]
    _send(cursor, DELETE_POSTINGS, namespace_id, everything, prepare=False)


def are_whole(postings: set[tuple[int, float]], listing: Listing) -> bool:
    """Whether `add` could have written these postings for the skill.

    `add` chose terms by the counts of that moment, so only the number of terms can be checked.
    """
    keys = {(-key, 1.0) for key in keys_of_skill(listing.name, listing.title)}
    terms = set(zip(listing.terms.tolist(), listing.weights.tolist(), strict=True))
    return postings - terms == keys and len(postings & terms) >= min(STRONGEST_TERMS, len(terms))


def _change_counts(
    cursor: Cursor, namespace_id: int, listings: Sequence[Listing], sign: int
) -> tuple[Ids, NDArray[np.int64], NDArray[np.int64]]:
    """The listings' terms, in how many of them each is, and each one's new count."""
    terms, held = np.unique(np.concatenate([item.terms for item in listings]), return_counts=True)
    cursor.execute(ADD_TO_TERM_COUNTS, [namespace_id, pack_array(terms), pack_array(sign * held)])
    counts: dict[int, int] = dict(cursor.fetchall())
    return terms, held, np.array([counts[term] for term in terms.tolist()], np.int64)


def _postings(listing: Listing, listed: NDArray[np.bool_]) -> NDArray[np.float64]:
    # Negative ids keep a name's keys apart from the terms.
    keys = -np.fromiter(keys_of_skill(listing.name, listing.title), np.int32)
    rows = np.empty((listed.sum() + len(keys), 5))
    rows[:] = listing.partition, 0, 1, listing.skill_id, listing.number
    rows[:, 1] = np.concatenate([listing.terms[listed], keys])
    rows[: listed.sum(), 2] = listing.weights[listed]
    return rows


def _send(
    cursor: Cursor,
    statement: str,
    namespace_id: int,
    postings: list[NDArray[np.float64]],
    prepare: bool | None = None,
) -> None:
    rows = np.concatenate(postings)
    # Rows that are written in index order touch fewer pages.
    columns = rows[np.lexsort(rows.T[2::-1])].T
    types = ("int4", "int4", "float4", "int8", "int4")
    cursor.execute(statement, [namespace_id, *map(pack_array, columns, types)], prepare=prepare)
