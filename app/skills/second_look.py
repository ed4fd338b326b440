"""Putting approved versions back in the review queue. Agents still get them meanwhile."""

from sqlalchemy import and_, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from app.infra.db.tables import Review, Skill, Version
from app.skills.gate import BASE_QUARANTINED
from app.skills.holds import held_for
from app.skills.lookup import versions_of

# Quarantined and yanked versions are flagged too, since a restore would serve them again.
_APPROVED = ("approved", "yanked")


def flag_unvouched(session: Session, skill: Skill) -> None:
    """Flags each version with permissions that no reviewer approved, in it or in another version.

    An approval stops vouching for other versions once the approved one is quarantined.
    """
    other = aliased(Version)
    is_vouched_for = exists().where(
        (other.namespace_id == Version.namespace_id) & (other.skill_id == Version.skill_id),
        other.permissions.contains(Version.permissions),
        or_(other.number == Version.number, other.status.in_(_APPROVED)),
        and_(Review.namespace_id == other.namespace_id, Review.skill_id == other.skill_id),
        and_(Review.number == other.number, Review.decision == "approve"),
        Review.reviewer_id.is_not(None),
    )
    unvouched = select(Version).where(
        versions_of(skill),
        func.coalesce(Version.status_before_quarantine, Version.status).in_(_APPROVED),
        func.jsonb_array_length(Version.permissions) > 0,
        ~is_vouched_for,
    )
    for version in session.scalars(unvouched).all():
        version.unreviewed = True


def flag_quarantined_base(version: Version) -> None:
    was_approved = (version.status_before_quarantine or version.status) in _APPROVED
    if was_approved and BASE_QUARANTINED.code not in held_for(version):
        version.unreviewed = True
        version.holds = [*version.holds, BASE_QUARANTINED.model_dump()]
