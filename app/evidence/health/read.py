"""A small library's health is measured on request. A job measures and stores a large one's."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, within_reach
from app.evidence.health.figures import HealthFigures, measure_health
from app.evidence.utility.report import UnansweredByNamespace
from app.evidence.utility.sample import read_texts
from app.infra import jobs
from app.infra.db.tables import Draw, Namespace, ScoredCorpus, Skill, StoredHealth, Task
from app.infra.job_types import MeasureHealth
from app.infra.registry import Registry

FRESH_FOR = timedelta(minutes=2)
# A namespace with more rows than this in any of these tables is too slow to measure in a request.
_SMALL = ((Skill, 300), (Task, 200), (Draw, 5000))


@dataclass(frozen=True)
class Health:
    namespace: str
    trials_on: bool
    # None until a large library has been measured for the first time.
    figures: HealthFigures | None
    is_updating: bool


def get_health(
    registry: Registry, caller: Caller, name: str | None, search: UnansweredByNamespace
) -> Health:
    """For reviewers. Without a name, it picks the first namespace that has utility scores."""
    with registry.db.read() as session:
        namespace = find_namespace(
            session, caller, name or _first_scored_namespace(session, caller), "reviewer"
        )
        is_small = _is_small(session, namespace.id)
        figures = None if is_small else _stored(session, namespace.id)
    if is_small:
        figures = measure_health(registry, namespace, search)
    is_stale = _is_stale(figures)
    if is_stale:
        with registry.db.transaction() as session:
            jobs.enqueue(session, MeasureHealth(namespace_id=namespace.id), delay=1)
    if figures and figures.coverage:
        groups = figures.coverage.groups
        keys = [bytes.fromhex(key) for group in groups for key in group.examples]
        texts = {key.hex(): text for key, text in read_texts(registry, namespace.id, keys).items()}
        for group in groups:
            group.examples = [texts[key] for key in group.examples if key in texts]
    return Health(namespace.name, namespace.trials, figures, is_stale)


def store_health(registry: Registry, namespace_id: int, search: UnansweredByNamespace) -> None:
    with registry.db.read() as session:
        namespace = session.get_one(Namespace, namespace_id)
        if not _is_stale(_stored(session, namespace_id)):
            return
    content = measure_health(registry, namespace, search).model_dump(mode="json")
    with registry.db.transaction() as session:
        session.merge(StoredHealth(namespace_id=namespace_id, content=content))


def _stored(session: Session, namespace_id: int) -> HealthFigures | None:
    stored = session.get(StoredHealth, namespace_id)
    try:
        return HealthFigures.model_validate(stored.content) if stored else None
    except ValidationError:  # Another release stored it in another shape, so it counts as missing.
        return None


def _is_stale(figures: HealthFigures | None) -> bool:
    return figures is None or figures.taken_at < datetime.now(UTC) - FRESH_FOR


def _first_scored_namespace(session: Session, caller: Caller) -> str | None:
    return session.scalar(
        select(Namespace.name)
        .outerjoin(ScoredCorpus)
        .where(within_reach(session, caller, Namespace.id, None))
        .order_by(ScoredCorpus.digest.is_(None), Namespace.id)
        .limit(1)
    )


def _is_small(session: Session, namespace_id: int) -> bool:
    for table, most in _SMALL:
        rows = select(table.namespace_id).filter_by(namespace_id=namespace_id).limit(most + 1)
        if (session.scalar(select(func.count()).select_from(rows.subquery())) or 0) > most:
            return False
    return True
