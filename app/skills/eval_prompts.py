"""What a publish does for routing: it keeps the prompts, and sees if the version might take any.

The searches themselves run later, in `app.evidence.evals.routing`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import VersionKey
from app.infra.job_types import RouteVersion
from app.skill_format.evals import Case
from app.skills import eval_queries
from app.skills.search_index import Features
from app.skills.search_index.packing import Packed, binary_cursor, pack_terms, unpack_terms
from app.skills.search_index.prompts import terms_of_prompt, without_prompt

MAX_INDEXED = 20
# A version might take a prompt if it has this share of the match that the prompt's own skill has.
RIVAL_SHARE = 0.7
# Any edit changes a text's length, and so moves every term's weight by up to about this much.
_DRIFT = 0.01


class Unrouted(NamedTuple):
    key: VersionKey
    name: str
    cases: Sequence[Case]
    features: Features


class Rival(NamedTuple):
    """A prompt of another skill's version, which is served or waits only for its own routing."""

    skill_id: int
    number: int
    position: int
    text: str
    is_served: bool


def prompts_to_index(cases: Sequence[Case]) -> list[str]:
    return [case.prompt for case in _distinct(cases) if not case.is_negative][:MAX_INDEXED]


def route_later(session: Session, versions: Sequence[Unrouted]) -> None:
    """They are of one namespace. All prompts are stored first, so that each meets the others'."""
    cursor = binary_cursor(session)
    for key, _, cases, features in versions:
        _store_prompts(session, key, _distinct(cases), features)
    if cursor.execute(eval_queries.ANY_PROMPT, versions[0].key[:1]).fetchone() is None:
        return
    for key, name, cases, features in versions:
        terms = pack_terms(features.terms, features.weights)
        gained = _gained_terms(session, key, features)
        has_rivals = bool(find_rivals(session, key, name, terms, limit=1, gained=gained))
        if cases or has_rivals:
            cursor.execute(eval_queries.INSERT_ROUTING, [*key, has_rivals])
            jobs.enqueue(session, RouteVersion(**key._asdict()))


def find_rivals(
    session: Session,
    key: VersionKey,
    name: str,
    terms: bytes,
    limit: int,
    gained: bytes | None = None,
) -> list[Rival]:
    """The prompts whose words the version comes close to, the closest first.

    With `gained`, only those that hold one of these terms.
    """
    values = key._asdict() | {"name": name, "terms": terms, "gained": gained}
    values |= {"share": RIVAL_SHARE, "limit": limit}
    return list(map(Rival._make, binary_cursor(session).execute(eval_queries.RIVALS, values)))


def stored_terms(session: Session, key: VersionKey) -> bytes | None:
    """None once the version is purged."""
    row = binary_cursor(session).execute(eval_queries.STORED_TERMS, key).fetchone()
    return Packed(row[0]) if row else None


def _gained_terms(session: Session, key: VersionKey, features: Features) -> bytes | None:
    """A revision that is embedded as the served version is can take a prompt only by new words.

    None for any other version.
    """
    if key.number == 1:
        return None
    query = eval_queries.SERVED_TERMS_OF_SAME_MEANING
    values = [*key[:2], features.passage, features.exclusion]
    if (row := binary_cursor(session).execute(query, values).fetchone()) is None:
        return None
    served_terms, served_weights = unpack_terms(row[0])
    _, own, served = np.intersect1d(features.terms, served_terms, return_indices=True)
    gains = features.weights.copy()
    gains[own] -= served_weights[served]
    return pack_terms(features.terms[gains > _DRIFT], gains[gains > _DRIFT])


def _distinct(cases: Sequence[Case]) -> list[Case]:
    """A trigger file often repeats the prompts of `evals.json`."""
    first: dict[str, Case] = {}
    for case in cases:
        first.setdefault(case.prompt, case)
    return list(first.values())


def _store_prompts(
    session: Session, key: VersionKey, cases: Sequence[Case], features: Features
) -> None:
    indexed, rows = set(prompts_to_index(cases)), []
    for position, case in enumerate(cases):
        terms, weights = features.terms, features.weights
        if is_indexed := case.prompt in indexed:
            terms, weights = without_prompt(terms, weights, case.prompt)
        asked = terms_of_prompt(case.prompt)
        own_match = float(weights[np.isin(terms, asked)].sum())
        packed = pack_terms(asked, np.ones(len(asked), np.float32))
        labels = case.is_negative, is_indexed, list(case.also_fits)
        rows.append([*key, position, case.prompt, *labels, packed, own_match])
    if rows:
        binary_cursor(session).executemany(eval_queries.INSERT_PROMPT, rows)
