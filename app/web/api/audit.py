from typing import Annotated

from fastapi import Query

from app.access.audit_log import AuditEntry, AuditQuery, list_events
from app.infra.db.paging import Page
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("audit")


@router.get("/audit")
def list_audit_events(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[AuditQuery, Query()]
) -> Page[AuditEntry]:
    """Who did what, newest first. For reviewers; only admins see events about tokens."""
    return list_events(registry, caller, query)
