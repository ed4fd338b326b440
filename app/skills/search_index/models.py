"""The registry's embedding model. The database names it, so every replica uses the same one."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import select, text, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.errors import SetupError, Unavailable
from app.infra.db.tables import EmbeddingModel
from app.infra.providers.embedders import EmbedderSpec, Vectors
from app.infra.registry import Registry
from app.skills.search_index.calibration import Calibration, calibrate
from app.skills.search_index.queries import (
    ACTIVE_MODEL,
    LOCK_MODELS,
    create_index_statement,
)

PASSAGE_TOKENS = 256
# The most that pgvector's HNSW index takes.
MAX_DIMENSIONS = 4000


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    id: int
    spec: EmbedderSpec
    # None until the model has answered once. Until then the model has no vectors and no index.
    calibration: Calibration | None

    @classmethod
    def from_row(cls, id: int, spec: dict[str, Any], calibration: dict[str, Any] | None) -> "Model":
        return cls(id, EmbedderSpec(**spec), Calibration(**calibration) if calibration else None)


def start(registry: Registry) -> None:
    """Load the active model. A registry that has none takes the configured one."""
    configured = registry.embedders.configured
    model = find_model(registry, "active")
    if model is None or (model.calibration is None and model.spec != configured):
        # Loaded first, so that a mistyped name is never recorded.
        registry.embedders.get(configured)
        model = _adopt(registry, configured)
    if model.spec != configured:
        _warn(
            f"Search still uses {model.spec}. To change to the configured {configured}, "
            "run: skillyard-server reindex"
        )
    try:
        measured = calibrate(registry.embedders.get(model.spec), model.spec, patient=False)
    except Unavailable as error:
        _warn(f"{error.detail} Search uses keywords alone until it answers.")
    except SetupError as error:
        if model.spec == configured:
            raise
        _warn(f"Search uses keywords alone until then: {error}")
    else:
        if model.calibration is None:
            make_ready(registry, model, measured)
        elif not model.calibration.is_of_same_model(measured):
            raise SetupError(
                f"{model.spec} no longer gives the vectors that this registry was indexed with. "
                "Put the earlier model back, or run: skillyard-server reindex"
            )


def active_model(registry: Registry) -> Model:
    with registry.db.driver() as connection:
        row = connection.execute(ACTIVE_MODEL).fetchone()
    if row is None:
        raise Unavailable("starting", "The registry is still being set up. Try again shortly.")
    return Model.from_row(*row)


def find_model(registry: Registry, state: str) -> Model | None:
    with registry.db.read() as session:
        row = session.scalar(select(EmbeddingModel).filter_by(state=state))
        return None if row is None else Model.from_row(row.id, row.spec, row.calibration)


def embed_texts(registry: Registry, texts: Sequence[str]) -> tuple[int, Vectors]:
    """The active model's id, and a unit vector for each text. Raises Unavailable."""
    model = active_model(registry)
    return model.id, embed_queries(registry, model, texts, PASSAGE_TOKENS)


def embed_queries(
    registry: Registry,
    model: Model,
    texts: Sequence[str],
    max_tokens: int,
    *,
    patient: bool = False,
) -> Vectors:
    return _embed(
        registry, model, [model.spec.query_prefix + t for t in texts], max_tokens, patient
    )


def embed_passages(
    registry: Registry, model: Model, passages: Sequence[str], *, patient: bool = False
) -> Vectors:
    texts = [model.spec.document_prefix + passage for passage in passages]
    return _embed(registry, model, texts, PASSAGE_TOKENS, patient)


def make_ready(registry: Registry, model: Model, calibration: Calibration) -> Model:
    """Store a model's calibration, and create the HNSW index for its vectors."""
    if calibration.dimensions > MAX_DIMENSIONS:
        raise SetupError(
            f"{model.spec} gives vectors of {calibration.dimensions:,} dimensions, and pgvector "
            f"indexes at most {MAX_DIMENSIONS:,}. Set SKILLYARD_EMBEDDING_MODEL to a smaller one."
        )
    with registry.db.transaction() as session:
        lock_models(session)
        session.execute(
            update(EmbeddingModel).filter_by(id=model.id).values(calibration=asdict(calibration))
        )
        session.execute(text(create_index_statement(model.id, calibration.dimensions)))
    return replace(model, calibration=calibration)


def lock_models(session: Session) -> None:
    session.execute(text(LOCK_MODELS))


def _embed(
    registry: Registry, model: Model, texts: list[str], max_tokens: int, patient: bool
) -> Vectors:
    if model.calibration is None:
        raise Unavailable("embedder_unavailable", "The embedding endpoint has not answered yet.")
    dimensions = model.calibration.dimensions
    if not texts:
        return np.empty((0, dimensions), np.float32)
    try:
        embedder = registry.embedders.get(model.spec)
    except SetupError as error:
        log.warning("%s", error)
        raise Unavailable(
            "embedder_unavailable", "The embedding model cannot be loaded; the log says why."
        ) from None
    vectors = embedder.embed(texts, max_tokens=max_tokens, patient=patient)
    if vectors.shape[1] != dimensions:
        raise Unavailable(
            "embedder_unavailable",
            f"The embedder now gives {vectors.shape[1]} dimensions, and the index has "
            f"{dimensions}. The operator has to run `skillyard-server reindex`.",
        )
    # A text that the endpoint refuses gets a vector of zeros. Background work (`patient`) accepts
    # that, since raising would stop it at the same text every time.
    if not patient and not vectors.any(axis=1).all():
        raise Unavailable("embedder_unavailable", "The embedding endpoint refuses this text.")
    return vectors


def _adopt(registry: Registry, spec: EmbedderSpec) -> Model:
    with registry.db.transaction() as session:
        session.execute(
            insert(EmbeddingModel)
            .values(spec=asdict(spec), state="active")
            .on_conflict_do_nothing()
        )
        row = session.scalars(
            select(EmbeddingModel).filter_by(state="active").with_for_update()
        ).one()
        if row.calibration is None:
            row.spec = asdict(spec)
        return Model.from_row(row.id, row.spec, row.calibration)


def _warn(message: str) -> None:
    print(message, file=sys.stderr)
