"""Reading the audit log: reviewers see their namespaces, admins everything."""

from datetime import datetime
from typing import Any

from pydantic import Field
from sqlalchemy import select

from app.access.caller import Caller
from app.access.scope import within_reach
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import AuditEvent, Namespace, Principal
from app.infra.registry import Registry
from app.wire import Reference, Reply


class AuditQuery(PageRequest):
    namespace: Reference | None = None
    skill: Reference | None = None
    actor: Reference | None = None
    action: Reference | None = None


class AuditEntry(Reply):
    id: int
    at: datetime
    actor: str | None = Field(description="Null when the registry or its operator acted.")
    action: str = Field(examples=["version.approve"])
    namespace: str | None
    skill: str | None
    version: int | None
    detail: dict[str, Any]


def list_events(registry: Registry, caller: Caller, query: AuditQuery) -> Page[AuditEntry]:
    with registry.db.read() as session:
        events = (
            select(
                *AuditEvent.__table__.columns,
                Principal.name.label("actor"),
                Namespace.name.label("namespace"),
            )
            .outerjoin(Principal)
            .outerjoin(Namespace)
            .where(within_reach(session, caller, AuditEvent.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        for column, wanted in (
            (AuditEvent.skill, query.skill),
            (Principal.name, query.actor),
            (AuditEvent.action, query.action),
        ):
            if wanted is not None:
                events = events.where(column == wanted)
        return paginate(
            session,
            events,
            query,
            by=[AuditEvent.id],
            descending=True,
            render=AuditEntry.model_validate,
        )
