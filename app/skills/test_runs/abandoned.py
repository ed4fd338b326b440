"""Test jobs that have used up their attempts, whose runs would otherwise stay `queued`."""

from typing import Any

from sqlalchemy import Enum, column, exists, select, table
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Session

from app.skills.test_runs.running import TestRun

ABANDONED = TestRun(
    "not_run",
    "",
    "The job that runs the tests failed at every attempt. The worker's log has the cause. "
    "Ask for the tests again once it is fixed.",
    [],
)

_JOBS = table(
    "procrastinate_jobs",
    column("task_name"),
    column("args", JSONB),
    column("status", Enum("todo", "doing", "failed", name="procrastinate_job_status")),
    column("lock"),
)


def abandoned_jobs(session: Session, task: str) -> list[dict[str, Any]]:
    """The arguments of each failed job for which no equal job is queued or running."""
    failed, other = _JOBS.c, _JOBS.alias().c
    is_repeated = exists().where(other.lock == failed.lock, other.status.in_(["todo", "doing"]))
    query = select(failed.args).where(failed.task_name == task, failed.status == "failed")
    return list(session.scalars(query.where(~is_repeated).distinct()))
