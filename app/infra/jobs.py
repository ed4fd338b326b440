"""Queueing background work. `app.worker` runs it."""

import json

import procrastinate
from sqlalchemy import bindparam, column, exists, func, select, table, update
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.job_tables import JOBS, count_jobs, has_status
from app.infra.job_types import DEDICATED_TESTS_QUEUE, TESTS_QUEUE, Job

# `worker --skill-tests` gives a connection this name, so that other processes can see that it runs.
DEDICATED_WORKER = "skillyard-skill-tests"

# This app's own connector is never opened, since a job is inserted on the caller's connection.
_queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

_CONNECTIONS = table("pg_stat_activity", column("datname"), column("application_name")).c
# Workers skip locked rows, so the job cannot start until the caller's change has committed.
_WAITING_JOB = (
    select(JOBS.c.id)
    .where(has_status("todo"), JOBS.c.lock == bindparam("lock"), JOBS.c.scheduled_at > func.now())
    .limit(1)
    .with_for_update(read=True, key_share=True, skip_locked=True)
)


def enqueue(session: Session, job: Job, *, delay: int = 0, queue: str | None = None) -> None:
    """Queue `job` in the session's transaction, so that it commits with the change it serves.

    Equal jobs never run at the same time. With a `delay` in seconds, a burst of them becomes one.
    """
    arguments = vars(job)
    lock = f"{job.name} {json.dumps(arguments, sort_keys=True)}"
    if delay and _join_waiting_job(session, lock):
        return
    _queue.configure_task(
        job.name,
        queue=queue or (tests_queue(session) if job.queue == TESTS_QUEUE else job.queue),
        lock=lock,
        schedule_in={"seconds": delay},
        connection=driver_connection(session),
    ).defer(**arguments)


def tests_queue(session: Session) -> str:
    """While a `worker --skill-tests` is connected, skills' tests go to a queue for it alone."""
    is_connected = exists().where(
        _CONNECTIONS.datname == func.current_database(),
        _CONNECTIONS.application_name == DEDICATED_WORKER,
    )
    return DEDICATED_TESTS_QUEUE if session.scalar(select(is_connected)) else TESTS_QUEUE


def reclaim_tests(session: Session) -> None:
    """If the worker for skills' tests has gone, moves its waiting jobs to the shared queue."""
    if tests_queue(session) == TESTS_QUEUE:
        left = update(JOBS).where(has_status("todo"), JOBS.c.queue_name == DEDICATED_TESTS_QUEUE)
        session.execute(left.values(queue_name=TESTS_QUEUE))


def count_pending(session: Session) -> int:
    return session.scalars(select(count_jobs("todo", "doing"))).one()


def _join_waiting_job(session: Session, lock: str) -> bool:
    """Whether an equal job is still waiting, and can do this one's work too."""
    return session.scalar(_WAITING_JOB, {"lock": lock}) is not None
