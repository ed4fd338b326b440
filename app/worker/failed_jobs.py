"""Listing the jobs that have used up their attempts, and retrying one. For admins."""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import BigInteger, String, cast, column, func, select, table, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.idempotency import write
from app.errors import NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace
from app.infra.registry import Registry
from app.wire import Reply

_JOBS = table(
    "procrastinate_jobs",
    column("id", BigInteger),
    column("task_name"),
    column("args", JSONB),
    column("status"),
    column("attempts"),
).c
_EVENTS = table("procrastinate_events", column("job_id"), column("at")).c
_FAILED = _JOBS.status == text("'failed'")


class FailedJob(Reply):
    id: int
    task: str = Field(description="The log has the cause, under this name as `job`.")
    namespace: str | None
    arguments: dict[str, Any]
    attempts: int
    failed_at: datetime | None


def list_failed_jobs(registry: Registry, caller: Caller, page: PageRequest) -> Page[FailedJob]:
    caller.require("admin")
    last_event = select(func.max(_EVENTS.at)).where(_EVENTS.job_id == _JOBS.id)
    namespace = select(Namespace.name).where(
        cast(Namespace.id, String) == _JOBS.args["namespace_id"].astext
    )
    failed = select(
        _JOBS.id,
        _JOBS.task_name.label("task"),
        namespace.scalar_subquery().label("namespace"),
        _JOBS.args.label("arguments"),
        _JOBS.attempts,
        last_event.scalar_subquery().label("failed_at"),
    ).where(_FAILED)
    with registry.db.read() as session:
        return paginate(
            session, failed, page, by=[_JOBS.id], descending=True, render=FailedJob.model_validate
        )


@write
def retry_job(session: Session, caller: Caller, job_id: int) -> None:
    caller.require("admin")
    task = session.scalar(
        select(_JOBS.task_name).where(_JOBS.id == job_id, _FAILED).with_for_update()
    )
    if task is None:
        raise NotFound(
            "job_not_found", f"No failed job has the id {job_id}. It may have been retried already."
        )
    retry = text("SELECT procrastinate_retry_job_v2(:id, now(), NULL, NULL, NULL)")
    session.execute(retry, {"id": job_id})
    audit.record(session, caller.principal_id, "job.retry", job=job_id, task=task)
