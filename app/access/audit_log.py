"""Reading the audit log: reviewers see their namespaces, admins everything."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Text, func, or_, select

from app.access.audit_actions import actions_about, actions_starting
from app.access.caller import Caller
from app.access.scope import within_reach
from app.errors import Invalid
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import AuditEvent, Namespace, Principal
from app.infra.registry import Registry
from app.wire import Reference, Reply

# The details that name what an event was about, where that is no skill.
_NAMING_DETAILS = ("name", "label", "host", "token_id", "feed_id", "webhook_id")


class AuditQuery(PageRequest):
    namespace: Reference | None = None
    skill: Reference | None = None
    actor: Reference | None = None
    action: Reference | None = Field(None, description="An action or its start, such as `token`.")
    q: Reference | None = Field(
        None, description="Words, each of which is in the action, the actor or what was acted on."
    )
    since: date | None = Field(None, description="The first day, in UTC.")
    until: date | None = Field(None, description="The last day, in UTC.")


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
        return paginate(
            session,
            events.where(*_conditions(query)),
            query,
            by=[AuditEvent.id],
            descending=True,
            render=AuditEntry.model_validate,
        )


def _conditions(query: AuditQuery) -> Iterator[ColumnElement[bool]]:
    if query.since and query.until and query.since > query.until:
        raise Invalid("invalid_range", f"The first day, {query.since}, is after the last one.")
    if query.skill is not None:
        yield AuditEvent.skill == query.skill
    if query.actor is not None:
        yield Principal.name == query.actor
    if query.action is not None:
        yield AuditEvent.action.in_(actions_starting(query.action))
    if query.since:
        yield AuditEvent.at >= datetime.combine(query.since, time.min, UTC)
    if query.until:
        yield AuditEvent.at <= datetime.combine(query.until, time.max, UTC)
    yield from map(_mentions, (query.q or "").split())


def _mentions(word: str) -> ColumnElement[bool]:
    actors = select(Principal.id).where(Principal.name.icontains(word, autoescape=True))
    details = func.concat_ws(" ", *(AuditEvent.detail[key].astext for key in _NAMING_DETAILS))
    return or_(
        AuditEvent.action.in_(actions_about(word)),
        AuditEvent.actor_id.in_(actors.correlate(None)),
        # Skills' names are lowercase, and folding the case of each would be most of the work.
        AuditEvent.skill.contains(word.lower(), autoescape=True),
        AuditEvent.skill.is_(None) & details.icontains(word, autoescape=True),
        # The details of this action are the settings that changed, such as the retention.
        (AuditEvent.action == "namespace.change")
        & AuditEvent.detail.cast(Text).icontains(word, autoescape=True),
    )
