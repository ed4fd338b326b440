"""The columns of procrastinate's tables that we query. procrastinate defines the tables."""

from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    FromClause,
    column,
    func,
    literal_column,
    null,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import JSONB

from app.infra.job_types import PERIODIC_QUEUE

Status = Literal["todo", "doing", "failed"]

JOBS = table(
    "procrastinate_jobs",
    column("id", BigInteger),
    column("task_name"),
    column("queue_name"),
    column("lock"),
    column("args", JSONB),
    column("status"),
    column("attempts"),
    column("scheduled_at"),
    column("worker_id"),
)
EVENTS = table("procrastinate_events", column("job_id"), column("at"))
WORKERS = table("procrastinate_workers", column("id"), column("last_heartbeat"))

# A worker sends a heartbeat every ten seconds.
WORKER_IS_ALIVE = WORKERS.c.last_heartbeat > func.now() - timedelta(seconds=30)


def status_literal(status: Status) -> ColumnElement[Any]:
    """The column is an enum with partial indexes, and neither works with a text parameter."""
    return literal_column(f"'{status}'")


def has_status(*statuses: Status, jobs: FromClause = JOBS) -> ColumnElement[bool]:
    return jobs.c.status.in_([status_literal(status) for status in statuses])


def count_jobs(*statuses: Status) -> ColumnElement[int]:
    """Periodic jobs are not counted, since some are always waiting."""
    counted = select(func.count()).where(has_status(*statuses), JOBS.c.queue_name != PERIODIC_QUEUE)
    return counted.scalar_subquery()


def retry_now(job_id: ColumnElement[int]) -> ColumnElement[Any]:
    """Selecting this queues the job again, with its priority, queue and lock unchanged."""
    return func.procrastinate_retry_job_v2(job_id, func.now(), null(), null(), null())
