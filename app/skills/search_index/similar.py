"""Near-duplicates of a version that is being published."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index import nearest_queries as queries
from app.skills.search_index.features import Features
from app.skills.search_index.packing import (
    Cursor,
    binary_cursor,
    pack_array,
    pack_vector,
    unpack_ids,
    unpack_vector,
)
from app.skills.search_index.unspaced import non_latin_share
from app.skills.search_index.words import Ids

MIN_SIMILARITY = 0.85
MAX_SIMILAR = 5

# A stored version's skill id and number, or the name of one that is being published.
_Key = tuple[int, int] | str


class Similar(NamedTuple):
    name: str
    # None for a version that is being published at the same time, and has no number yet.
    version: int | None
    similarity: float


class _Other(NamedTuple):
    name: str
    version: int | None
    phrases: Ids


def similar(
    registry: Registry, namespace_id: int, new: Mapping[str, Features], *, pending_by: int | None
) -> dict[str, list[Similar]]:
    """For each new version by name, other skills that say the same. Empty if the embedder is down.

    Each is compared with the served versions, with the new versions before it, and with the pending
    versions of the author `pending_by`, or of all authors if that is None.
    """
    vectors = {name: each.vector for name, each in new.items() if each.vector is not None}
    model = next((each.model for each in new.values()), None)
    if model is None or model.calibration is None:
        return {}
    values = {"namespace": namespace_id, "author": pending_by, "model": model.id}
    statement = queries.similar_statement(model.id, model.calibration.dimensions)
    with registry.db.driver() as connection, connection.transaction():
        cursor = binary_cursor(connection)
        cursor.execute(queries.INDEX_SETTINGS, prepare=True)
        nearest = _nearest(cursor, statement, values, vectors)
        stored = {key for each in nearest.values() for key in each if isinstance(key, tuple)}
        others = _load(cursor, namespace_id, list(stored))
    others |= {name: _Other(name, None, each.phrases) for name, each in new.items()}
    found = {}
    for name, cosines in nearest.items():
        trust = model.calibration.trust(non_latin_share(new[name].passage))
        in_meaning = [
            (others[key], trust * model.calibration.likeness(cosine))
            for key, cosine in cosines.items()
            if key in others and others[key].name != name
        ]
        found[name] = _most_similar(new[name].phrases, in_meaning)
    return found


def _nearest(
    cursor: Cursor, statement: str, values: dict[str, int | None], vectors: Mapping[str, Vectors]
) -> dict[str, dict[_Key, float]]:
    """The cosines of each vector's nearest neighbours."""
    pending = cursor.execute(queries.RECENT_PENDING, values, prepare=True).fetchall()
    keys: list[_Key] = [*((skill_id, number) for skill_id, number, _ in pending), *vectors]
    unindexed = np.stack([*(unpack_vector(row[2]) for row in pending), *vectors.values()])
    look_ups = [values | {"vector": pack_vector(vector)} for vector in vectors.values()]
    cursor.executemany(statement, look_ups, returning=True)
    nearest = {}
    for place, (name, vector) in enumerate(vectors.items()):
        cosines = np.einsum("ij,j->i", unindexed[: len(pending) + place], vector)
        found = {keys[at]: float(cosines[at]) for at in np.argsort(-cosines)[: queries.NEIGHBOURS]}
        found |= {(skill_id, number): cosine for skill_id, number, cosine in cursor.fetchall()}
        nearest[name] = dict(sorted(found.items(), key=lambda item: -item[1])[: queries.NEIGHBOURS])
        cursor.nextset()
    return nearest


def _load(cursor: Cursor, namespace_id: int, keys: Sequence[tuple[int, int]]) -> dict[_Key, _Other]:
    values = {
        "namespace": namespace_id,
        "skills": pack_array([skill_id for skill_id, _ in keys], "int8"),
        "numbers": pack_array([number for _, number in keys]),
    }
    rows = cursor.execute(queries.NAMES_AND_PHRASES, values, prepare=True)
    return {(id_, n): _Other(name, n, unpack_ids(phrases)) for id_, n, name, phrases in rows}


def _most_similar(phrases: Ids, in_meaning: Sequence[tuple[_Other, float]]) -> list[Similar]:
    best: dict[str, Similar] = {}
    for other, likeness in in_meaning:
        similarity = max(likeness, overlap(phrases, other.phrases))
        if similarity >= MIN_SIMILARITY:
            found = Similar(other.name, other.version, round(min(similarity, 1.0), 3))
            best[other.name] = max(found, best.get(other.name, found), key=lambda s: s.similarity)
    return sorted(best.values(), key=lambda item: (-item.similarity, item.name))[:MAX_SIMILAR]


def overlap(ours: Ids, theirs: Ids) -> float:
    """Dice's coefficient: 1 for the same phrases, 0 for none in common."""
    shared = np.intersect1d(ours, theirs, assume_unique=True).size
    return 2 * shared / max(ours.size + theirs.size, 1)
