"""Requeueing the jobs of dead workers, and dropping repeats of periodic jobs.

This is not a job itself, since it must also run when every job is stuck.
"""

import asyncio
from contextlib import suppress

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from app.infra.db.database import DATABASE_ERRORS, Database
from app.infra.job_tables import JOBS, WORKER_IS_ALIVE, WORKERS, has_status, retry_now
from app.infra.job_types import PERIODIC_QUEUE

EVERY_SECONDS = 10


async def keep_queue_clean(db: Database) -> None:
    """Runs until it is cancelled."""
    while True:
        with suppress(*DATABASE_ERRORS):  # `work_on_queues` already logs an outage.
            await asyncio.to_thread(_clean, db)
        await asyncio.sleep(EVERY_SECONDS)


def _clean(db: Database) -> None:
    for step in (_requeue_orphans, _drop_periodic_repeats):
        with db.transaction() as session:
            step(session)


def _requeue_orphans(session: Session) -> None:
    """A killed worker cannot end its jobs, so they would count as running for ever."""
    has_worker = exists().where(WORKERS.c.id == JOBS.c.worker_id, WORKER_IS_ALIVE)
    orphans = select(JOBS.c.id).where(has_status("doing"), ~has_worker)
    locked = orphans.with_for_update(skip_locked=True).subquery()
    session.execute(select(retry_now(locked.c.id)))


def _drop_periodic_repeats(session: Session) -> None:
    """Waiting copies of a periodic job are alike, as are its failures. The newest of each stays."""
    job, later = JOBS.alias("job"), JOBS.alias("later")
    is_repeated = exists().where(
        later.c.queue_name == job.c.queue_name,
        later.c.task_name == job.c.task_name,
        later.c.status == job.c.status,
        later.c.id > job.c.id,
    )
    repeats = select(job.c.id).where(
        job.c.queue_name == PERIODIC_QUEUE, has_status("todo", "failed", jobs=job), is_repeated
    )
    session.execute(delete(JOBS).where(JOBS.c.id.in_(repeats.with_for_update(skip_locked=True))))
