"""The review queue: pending versions, oldest or riskiest first."""

from typing import Any, Literal

from pydantic import Field
from sqlalchemy import (
    ColumnElement,
    Row,
    SQLColumnExpression,
    func,
    select,
    text,
    tuple_,
)
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Skill, Utility, Version, VersionKey
from app.infra.registry import Registry
from app.skills.holds import holds_to_show
from app.skills.key_list import IS_LISTED, KEY, listed
from app.skills.lookup import OF_SKILL, SkillPath, find_skill, version_not_found, versions_of
from app.skills.origins import Origin
from app.skills.risk import RISK_SCORE, Risk, risk_of
from app.skills.similar import DISMISSED_NAMES, undismissed
from app.skills.utility_scores import SCORES_OF_VERSION
from app.skills.views import FindingView, SimilarSkill, VersionRef, VersionSummary, summary_fields
from app.wire import Message, Reference

# A prepared statement's parameter cannot match a partial index, so the status is a literal.
_IS_PENDING = Version.status == text("'pending'")
_IS_APPROVED_UNSEEN = Version.unreviewed & (Version.status == "approved")
_AWAITS_REVIEW = _IS_PENDING | _IS_APPROVED_UNSEEN
_DETAILS = (
    select(Namespace.name, Skill, Version, Utility, DISMISSED_NAMES, RISK_SCORE)
    .join(Skill, Skill.namespace_id == Namespace.id)
    .join(Version, OF_SKILL)
    .outerjoin(Utility, SCORES_OF_VERSION)
    .where(IS_LISTED, _AWAITS_REVIEW)
)


class QueueQuery(PageRequest):
    namespace: Reference | None = None
    order: Literal["oldest", "riskiest"] = "oldest"


class PendingVersion(VersionSummary):
    served_version: int | None = Field(description="The version that it would replace.")
    risk: Risk = Field(description="`high` with a blocking finding, or wider permissions.")
    holds: list[Message] = Field(description="Why it waits, judged against what is served now.")
    findings: list[FindingView]
    similar: list[SimilarSkill]
    origin: Origin | None


def list_pending(registry: Registry, caller: Caller, query: QueueQuery) -> Page[PendingVersion]:
    with registry.db.read() as session:
        # The keys are paged first, so that only one page is joined to the other tables.
        pending = select(*KEY).where(_AWAITS_REVIEW, _reviewable(session, caller, query.namespace))
        keys = paginate(
            session, pending, query, by=_order(query), render=lambda row: VersionKey(*row[:3])
        )
        rows = session.execute(_DETAILS, listed(keys.items)).all()
        holds = holds_to_show(session, [row.Version for row in rows])
        found = {row.Version.key: _view(row, holds[row.Version.key]) for row in rows}
    return Page(
        items=[found[key] for key in keys.items if key in found], next_cursor=keys.next_cursor
    )


def next_pending(
    registry: Registry, caller: Caller, query: QueueQuery, path: SkillPath, number: int
) -> VersionRef | None:
    """The version that comes after this one, which need not be in the queue any more."""
    order = _order(query)
    with registry.db.read() as session:
        skill = find_skill(session, caller, path, "reviewer")
        this = select(*order).where(versions_of(skill), Version.number == number)
        if (place := session.execute(this).first()) is None:
            raise version_not_found(skill.name, number)
        later = select(*KEY).where(
            _AWAITS_REVIEW,
            _reviewable(session, caller, query.namespace),
            tuple_(*order) > tuple(place),
        )
        if (key := session.execute(later.order_by(*order).limit(1)).first()) is None:
            return None
        following = session.get_one(Skill, key[:2])
        namespace = session.get_one(Namespace, key.namespace_id)
        return VersionRef(namespace=namespace.name, name=following.name, version=key.number)


def count_pending(registry: Registry, caller: Caller, namespace: str | None = None) -> int:
    with registry.db.read() as session:
        count = select(func.count()).where(_reviewable(session, caller, namespace))
        # Counted apart, the pending versions are read from their index alone.
        pending, unseen = (
            count.where(kind).scalar_subquery() for kind in (_IS_PENDING, _IS_APPROVED_UNSEEN)
        )
        return session.scalar(select(pending + unseen)) or 0


def _order(query: QueueQuery) -> list[SQLColumnExpression[Any]]:
    by_age: list[SQLColumnExpression[Any]] = [Version.created_at, Version.skill_id, Version.number]
    return [-RISK_SCORE, *by_age] if query.order == "riskiest" else by_age


def _reviewable(session: Session, caller: Caller, namespace: str | None) -> ColumnElement[bool]:
    reachable = within_reach(session, caller, Version.namespace_id, namespace)
    caller.require("reviewer")
    return reachable


def _view(row: Row[*tuple[Any, ...]], holds: list[Message]) -> PendingVersion:
    namespace, skill, version, scores, dismissed, score = row
    return PendingVersion(
        **summary_fields(namespace, skill, version, scores),
        risk=risk_of(score),
        holds=holds,
        findings=version.findings,
        similar=undismissed(namespace, version, dismissed),
        origin=version.origin,
    )
