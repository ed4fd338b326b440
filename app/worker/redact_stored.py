"""The jobs that take secrets out of what is stored already."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Row, select, tuple_, update
from sqlalchemy.orm import InstrumentedAttribute

from app.episodes.ownership import lock_episode_id
from app.episodes.secrets import keep_fingerprints, redact_episode, redactor_of
from app.episodes.tasks import release_task
from app.evidence.experience.redaction import redact_reports
from app.infra import jobs
from app.infra.db.tables import Draw, Episode, Experience, Task
from app.infra.job_types import RedactStored
from app.infra.registry import Registry
from app.skill_format import redact_text
from app.tasks.corpus import cut, remember_task

Rows = Sequence[Row[*tuple[Any, ...]]]
BATCH = 100


def redact_stored(registry: Registry, *, stage: int = 0, after: Sequence[int] = ()) -> None:
    """Apply today's rules to one batch, and queue the next. A migration queues the first."""
    key, redact_batch = _STAGES[stage]
    batch = select(*key).order_by(*key).limit(BATCH)
    with registry.db.read() as session:
        rows = session.execute(batch.where(tuple_(*key) > tuple(after)) if after else batch).all()
    redact_batch(registry, rows)
    with registry.db.transaction() as session:
        if len(rows) == BATCH:
            jobs.enqueue(session, RedactStored(stage=stage, after=list(rows[-1])))
        elif stage + 1 < len(_STAGES):
            jobs.enqueue(session, RedactStored(stage=stage + 1))


def redact_late_secrets(registry: Registry, *, owner_id: int, key: str) -> None:
    """Take an episode's secrets out of what it stored and reported before they were known."""
    with registry.db.transaction() as session:
        lock_episode_id(session, owner_id, key)
        same_id = session.scalars(select(Episode).filter_by(owner_id=owner_id, key=key)).all()
        for episode in same_id:
            redact_episode(session, episode, redactor_of(key, same_id, only_echoes=True))
        reports = select(*_REPORT_KEY).filter_by(episode=key).order_by(*_REPORT_KEY)
        namespaces = [episode.namespace_id for episode in same_id]
        rows = session.execute(reports.where(Experience.namespace_id.in_(namespaces))).all()
    _reports(registry, rows)


def _episodes(registry: Registry, rows: Rows) -> None:
    for namespace_id, episode_id in rows:
        this = select(Episode).filter_by(namespace_id=namespace_id, id=episode_id)
        with registry.db.transaction() as session:
            if found := session.scalar(this):
                lock_episode_id(session, found.owner_id, found.key)
            # It may have been written to, or deleted, while the lock was awaited.
            if episode := session.scalar(this.execution_options(populate_existing=True)):
                redactor = redactor_of(episode.key, [episode])
                redact_episode(session, episode, redactor)
                keep_fingerprints(episode, redactor)
                if episode.model and (model := redactor.text(episode.model)) != episode.model:
                    draws = update(Draw).filter_by(namespace_id=namespace_id, episode_id=episode_id)
                    session.execute(draws.filter_by(model=episode.model).values(model=model))
                    episode.model = model


def _reports(registry: Registry, rows: Rows) -> None:
    for (namespace_id, skill_id), reports in groupby(rows, key=lambda row: row[:2]):
        with registry.db.transaction() as session:
            redact_reports(session, namespace_id, skill_id, [report.id for report in reports])


def _posted_tasks(registry: Registry, rows: Rows) -> None:
    """Redacts the posted tasks. The others were redacted with their episodes and reports."""
    for namespace_id, task_id in rows:
        with registry.db.transaction() as session:
            this = select(Task).filter_by(namespace_id=namespace_id, id=task_id, posted=True)
            task = session.scalar(this)
            if task and (text := cut(redact_text(task.text))) != task.text:
                key = remember_task(session, namespace_id, text)
                new = update(Task).filter_by(namespace_id=namespace_id, key=key)
                session.execute(new.values(posted=True))
                task.posted = False
                release_task(session, namespace_id, task.key)


_REPORT_KEY = (Experience.namespace_id, Experience.skill_id, Experience.id)
# Episodes come first, since their secrets may be repeated in their reports. A queued job names its
# stage by its position, so add new ones at the end.
_STAGES: list[tuple[Sequence[InstrumentedAttribute[int]], Callable[[Registry, Rows], None]]] = [
    ((Episode.namespace_id, Episode.id), _episodes),
    (_REPORT_KEY, _reports),
    ((Task.namespace_id, Task.id), _posted_tasks),
]
