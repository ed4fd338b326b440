"""The job that keeps a namespace's scores current. While they are not, one is always queued."""

import math
import time
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.errors import Unavailable
from app.evidence.utility import storage
from app.evidence.utility.formula import MIN_TASKS
from app.evidence.utility.sample import (
    count_sampled,
    digest_of,
    embed_sampled,
    list_sampled,
    load_sample,
)
from app.evidence.utility.vectors import embed_descriptions
from app.infra.db.tables import EmbeddingModel, ScoredCorpus, Utility
from app.infra.registry import Registry
from app.skills.search_index.models import Model, active_model
from app.skills.utility_scores import refresh_scores_later, wait_for_publishes

TEXTS_PER_BATCH = 32
# A job embeds for this long and then queues the rest, so other jobs and a shutdown get their turn.
EMBEDDING_SECONDS = 4.0
# One new task changes every score, so a stream of tasks would keep the job running. It rests nine
# seconds for each second of work, which holds it to a tenth of the time.
REST_PER_SECOND_SCORED = 9
MAX_REST_SECONDS = 300
RETRY_SECONDS = 5

_DESCRIPTIONS_PER_QUERY = 512


def refresh_utility(registry: Registry, namespace_id: int) -> None:
    try:
        again_in = _advance(registry, namespace_id)
    except Unavailable:
        again_in = RETRY_SECONDS
    if again_in is not None:
        with registry.db.transaction() as session:
            refresh_scores_later(session, namespace_id, again_in)


def refresh_after_model_change(registry: Registry) -> None:
    outdated = select(ScoredCorpus.namespace_id).join(EmbeddingModel)
    with registry.db.transaction() as session:
        for namespace_id in session.scalars(outdated.where(EmbeddingModel.state != "active")).all():
            refresh_scores_later(session, namespace_id)


def _advance(registry: Registry, namespace_id: int) -> int | None:
    """Embed and score. Returns the seconds until the next job, or None if all is current."""
    has_enough = count_sampled(registry, namespace_id) >= MIN_TASKS
    with registry.db.transaction() as session:
        if not has_enough:
            _forget_scores(session, namespace_id)
            return None
        rest = session.scalar(
            select(ScoredCorpus.rests_until - func.now()).filter_by(namespace_id=namespace_id)
        )
        if rest is None:
            wait_for_publishes(session, namespace_id)
        elif isinstance(rest, timedelta) and rest > timedelta():
            return math.ceil(rest.total_seconds())

    model = active_model(registry)
    deadline = time.monotonic() + EMBEDDING_SECONDS
    for _ in _embed_batches(registry, model, namespace_id):
        if time.monotonic() > deadline:
            return 0
    _score_stale(registry, model, namespace_id)
    return None if active_model(registry).id == model.id else 0


def _embed_batches(registry: Registry, model: Model, namespace_id: int) -> Iterator[None]:
    """Embed what lacks a vector. Yields between batches, so that the caller can stop there."""
    keys = [key for key, by in list_sampled(registry, namespace_id).items() if by != model.id]
    for start in range(0, len(keys), TEXTS_PER_BATCH):
        if start:
            yield
        embed_sampled(registry, model, namespace_id, keys[start : start + TEXTS_PER_BATCH])

    while True:
        missing = storage.list_unembedded(registry, namespace_id, model.id, _DESCRIPTIONS_PER_QUERY)
        for start in range(0, len(missing), TEXTS_PER_BATCH):
            if start:
                yield
            versions, texts = zip(*missing[start : start + TEXTS_PER_BATCH], strict=True)
            vectors = embed_descriptions(registry, model, texts, patient=True)
            with registry.db.driver() as connection:
                for version, vector in zip(versions, vectors, strict=True):
                    storage.write_vector(connection, namespace_id, model.id, version, vector)
        if len(missing) < _DESCRIPTIONS_PER_QUERY:
            return


def _score_stale(registry: Registry, model: Model, namespace_id: int) -> None:
    # A task or a version that arrives from here on has queued a job of its own.
    started = time.monotonic()
    keys = (key for key, by in list_sampled(registry, namespace_id).items() if by == model.id)
    sample = load_sample(registry, model, namespace_id, digest_of(model, keys), strict=True)
    if sample is None:
        return
    stale = storage.list_stale(registry, namespace_id, model.id, sample.digest)
    for versions, vectors in storage.read_vectors(registry, namespace_id, model.id, stale):
        scores = sample.scorer.score(vectors)
        with registry.db.driver() as connection:
            storage.write_scores(connection, namespace_id, sample, versions, scores, replace=True)

    rest = min((time.monotonic() - started) * REST_PER_SECOND_SCORED, MAX_REST_SECONDS)
    with registry.db.transaction() as session:
        session.merge(
            ScoredCorpus(
                namespace_id=namespace_id,
                model_id=model.id,
                digest=sample.digest,
                rests_until=func.now() + timedelta(seconds=rest),
            )
        )


def _forget_scores(session: Session, namespace_id: int) -> None:
    for table in (ScoredCorpus, Utility):
        session.execute(delete(table).filter_by(namespace_id=namespace_id))
