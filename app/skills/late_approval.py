"""Approving a version automatically once its tests, routing or eval no longer hold it."""

from sqlalchemy.orm import Session

from app.infra.db.tables import Skill, Version
from app.skills.decisions import apply_decision
from app.skills.holds import judge
from app.skills.outdated import base_hold
from app.skills.serving import refresh_served


def judge_again(session: Session, skill: Skill, version: Version, lifted: str) -> None:
    """Updates the stored holds, and approves the version if none is left.

    Only the hold `lifted` can end here. The other stored holds stay, and any new holds are added.
    The skill must be locked.
    """
    holds = {hold["code"]: hold for hold in version.holds if hold["code"] != lifted}
    holds |= {hold.code: hold.model_dump() for hold in judge(session, [version])[version.key]}
    version.holds = list(holds.values())
    if version.status == "pending" and not holds and not base_hold(session, skill, version):
        apply_decision(session, skill, version, "approve", reviewer_id=None)
        refresh_served(session, [skill])
