"""Queueing background work. `app.worker` runs it."""

import json

import procrastinate
from sqlalchemy import text
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.job_types import DEDICATED_TESTS_QUEUE, PERIODIC_QUEUE, TESTS_QUEUE, Job

# `worker --skill-tests` gives a connection this name, so that other processes can see that it runs.
DEDICATED_WORKER = "skillyard-skill-tests"

# This app's own connector is never opened, since a job is inserted on the caller's connection.
_queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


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
    """While a worker just for skills' tests is connected, the others leave them to it."""
    query = text(
        "SELECT 1 FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = :worker LIMIT 1"
    )
    is_there = session.scalar(query, {"worker": DEDICATED_WORKER})
    return DEDICATED_TESTS_QUEUE if is_there else TESTS_QUEUE


def reclaim_tests(session: Session) -> None:
    """If the worker for skills' tests has gone, moves its waiting jobs to the shared queue."""
    if tests_queue(session) == TESTS_QUEUE:
        query = text(
            "UPDATE procrastinate_jobs SET queue_name = :shared"
            " WHERE status = 'todo' AND queue_name = :dedicated"
        )
        session.execute(query, {"shared": TESTS_QUEUE, "dedicated": DEDICATED_TESTS_QUEUE})


def count_pending(session: Session) -> int:
    query = text(
        "SELECT count(*) FROM procrastinate_jobs"
        " WHERE status IN ('todo', 'doing') AND queue_name <> :periodic"
    )
    return int(session.execute(query, {"periodic": PERIODIC_QUEUE}).scalar_one())


def _join_waiting_job(session: Session, lock: str) -> bool:
    # Workers skip locked rows, so the job cannot start before our change is visible to it.
    query = text(
        "SELECT id FROM procrastinate_jobs"
        " WHERE status = 'todo' AND lock = :lock AND scheduled_at > now()"
        " LIMIT 1 FOR KEY SHARE SKIP LOCKED"
    )
    return session.scalar(query, {"lock": lock}) is not None
