"""Near-duplicates of a version that is being published."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from app.infra.registry import Registry
from app.skills.search_index.features import Features
from app.skills.search_index.nearest import SCAN_PER_LOOK_UP, fetch_by_index, nearest_statement
from app.skills.search_index.packing import binary_cursor, pack_vector, unpack_ids
from app.skills.search_index.unspaced import unspaced_share
from app.skills.search_index.words import Ids

MIN_SIMILARITY = 0.85
MAX_SIMILAR = 5
_NEIGHBOURS = 8
# Pending versions are in no index, so only the latest are compared.
_RECENT_PENDING = 200

_STATEMENT = f"""
    WITH scope AS (SELECT * FROM search_shelves WHERE namespace_id = %(namespace)s),
    plan AS (
        SELECT sum(skills) ^ 2 <= {SCAN_PER_LOOK_UP} * (SELECT sum(skills) FROM search_shelves)
            AS scan FROM scope),
    found AS (
        SELECT skill_id, number FROM ({{by_scan}}) served WHERE (SELECT scan FROM plan)
        UNION ALL
        SELECT skill_id, number FROM ({{by_hnsw}}) served WHERE NOT (SELECT scan FROM plan)
        UNION ALL (
            SELECT skill_id, number FROM versions
            WHERE namespace_id = %(namespace)s AND status = 'pending'
              AND author_id = coalesce(%(author)s::int4, author_id)
            ORDER BY created_at DESC LIMIT {_RECENT_PENDING})),
    nearest AS (
        SELECT skill_id, number, (
            SELECT -(embedding <#> %(vector)s::halfvec) FROM search_vectors v
            WHERE (v.namespace_id, v.skill_id, v.number, v.model_id)
                = (%(namespace)s, found.skill_id, found.number, {{model_id:d}})) AS cosine
        FROM found ORDER BY cosine DESC NULLS LAST LIMIT {_NEIGHBOURS})
    SELECT (SELECT name FROM skills WHERE namespace_id = %(namespace)s AND id = nearest.skill_id),
           number, cosine,
           (SELECT phrases FROM search_documents d
            WHERE (d.namespace_id, d.skill_id, d.number)
                = (%(namespace)s, nearest.skill_id, nearest.number))
    FROM nearest WHERE cosine IS NOT NULL
"""


class Similar(NamedTuple):
    name: str
    version: int
    similarity: float


def similar(
    registry: Registry, namespace_id: int, features: Features, *, name: str, pending_by: int | None
) -> list[Similar]:
    """Skills other than `name` that say the same. While the embedder is down, none are found.

    Served versions count, and the pending ones of the author `pending_by`, or with None of all.
    """
    model = features.model
    if model is None or model.calibration is None or features.vector is None:
        return []
    statement = _statement(model.id, model.calibration.dimensions)
    values = {
        "namespace": namespace_id,
        "author": pending_by,
        "vector": pack_vector(features.vector),
    }
    with registry.db.driver() as connection:
        rows = fetch_by_index(binary_cursor(connection), statement, values)
    trust = model.calibration.trust(unspaced_share(features.passage))
    best: dict[str, Similar] = {}
    for other, number, cosine, phrases in rows:
        in_meaning = trust * model.calibration.likeness(cosine)
        similarity = max(in_meaning, overlap(features.phrases, unpack_ids(phrases)))
        if other != name and similarity >= MIN_SIMILARITY:
            found = Similar(other, number, round(min(similarity, 1.0), 3))
            best[other] = max(found, best.get(other, found), key=lambda item: item.similarity)
    return sorted(best.values(), key=lambda item: (-item.similarity, item.name))[:MAX_SIMILAR]


def overlap(ours: Ids, theirs: Ids) -> float:
    """Dice's coefficient: 1 for the same phrases, 0 for none in common."""
    shared = np.intersect1d(ours, theirs, assume_unique=True).size
    return 2 * shared / max(ours.size + theirs.size, 1)


@lru_cache
def _statement(model_id: int, dimensions: int) -> str:
    by_scan, by_hnsw = (
        nearest_statement(model_id, dimensions, "%(vector)s::halfvec", str(_NEIGHBOURS), scan=scan)
        for scan in (True, False)
    )
    return _STATEMENT.format(by_scan=by_scan, by_hnsw=by_hnsw, model_id=model_id)
