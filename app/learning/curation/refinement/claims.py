"""An agent claims a brief, so that no other revises the same skill meanwhile."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Row, delete, func, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.errors import Conflict
from app.infra.db.tables import BriefClaim, Principal, Skill
from app.infra.registry import Registry
from app.learning.curation.refinement.drafts import find_briefed_skill
from app.skills.lookup import SkillPath
from app.wire import Reply

CLAIM_LIFETIME = timedelta(hours=1)


class Claim(Reply):
    claimed_by: str | None
    claim_expires_at: datetime | None


@write
def claim_brief(session: Session, caller: Caller, path: SkillPath) -> Claim:
    """Claiming again renews the claim."""
    skill = find_briefed_skill(session, caller, path, lock=True)
    require_unclaimed(session, caller, skill)
    expiry = datetime.now(UTC) + CLAIM_LIFETIME
    key = {"namespace_id": skill.namespace_id, "skill_id": skill.id}
    session.merge(BriefClaim(**key, principal_id=caller.principal_id, expires_at=expiry))
    audit.record(
        session,
        caller.principal_id,
        "brief.claim",
        namespace_id=skill.namespace_id,
        skill=skill.name,
    )
    return Claim(claimed_by=caller.name, claim_expires_at=expiry)


@write
def release_brief(session: Session, caller: Caller, path: SkillPath) -> None:
    skill = find_briefed_skill(session, caller, path, lock=True)
    if not caller.has_role("reviewer"):
        require_unclaimed(session, caller, skill)
    if claim := session.get(BriefClaim, (skill.namespace_id, skill.id)):
        session.delete(claim)


def end_own_claim(registry: Registry, caller: Caller, skill: Skill) -> None:
    with registry.db.transaction() as session:
        session.execute(
            delete(BriefClaim).filter_by(
                namespace_id=skill.namespace_id, skill_id=skill.id, principal_id=caller.principal_id
            )
        )


def current_claim(session: Session, skill: Skill) -> Row[*tuple[Any, ...]] | None:
    return session.execute(
        select(Principal.id, Principal.name, BriefClaim.expires_at)
        .join(BriefClaim)
        .where(BriefClaim.namespace_id == skill.namespace_id, BriefClaim.skill_id == skill.id)
        .where(BriefClaim.expires_at > func.now())
    ).first()


def require_unclaimed(session: Session, caller: Caller, skill: Skill) -> None:
    """Refuses if anyone but the caller has claimed the brief."""
    claim = current_claim(session, skill)
    if claim is not None and claim.id != caller.principal_id:
        raise Conflict(
            "brief_claimed",
            f"{claim.name} is revising {skill.name} until {claim.expires_at:%H:%M %Z}. "
            "Take another brief.",
        )
