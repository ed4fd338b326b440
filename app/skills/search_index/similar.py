"""Near-duplicates of a version that is being published."""

from typing import NamedTuple

import numpy as np

from app.infra.registry import Registry
from app.skills.search_index.features import Features
from app.skills.search_index.nearest import fetch_by_index
from app.skills.search_index.nearest_queries import similar_statement
from app.skills.search_index.packing import binary_cursor, pack_vector, unpack_ids
from app.skills.search_index.unspaced import unspaced_share
from app.skills.search_index.words import Ids

MIN_SIMILARITY = 0.85
MAX_SIMILAR = 5


class Similar(NamedTuple):
    name: str
    version: int
    similarity: float


def similar(
    registry: Registry, namespace_id: int, features: Features, *, name: str, pending_by: int | None
) -> list[Similar]:
    """Skills other than `name` that say the same. While the embedder is down, none are found.

    Served versions are compared, and so are the pending versions of the author `pending_by`. If
    that is None, all authors' pending versions are compared.
    """
    model = features.model
    if model is None or model.calibration is None or features.vector is None:
        return []
    statement = similar_statement(model.id, model.calibration.dimensions)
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
