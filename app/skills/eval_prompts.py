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
from app.skills.search_index.packing import Packed, binary_cursor, pack_terms
from app.skills.search_index.prompts import terms_of_prompt, without_prompt

MAX_INDEXED = 20
# A version might take a prompt if it has this share of the match that the prompt's own skill has.
RIVAL_SHARE = 0.7


class Unrouted(NamedTuple):
    key: VersionKey
    name: str
    cases: Sequence[Case]
    features: Features


class Rival(NamedTuple):
    """Another served skill's prompt."""

    skill_id: int
    number: int
    position: int
    text: str


def prompts_to_index(cases: Sequence[Case]) -> list[str]:
    return [case.prompt for case in _distinct(cases) if not case.is_negative][:MAX_INDEXED]


def route_later(session: Session, versions: Sequence[Unrouted]) -> None:
    """They are of one namespace. None is served yet, so none can take a prompt from another."""
    cursor = binary_cursor(session)
    has_prompts = (
        cursor.execute(eval_queries.ANY_PROMPT, versions[0].key[:1]).fetchone() is not None
    )
    for key, name, cases, features in versions:
        terms = pack_terms(features.terms, features.weights)
        has_rivals = has_prompts and bool(find_rivals(session, key, name, terms, limit=1))
        if cases or has_rivals:
            _store_prompts(session, key, _distinct(cases), features)
            cursor.execute(eval_queries.INSERT_ROUTING, [*key, has_rivals])
            jobs.enqueue(session, RouteVersion(**key._asdict()))


def find_rivals(
    session: Session, key: VersionKey, name: str, terms: bytes, limit: int
) -> list[Rival]:
    """The prompts whose words the version comes close to, the closest first."""
    values = key._asdict() | {"name": name, "terms": terms, "share": RIVAL_SHARE, "limit": limit}
    return list(map(Rival._make, binary_cursor(session).execute(eval_queries.RIVALS, values)))


def stored_terms(session: Session, key: VersionKey) -> bytes | None:
    """None once the version is purged."""
    row = binary_cursor(session).execute(eval_queries.STORED_TERMS, key).fetchone()
    return Packed(row[0]) if row else None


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
