"""Embedding the versions that have no vector: after an outage, or for a new model."""

from collections.abc import Iterator
from typing import Any

from app.errors import Unavailable
from app.infra.db.tables import VersionKey
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.calibration import calibrate
from app.skills.search_index.documents import embed_later
from app.skills.search_index.models import (
    MODEL_LOCK,
    Model,
    active_model,
    embed_passages,
    make_ready,
)
from app.skills.search_index.packing import binary_cursor, pack_vector

BATCH_SIZE = 32
RETRY_SECONDS = 5

_MISSING = """
    FROM search_documents d WHERE NOT EXISTS (
        SELECT FROM search_vectors v
        WHERE (v.namespace_id, v.skill_id, v.number, v.model_id)
            = (d.namespace_id, d.skill_id, d.number, %(model)s))
"""
_NEXT_BATCH = f"""
    SELECT namespace_id, skill_id, number, passage {_MISSING}
      AND (namespace_id, skill_id, number) > (%(namespace_id)s, %(skill_id)s, %(number)s)
    ORDER BY namespace_id, skill_id, number LIMIT {BATCH_SIZE}
"""
# The skill's lock keeps its version from being served, withdrawn or purged meanwhile.
_LOCK_SKILL = "SELECT FROM skills WHERE namespace_id = %s AND id = %s FOR SHARE"
_WRITE_VECTOR = """
    INSERT INTO search_vectors (namespace_id, skill_id, number, model_id, shelf, embedding)
    SELECT namespace_id, skill_id, number, m.id, e.shelf, %s::halfvec
    FROM search_documents LEFT JOIN search_entries e USING (namespace_id, skill_id, number)
    JOIN embedding_models m ON m.id = %s AND m.state <> 'retired'
    WHERE (namespace_id, skill_id, number) = (%s, %s, %s)
    ON CONFLICT DO NOTHING
"""


def embed_missing(registry: Registry) -> None:
    """The job. However long the embedder is down, it tries again."""
    try:
        for _ in backfill(registry, ready(registry, active_model(registry))):
            pass
    except Unavailable:
        with registry.db.transaction() as session:
            embed_later(session, RETRY_SECONDS)


def ready(registry: Registry, model: Model) -> Model:
    if model.calibration is not None:
        return model
    embedder = registry.embedders.get(model.spec)
    return make_ready(registry, model, calibrate(embedder, model.spec, patient=True))


def count_missing(registry: Registry, model: Model) -> int:
    with registry.db.driver() as connection:
        ((count,),) = connection.execute(f"SELECT count(*) {_MISSING}", {"model": model.id})
    return int(count)


def backfill(registry: Registry, model: Model) -> Iterator[int]:
    """Go through the versions once. Yields the size of each batch, once it is committed."""
    after: dict[str, Any] = VersionKey(0, 0, 0)._asdict()
    while True:
        with registry.db.driver() as connection:
            rows = connection.execute(_NEXT_BATCH, after | {"model": model.id}).fetchall()
        if not rows:
            return
        keys = [VersionKey(*row[:3]) for row in rows]
        vectors = embed_passages(registry, model, [row[3] for row in rows], patient=True)
        for key, vector in zip(keys, vectors, strict=True):
            _write(registry, model, key, vector)
        after = keys[-1]._asdict()
        yield len(rows)


def _write(registry: Registry, model: Model, key: VersionKey, vector: Vectors) -> None:
    # One skill to a transaction: holding several locks could deadlock with a bulk review.
    with registry.db.transaction() as session:
        cursor = binary_cursor(session)
        cursor.execute(_LOCK_SKILL, key[:2])
        cursor.execute(f"SELECT pg_advisory_xact_lock_shared({MODEL_LOCK})")
        cursor.execute(_WRITE_VECTOR, [pack_vector(vector), model.id, *key])
