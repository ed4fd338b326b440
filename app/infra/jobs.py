"""Queueing background work. `app.worker` runs it."""

import json

import procrastinate
from sqlalchemy import bindparam, column, delete, exists, func, select, table, update
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.job_tables import JOBS, count_jobs, has_status, status_literal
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
    lock = _lock_of(job)
    if delay and _join_waiting_job(session, lock):
        return
    _queue.configure_task(
        job.name,
        queue=queue or (tests_queue(session) if job.queue == TESTS_QUEUE else job.queue),
        lock=lock,
        schedule_in={"seconds": delay},
        connection=driver_connection(session),
    ).defer(**vars(job))


def enqueue_now(session: Session, job: Job) -> None:
    """Queues `job`. A delayed equal job would block it, so any such job is made due now too."""
    delayed = update(JOBS).where(JOBS.c.lock == _lock_of(job), has_status("todo"))
    session.execute(delayed.values(scheduled_at=func.now()))
    enqueue(session, job)


def record_failure(session: Session, job: Job, attempts: int) -> None:
    """Lists `job` as failed without running it, so that an admin can retry it.

    An earlier failure of an equal job is replaced.
    """
    forget_failure(session, job)
    enqueue(session, job)
    newest = update(JOBS).where(JOBS.c.id == func.currval("procrastinate_jobs_id_seq"))
    # A trigger logs the time of failure on the change from `doing` to `failed`, so the job passes
    # through both statuses.
    for status in ("doing", "failed"):
        session.execute(newest.values(status=status_literal(status), attempts=attempts, lock=None))


def forget_failure(session: Session, job: Job) -> None:
    equal = (JOBS.c.task_name == job.name, JOBS.c.args == vars(job))
    session.execute(delete(JOBS).where(*equal, has_status("failed")))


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


def _lock_of(job: Job) -> str:
    return f"{job.name} {json.dumps(vars(job), sort_keys=True)}"


def _join_waiting_job(session: Session, lock: str) -> bool:
    """Whether an equal job is still waiting, in which case no new job is needed."""
    return session.scalar(_WAITING_JOB, {"lock": lock}) is not None
