"""Changing the embedding model while search goes on with the old one."""

from dataclasses import asdict

from sqlalchemy import delete, select, tuple_, update
from sqlalchemy.orm import Session

from app.access import audit
from app.infra.db.tables import EmbeddingModel, SearchVector
from app.infra.registry import Registry
from app.skills.search_index.calibration import calibrate
from app.skills.search_index.documents import embed_later
from app.skills.search_index.models import Model, find_model, lock_models, make_ready
from app.skills.search_index.queries import index_name

_DELETE_BATCH = 5000


def choose_target(registry: Registry, *, afresh: bool) -> Model:
    """The model to embed with: the active one if it is as configured, or else one that is building.

    A build of the configured model is resumed. One of any other model is given up.
    """
    spec = registry.embedders.configured
    measured = calibrate(registry.embedders.get(spec), spec, patient=True)

    def is_configured(model: Model) -> bool:
        known = model.calibration
        return model.spec == spec and (known is None or known.is_of_same_model(measured))

    active, building = find_model(registry, "active"), find_model(registry, "building")
    if building and is_configured(building):
        target = building
    else:
        with registry.db.transaction() as session:
            lock_models(session)
            _retire(session, "building")
            if active and is_configured(active) and not afresh:
                target = active
            else:
                row = EmbeddingModel(spec=asdict(spec), state="building")
                session.add(row)
                session.flush()
                target = Model(row.id, spec, None)
    return target if target.calibration else make_ready(registry, target, measured)


def activate(registry: Registry, model: Model) -> bool:
    """Switch every replica to a model at once. False if another re-index has replaced it."""
    with registry.db.transaction() as session:
        lock_models(session)
        row = session.get_one(EmbeddingModel, model.id)
        if row.state == "building":
            _retire(session, "active")
            row.state = "active"
            audit.record(session, None, "index.change_model", model=str(model.spec))
            # Versions that were published since the last pass have no vector yet. If this
            # process dies now, the job embeds them.
            embed_later(session)
        return row.state == "active"


def drop_retired(registry: Registry) -> None:
    """Free the indexes and vectors of earlier models, without blocking searches."""
    with registry.db.read() as session:
        retired = session.scalars(select(EmbeddingModel.id).filter_by(state="retired")).all()
    key = (SearchVector.namespace_id, SearchVector.skill_id, SearchVector.number)
    for model_id in retired:
        with registry.db.driver() as connection:
            connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {index_name(model_id)}")
        # Rows that a review is moving are left for next time: waiting could deadlock with it.
        batch = (
            select(*key)
            .filter_by(model_id=model_id)
            .limit(_DELETE_BATCH)
            .with_for_update(skip_locked=True)
        )
        statement = (
            delete(SearchVector)
            .where(SearchVector.model_id == model_id, tuple_(*key).in_(batch))
            .returning(SearchVector.number)
        )
        while True:
            with registry.db.transaction() as session:
                if not session.execute(statement).all():
                    break


def _retire(session: Session, state: str) -> None:
    session.execute(update(EmbeddingModel).filter_by(state=state).values(state="retired"))
