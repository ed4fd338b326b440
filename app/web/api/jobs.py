from app.infra.db.paging import Page
from app.web.api.paths import IdInPath, Paging
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router
from app.worker import failed_jobs
from app.worker.failed_jobs import FailedJob

router = authenticated_router("health")


@router.get("/jobs/failed")
def list_failed_jobs(
    registry: CurrentRegistry, caller: CurrentCaller, page: Paging
) -> Page[FailedJob]:
    """Background jobs that have used up their attempts, newest first. For admins."""
    return failed_jobs.list_failed_jobs(registry, caller, page)


@router.post("/jobs/{id}/retry", status_code=204)
def retry_job(registry: CurrentRegistry, caller: CurrentCaller, id: IdInPath) -> None:
    """Give a failed job one more attempt. For admins."""
    failed_jobs.retry_job(registry, caller, id)
