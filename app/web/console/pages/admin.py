"""Namespaces, feeds, the audit log and failed jobs."""

from fastapi import Response

from app.access import namespaces
from app.access.audit_log import AuditQuery, list_events
from app.infra.db.paging import PageRequest
from app.skills.feeds import manage as feeds
from app.web.console.signed_in_route import CurrentRequest, IdInPath, console_router
from app.worker import failed_jobs

# A browser sends nothing for an unticked box, so a missing one of these fields means false.
_SWITCHES = (
    "trials",
    "review_notes",
    "induce_online",
    "share_verbatim",
    "require_evals",
    "curation",
)

router = console_router()


@router.get("/namespaces")
def show_namespaces(console: CurrentRequest) -> Response:
    console.caller.require("admin")
    page = namespaces.list_namespaces(console.registry, console.caller, console.paging(PageRequest))
    return console.page("admin/namespaces.html", page=page)


@router.post("/namespaces")
def create_namespace(console: CurrentRequest) -> Response:
    request = console.parse(namespaces.NewNamespace)
    created = namespaces.create_namespace(console.registry, console.caller, request)
    return console.redirect(f"/namespaces/{created.name}", f"Created {created.name}.")


@router.get("/namespaces/{namespace}")
def show_namespace(console: CurrentRequest, namespace: str) -> Response:
    settings = namespaces.get_namespace(console.registry, console.caller, namespace)
    console.caller.require("admin")
    return console.page("admin/namespace.html", settings=settings)


@router.post("/namespaces/{namespace}")
def change_namespace(console: CurrentRequest, namespace: str) -> Response:
    wanted = console.parse(namespaces.NamespaceChange, **{s: s in console.form for s in _SWITCHES})
    current = namespaces.get_namespace(console.registry, console.caller, namespace)
    # Only changed settings are sent, so that the audit log lists just those.
    changes = {name: value for name, value in wanted if value != getattr(current, name)}
    request = namespaces.NamespaceChange.model_validate(changes)
    namespaces.change_namespace(console.registry, console.caller, namespace, request)
    return console.back("Saved.")


@router.get("/feeds")
def show_feeds(console: CurrentRequest) -> Response:
    page = feeds.list_feeds(console.registry, console.caller, console.paging(feeds.FeedsQuery))
    return console.page("admin/feeds.html", page=page)


@router.post("/feeds")
def create_feed(console: CurrentRequest) -> Response:
    skills = console.form.get("skills", "").replace(",", " ").split() or None
    feed = feeds.create_feed(
        console.registry, console.caller, console.parse(feeds.NewFeed, skills=skills)
    )
    return console.page("admin/secret.html", kind="feed", name=feed.namespace, secret=feed.url)


@router.post("/feeds/{id}/revoke")
def revoke_feed(console: CurrentRequest, id: str) -> Response:
    feeds.revoke_feed(console.registry, console.caller, id)
    return console.back("Revoked the feed.")


@router.get("/audit")
def show_audit_log(console: CurrentRequest) -> Response:
    page = list_events(console.registry, console.caller, console.paging(AuditQuery))
    return console.page("admin/audit.html", page=page)


@router.get("/jobs")
def show_failed_jobs(console: CurrentRequest) -> Response:
    page = failed_jobs.list_failed_jobs(
        console.registry, console.caller, console.paging(PageRequest)
    )
    return console.page("admin/jobs.html", page=page)


@router.post("/jobs/{id}/retry")
def retry_job(console: CurrentRequest, id: IdInPath) -> Response:
    failed_jobs.retry_job(console.registry, console.caller, id)
    return console.back("The job is queued for one more attempt.")
