"""The part of routing that runs during a publish.

It stores the version's eval prompts, and estimates from keywords whether the version might take
another skill's prompts. The searches that decide run later, in `app.evidence.evals.routing`.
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
# A version might take another skill's prompt if its keyword match with the prompt is more than this
# share of that skill's own match.
RIVAL_SHARE = 0.7
# Any edit changes a text's length, and so moves every term's weight by up to about this much. A
# smaller increase does not count as a gain.
_DRIFT = 0.01


class Unrouted(NamedTuple):
    key: VersionKey
    name: str
    cases: Sequence[Case]
    features: Features


class Rival(NamedTuple):
    """A prompt that a version might take. Its owner is served, or is held only by routing."""

    skill_id: int
    number: int
    position: int
    text: str
    is_served: bool


def prompts_to_index(cases: Sequence[Case]) -> list[str]:
    return [case.prompt for case in _distinct(cases) if not case.is_negative][:MAX_INDEXED]


def route_later(session: Session, versions: Sequence[Unrouted]) -> None:
    """Stores the versions' prompts and queues their routing. They must share a namespace.

    All prompts are stored first, so that versions which arrive together are checked against each
    other.
    """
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
    """Other skills' prompts that the version's `terms` match well, the best match first.

    With `gained`, only prompts that contain one of the gained terms are returned.
    """
    values = key._asdict() | {"name": name, "terms": terms, "gained": gained}
    values |= {"share": RIVAL_SHARE, "limit": limit}
    return list(map(Rival._make, binary_cursor(session).execute(eval_queries.RIVALS, values)))


def stored_terms(session: Session, key: VersionKey) -> bytes | None:
    """None once the version is purged."""
    row = binary_cursor(session).execute(eval_queries.STORED_TERMS, key).fetchone()
    return Packed(row[0]) if row else None


def _gained_terms(session: Session, key: VersionKey, features: Features) -> bytes | None:
    """The terms whose weights rose since the served version, or None if all terms matter.

    If a version embeds the same text as the served version, only those terms can win it a prompt.
    Any other version gets None.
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
    """The first case for each prompt, since a trigger file often repeats those of `evals.json`."""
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
