"""Embedding the versions that have no vector: after an outage, or for a new model."""

import logging
from collections.abc import Iterator

from sqlalchemy import ColumnElement, exists, func, select, tuple_

from app.errors import Unavailable
from app.infra.db.tables import (
    EmbeddingModel,
    Namespace,
    SearchDocument,
    SearchVector,
    Skill,
    VersionKey,
)
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.calibration import calibrate
from app.skills.search_index.documents import embed_later
from app.skills.search_index.features import embed_skills
from app.skills.search_index.models import (
    Model,
    active_model,
    make_ready,
)
from app.skills.search_index.packing import binary_cursor, pack_vector
from app.skills.search_index.queries import SHARE_MODEL_LOCK, WRITE_MISSING_VECTOR

BATCH_SIZE = 32
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


def embed_missing(registry: Registry) -> None:
    """Runs the `EmbedMissing` job, which queues itself again while the embedder is down."""
    try:
        for _ in backfill(registry, _calibrated(registry, active_model(registry))):
            pass
    except Unavailable:
        with registry.db.transaction() as session:
            embed_later(session, RETRY_SECONDS)


def _calibrated(registry: Registry, model: Model) -> Model:
    if model.calibration is not None:
        return model
    embedder = registry.embedders.get(model.spec)
    return make_ready(registry, model, calibrate(embedder, model.spec, patient=True))


def count_missing(registry: Registry, model: Model) -> int:
    with registry.db.read() as session:
        return session.scalars(
            select(func.count()).select_from(SearchDocument).where(_lacks_vector(model.id))
        ).one()


def backfill(registry: Registry, model: Model) -> Iterator[int]:
    """Go through the versions once. Yields how many of each batch it has embedded."""
    columns = (SearchDocument.namespace_id, SearchDocument.skill_id, SearchDocument.number)
    batch = select(*columns, SearchDocument.passage, SearchDocument.exclusion)
    batch = batch.where(_lacks_vector(model.id)).order_by(*columns).limit(BATCH_SIZE)
    after = VersionKey(0, 0, 0)
    while True:
        with registry.db.read() as session:
            rows = session.execute(batch.where(tuple_(*columns) > after)).all()
        if not rows:
            return
        keys = [VersionKey(*row[:3]) for row in rows]
        vectors = embed_skills(registry, model, [row[3:] for row in rows], patient=True)
        for key, vector in zip(keys, vectors, strict=True):
            if vector.any():
                _write(registry, model, key, vector)
            else:
                _report_refused(registry, key)
        after = keys[-1]
        yield int(vectors.any(axis=1).sum())


def count_unembedded() -> ColumnElement[int]:
    """How many versions have no vector of the active model."""
    active = select(EmbeddingModel.id).filter_by(state="active").scalar_subquery()
    counted = select(func.count()).select_from(SearchDocument).where(_lacks_vector(active))
    return counted.scalar_subquery()


def _report_refused(registry: Registry, key: VersionKey) -> None:
    with registry.db.read() as session:
        log.warning(
            "The embedding endpoint refuses %s/%s@%d, so search finds it by keywords alone.",
            session.get_one(Namespace, key.namespace_id).name,
            session.get_one(Skill, key[:2]).name,
            key.number,
        )


def _lacks_vector(model_id: int | ColumnElement[int]) -> ColumnElement[bool]:
    return ~exists().where(
        SearchVector.namespace_id == SearchDocument.namespace_id,
        SearchVector.skill_id == SearchDocument.skill_id,
        SearchVector.number == SearchDocument.number,
        SearchVector.model_id == model_id,
    )


def _write(registry: Registry, model: Model, key: VersionKey, vector: Vectors) -> None:
    # Holding several skills' locks could deadlock with a bulk review, so each skill gets its own
    # transaction.
    with registry.db.transaction() as session:
        # The skill's lock keeps its version from being served, withdrawn or purged meanwhile.
        session.get(Skill, key[:2], with_for_update={"read": True})
        cursor = binary_cursor(session)
        cursor.execute(SHARE_MODEL_LOCK)
        cursor.execute(WRITE_MISSING_VECTOR, [pack_vector(vector), model.id, *key])
