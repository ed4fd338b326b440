"""Reading the audit log: reviewers see their namespaces, admins everything."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from pydantic import Field
from sqlalchemy import ARRAY, ColumnElement, Integer, Text, any_, func, literal, or_, select, union
from sqlalchemy.orm import Session

from app.access.audit_actions import actions_about, actions_starting
from app.access.caller import Caller
from app.access.scope import within_reach
from app.errors import Invalid
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import AuditEvent, Namespace, Principal, Skill, SkillName
from app.infra.registry import Registry
from app.wire import Reference, Reply

# The details that name what an event was about, where that is no skill.
_NAMING_DETAILS = ("name", "label", "host", "token_id", "feed_id", "webhook_id")
_MAX_LISTED_SKILLS = 300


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
            events.where(*_conditions(session, query)),
            query,
            by=[AuditEvent.id],
            descending=True,
            render=AuditEntry.model_validate,
        )


def _conditions(session: Session, query: AuditQuery) -> Iterator[ColumnElement[bool]]:
    if query.since and query.until and query.since > query.until:
        raise Invalid("invalid_range", f"The first day, {query.since}, is after the last one.")
    if query.skill is not None:
        yield AuditEvent.skill == query.skill
    if query.actor is not None:
        yield _is_by(session, Principal.name == query.actor)
    if query.action is not None:
        yield AuditEvent.action.in_(actions_starting(query.action))
    if query.since:
        yield AuditEvent.at >= datetime.combine(query.since, time.min, UTC)
    if query.until:
        yield AuditEvent.at <= datetime.combine(query.until, time.max, UTC)
    for word in (query.q or "").split():
        yield _mentions(session, word)


def _mentions(session: Session, word: str) -> ColumnElement[bool]:
    """The word is first looked up among the names, so that an index can find a rare one."""
    details = func.concat_ws(" ", *(AuditEvent.detail[key].astext for key in _NAMING_DETAILS))
    return or_(
        AuditEvent.action.in_(actions_about(word)),
        _is_by(session, Principal.name.icontains(word, autoescape=True)),
        _is_about_skill(session, word.lower()),
        AuditEvent.skill.is_(None) & details.icontains(word, autoescape=True),
        # The details of this action are the settings that changed, such as the retention.
        (AuditEvent.action == "namespace.change")
        & AuditEvent.detail.cast(Text).icontains(word, autoescape=True),
    )


def _is_by(session: Session, actors: ColumnElement[bool]) -> ColumnElement[bool]:
    ids = session.scalar(select(func.array_agg(Principal.id)).where(actors))
    return AuditEvent.actor_id == any_(literal(ids or [], ARRAY(Integer)))


def _is_about_skill(session: Session, part: str) -> ColumnElement[bool]:
    tables = (Skill, SkillName)
    named = union(*(select(t.name).where(t.name.contains(part, autoescape=True)) for t in tables))
    names = session.scalars(named.limit(_MAX_LISTED_SKILLS + 1)).all()
    if len(names) > _MAX_LISTED_SKILLS:
        # So common a word fills a page from the newest events, with no need of the index.
        return AuditEvent.skill.contains(part, autoescape=True)
    return AuditEvent.skill.in_(names)
