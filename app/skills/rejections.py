"""Why a version was rejected. Only its author and reviewers may know."""

from typing import Any

from sqlalchemy import Select, and_, exists, select, text, true
from sqlalchemy.orm import Session, aliased

from app.access import Caller, find_namespace, within_reach
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Principal, Review, Skill, Version
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, SkillPath, is_named, visible_to
from app.skills.views import Rejection, VersionRef
from app.text import clean_text
from app.wire import Reference

# A prepared statement's parameter cannot match a partial index, so the status is a literal.
_IS_REJECTED = Version.status == text("'rejected'")
_Other = aliased(Version)
_OF_SAME_SKILL = and_(
    _Other.namespace_id == Version.namespace_id, _Other.skill_id == Version.skill_id
)


class RejectedQuery(PageRequest):
    namespace: Reference | None = None


class RejectedVersion(Rejection, VersionRef):
    pass


def rejection_for(session: Session, caller: Caller, version: Version) -> Rejection | None:
    """A rejected version's own rejection, or the latest one that a pending version answers.

    An approval closes the matter, unless the rejected content comes back unchanged.
    """
    if version.status not in ("pending", "rejected"):
        return None
    approved_since = exists().where(
        _OF_SAME_SKILL,
        _Other.number.between(Version.number, version.number),
        _Other.status == "approved",
    )
    query = _rejections(caller).where(
        Version.namespace_id == version.namespace_id,
        Version.skill_id == version.skill_id,
        Version.number <= version.number,
        ~approved_since | (Version.digest == version.digest),
    )
    row = session.execute(query.order_by(Version.number.desc()).limit(1)).first()
    return Rejection.model_validate(row) if row else None


def own_rejection(registry: Registry, caller: Caller, path: SkillPath) -> Rejection | None:
    """The rejection of the caller's newest version of a skill, until a later one is approved."""
    superseded = exists().where(
        _OF_SAME_SKILL,
        _Other.number > Version.number,
        (_Other.status == "approved") | (_Other.author_id == caller.principal_id),
    )
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace)
        query = (
            _rejections(caller)
            .join(Skill, OF_SKILL)
            .where(
                Skill.namespace_id == namespace.id,
                is_named(namespace.id, clean_text(path.name)),
                Version.author_id == caller.principal_id,
                ~superseded,
            )
        )
        row = session.execute(query).first()
    return Rejection.model_validate(row) if row else None


def list_rejected(
    registry: Registry, caller: Caller, query: RejectedQuery
) -> Page[RejectedVersion]:
    """The latest decision first."""
    with registry.db.read() as session:
        rejected = (
            _rejections(caller)
            .add_columns(Namespace.name.label("namespace"), Skill.name)
            .join(Skill, OF_SKILL)
            .join(Namespace, Namespace.id == Version.namespace_id)
            .where(within_reach(session, caller, Version.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        order = [Version.decided_at, Version.skill_id, Version.number]
        return paginate(
            session,
            rejected,
            query,
            by=order,
            descending=True,
            render=RejectedVersion.model_validate,
        )


def _rejections(caller: Caller) -> Select[*tuple[Any, ...]]:
    """The rejected versions that the caller may know of, each with its last rejection."""
    last = (
        select(Review.reviewer_id, Review.comment, Review.created_at)
        .where(Review.namespace_id == Version.namespace_id, Review.skill_id == Version.skill_id)
        .where(Review.number == Version.number, Review.decision == "reject")
        .order_by(Review.id.desc())
        .limit(1)
        .lateral()
    )
    return (
        select(Version.number.label("version"), Principal.name.label("reviewer"))
        .add_columns(last.c.comment, last.c.created_at)
        .join_from(Version, last, true())
        .outerjoin(Principal, Principal.id == last.c.reviewer_id)
        .where(_IS_REJECTED, visible_to(caller))
    )
