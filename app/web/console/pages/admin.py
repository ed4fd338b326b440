"""Namespaces, tokens, feeds, webhooks, the audit log and failed jobs."""

from datetime import UTC, datetime, timedelta
from typing import get_args

from fastapi import Response
from pydantic import BaseModel, Field

from app.access import namespaces, tokens
from app.access.audit_log import AuditQuery, list_events
from app.infra.db.paging import MAX_PAGE_SIZE, PageRequest
from app.infra.db.tables import WebhookEvent
from app.skills.feeds import manage as feeds
from app.skills.webhooks import manage as webhooks
from app.web.console.routing import CurrentVisit, IdInPath, console_router
from app.worker import failed_jobs

# A browser sends nothing for an unticked box, so a missing one of these fields means false.
_SWITCHES = ("trials", "review_notes", "induce_online", "share_verbatim", "curation")

router = console_router()


class _Lifetime(BaseModel):
    days: int | None = Field(None, ge=1, le=36_500)


@router.get("/namespaces")
def show_namespaces(visit: CurrentVisit) -> Response:
    visit.caller.require("admin")
    page = namespaces.list_namespaces(visit.registry, visit.caller, visit.paging(PageRequest))
    return visit.page("admin/namespaces.html", page=page)


@router.post("/namespaces")
def create_namespace(visit: CurrentVisit) -> Response:
    request = visit.parse(namespaces.NewNamespace)
    created = namespaces.create_namespace(visit.registry, visit.caller, request)
    return visit.redirect(f"/namespaces/{created.name}", f"Created {created.name}.")


@router.get("/namespaces/{namespace}")
def show_namespace(visit: CurrentVisit, namespace: str) -> Response:
    settings = namespaces.get_namespace(visit.registry, visit.caller, namespace)
    visit.caller.require("admin")
    return visit.page("admin/namespace.html", settings=settings)


@router.post("/namespaces/{namespace}")
def change_namespace(visit: CurrentVisit, namespace: str) -> Response:
    wanted = visit.parse(namespaces.NamespaceChange, **{s: s in visit.form for s in _SWITCHES})
    current = namespaces.get_namespace(visit.registry, visit.caller, namespace)
    # Only changed settings are sent, so that the audit log lists just those.
    changes = {name: value for name, value in wanted if value != getattr(current, name)}
    request = namespaces.NamespaceChange.model_validate(changes)
    namespaces.change_namespace(visit.registry, visit.caller, namespace, request)
    return visit.back("Saved.")


@router.get("/tokens")
def show_tokens(visit: CurrentVisit) -> Response:
    page = tokens.list_tokens(visit.registry, visit.caller, visit.paging(PageRequest))
    return visit.page("admin/tokens.html", page=page, now=datetime.now(UTC))


@router.post("/tokens")
def create_token(visit: CurrentVisit) -> Response:
    days = visit.parse(_Lifetime).days
    request = visit.parse(
        tokens.NewToken,
        namespaces=visit.form.getlist("namespaces"),
        expires_at=datetime.now(UTC) + timedelta(days) if days else None,
    )
    issued = tokens.create_token(visit.registry, visit.caller, request)
    return visit.page("admin/secret.html", kind="token", name=issued.name, secret=issued.token)


@router.post("/tokens/{id}/revoke")
def revoke_token(visit: CurrentVisit, id: str) -> Response:
    tokens.revoke_token(visit.registry, visit.caller, id)
    return visit.back("Revoked the token, and ended its sessions.")


@router.get("/feeds")
def show_feeds(visit: CurrentVisit) -> Response:
    who = (visit.registry, visit.caller)
    page, hooks = feeds.list_feeds(*who, visit.paging(feeds.FeedsQuery)), None
    if visit.caller.has_role("admin"):
        hooks = webhooks.list_webhooks(*who, PageRequest(limit=MAX_PAGE_SIZE)).items
    return visit.page("admin/feeds.html", page=page, hooks=hooks, events=get_args(WebhookEvent))


@router.post("/feeds")
def create_feed(visit: CurrentVisit) -> Response:
    skills = visit.form.get("skills", "").replace(",", " ").split() or None
    feed = feeds.create_feed(
        visit.registry, visit.caller, visit.parse(feeds.NewFeed, skills=skills)
    )
    return visit.page("admin/secret.html", kind="feed", name=feed.namespace, secret=feed.url)


@router.post("/feeds/{id}/revoke")
def revoke_feed(visit: CurrentVisit, id: str) -> Response:
    feeds.revoke_feed(visit.registry, visit.caller, id)
    return visit.back("Revoked the feed.")


@router.post("/webhooks")
def create_webhook(visit: CurrentVisit) -> Response:
    request = visit.parse(webhooks.NewWebhook, events=visit.form.getlist("events"))
    hook = webhooks.create_webhook(visit.registry, visit.caller, request)
    return visit.page("admin/secret.html", kind="webhook", name=hook.host, secret=hook.secret)


@router.post("/webhooks/{id}/delete")
def delete_webhook(visit: CurrentVisit, id: str) -> Response:
    webhooks.delete_webhook(visit.registry, visit.caller, id)
    return visit.back("Deleted the webhook.")


@router.get("/audit")
def show_audit_log(visit: CurrentVisit) -> Response:
    page = list_events(visit.registry, visit.caller, visit.paging(AuditQuery))
    return visit.page("admin/audit.html", page=page)


@router.get("/jobs")
def show_failed_jobs(visit: CurrentVisit) -> Response:
    page = failed_jobs.list_failed_jobs(visit.registry, visit.caller, visit.paging(PageRequest))
    return visit.page("admin/jobs.html", page=page)


@router.post("/jobs/{id}/retry")
def retry_job(visit: CurrentVisit, id: IdInPath) -> Response:
    failed_jobs.retry_job(visit.registry, visit.caller, id)
    return visit.back("The job is queued for one more attempt.")
