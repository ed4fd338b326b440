"""Feeds, the audit log and failed jobs."""

from fastapi import Response

from app.access.audit_actions import ACTIONS
from app.access.audit_log import AuditQuery, list_events
from app.infra.db.paging import PageRequest
from app.skills.feeds import manage as feeds
from app.web.console.signed_in_route import CurrentRequest, IdInPath, console_router
from app.worker import failed_jobs

router = console_router()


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
    return console.page(
        "admin/secret.html", kind="feed", name=feed.label or feed.namespace, secret=feed.url
    )


@router.post("/feeds/{id}/revoke")
def revoke_feed(console: CurrentRequest, id: str) -> Response:
    feeds.revoke_feed(console.registry, console.caller, id)
    return console.back(f"Revoked {console.form.get('which', 'the feed')}.")


@router.get("/audit")
def show_audit_log(console: CurrentRequest) -> Response:
    page = list_events(console.registry, console.caller, console.paging(AuditQuery))
    actions = _action_choices(console.query.get("action", ""))
    return console.page("admin/audit.html", page=page, actions=actions, told=ACTIONS)


def _action_choices(asked: str) -> list[tuple[str, str]]:
    choices = {"": "Any action"}
    for action, told in ACTIONS.items():
        kind = action.partition(".")[0]
        if sum(other.startswith(f"{kind}.") for other in ACTIONS) > 1:
            choices.setdefault(kind, f"Any {kind} action")
        choices[action] = told
    # The address may name an action that is not listed, and the form must keep it.
    choices.setdefault(asked, asked)
    return list(choices.items())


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
