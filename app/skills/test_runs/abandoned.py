"""Test jobs that have used up their attempts, whose runs would otherwise stay `queued`."""

from typing import Any

from sqlalchemy import text
from sqlalchemy.orm import Session

from app.skills.test_runs.running import TestRun

ABANDONED = TestRun(
    "not_run",
    "",
    "The job that runs the tests failed at every attempt. The worker's log has the cause. "
    "Ask for the tests again once it is fixed.",
    [],
)

_ABANDONED_JOBS = text("""
    SELECT DISTINCT args FROM procrastinate_jobs failed
    WHERE task_name = :task AND status = 'failed' AND NOT EXISTS (
        SELECT FROM procrastinate_jobs WHERE lock = failed.lock AND status IN ('todo', 'doing'))
""")


def abandoned_jobs(session: Session, task: str) -> list[dict[str, Any]]:
    """The arguments of each failed job that no other is going to make up for."""
    return list(session.scalars(_ABANDONED_JOBS, {"task": task}))
