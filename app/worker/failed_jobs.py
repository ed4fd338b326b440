"""Listing the jobs that have used up their attempts, and retrying one. For admins."""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import BigInteger, String, cast, func, literal, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.idempotency import write
from app.errors import NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace
from app.infra.job_tables import EVENTS, JOBS, has_status, retry_now
from app.infra.registry import Registry
from app.wire import Reply


class FailedJob(Reply):
    id: int
    task: str = Field(description="The log has the cause, under this name as `job`.")
    namespace: str | None
    arguments: dict[str, Any]
    attempts: int
    failed_at: datetime | None


def list_failed_jobs(registry: Registry, caller: Caller, page: PageRequest) -> Page[FailedJob]:
    caller.require("admin")
    last_event = select(func.max(EVENTS.c.at)).where(EVENTS.c.job_id == JOBS.c.id)
    namespace = select(Namespace.name).where(
        cast(Namespace.id, String) == JOBS.c.args["namespace_id"].astext
    )
    failed = select(
        JOBS.c.id,
        JOBS.c.task_name.label("task"),
        namespace.scalar_subquery().label("namespace"),
        JOBS.c.args.label("arguments"),
        JOBS.c.attempts,
        last_event.scalar_subquery().label("failed_at"),
    ).where(has_status("failed"))
    with registry.db.read() as session:
        return paginate(
            session, failed, page, by=[JOBS.c.id], descending=True, render=FailedJob.model_validate
        )


@write
def retry_job(session: Session, caller: Caller, job_id: int) -> None:
    caller.require("admin")
    task = session.scalar(
        select(JOBS.c.task_name).where(JOBS.c.id == job_id, has_status("failed")).with_for_update()
    )
    if task is None:
        raise NotFound(
            "job_not_found", f"No failed job has the id {job_id}. It may have been retried already."
        )
    session.execute(select(retry_now(literal(job_id, BigInteger))))
    audit.record(session, caller.principal_id, "job.retry", job=job_id, task=task)
