"""Keeping the queue in order. Not a job itself, since it must run when all jobs are stuck."""

import asyncio
from contextlib import suppress

from app.infra.db.database import DATABASE_ERRORS, Database
from app.infra.job_types import PERIODIC_QUEUE

EVERY_SECONDS = 10

# A killed worker's jobs would otherwise stay "doing" for ever.
_REQUEUE_ORPHANS = """
    SELECT procrastinate_retry_job_v2(id, now(), NULL, NULL, NULL) FROM (
        SELECT id FROM procrastinate_jobs j WHERE status = 'doing' AND NOT EXISTS (
            SELECT FROM procrastinate_workers w
            WHERE w.id = j.worker_id AND last_heartbeat > now() - interval '30 s')
        FOR UPDATE SKIP LOCKED) orphans
"""
# Of each periodic job, one waiting run does the work of all, and one failure tells of all.
_DROP_REPEATS = f"""
    DELETE FROM procrastinate_jobs WHERE id IN (
        SELECT id FROM procrastinate_jobs j
        WHERE queue_name = '{PERIODIC_QUEUE}' AND status IN ('todo', 'failed') AND EXISTS (
            SELECT FROM procrastinate_jobs later
            WHERE (later.queue_name, later.task_name, later.status)
                = (j.queue_name, j.task_name, j.status) AND later.id > j.id)
        FOR UPDATE SKIP LOCKED)
"""


async def tend_queue(db: Database) -> None:
    """Until cancelled."""
    while True:
        with suppress(*DATABASE_ERRORS):  # The lanes report an outage.
            await asyncio.to_thread(_tend, db)
        await asyncio.sleep(EVERY_SECONDS)


def _tend(db: Database) -> None:
    with db.driver() as connection:
        connection.execute(_REQUEUE_ORPHANS)
        connection.execute(_DROP_REPEATS)
