"""Recording a decision in the review history and the audit log, and announcing what waits."""

from typing import Any

from sqlalchemy.orm import Session

from app.access import audit
from app.infra.db.tables import Review, Skill, Version
from app.skills import webhooks


def announce_pending(session: Session, skill: Skill, version: Version) -> None:
    """A version whose tests are queued may yet be approved by them, so it is not announced."""
    if version.status == "pending" and version.tests_state != "queued":
        holds = [hold["code"] for hold in version.holds]
        webhooks.announce(session, "version.pending", skill, version.number, holds=holds)


def record_decision(
    session: Session,
    skill: Skill,
    version: Version,
    decision: str,
    reviewer_id: int | None,
    comment: str | None,
    **detail: Any,
) -> None:
    session.add(
        Review(**version.key._asdict(), decision=decision, reviewer_id=reviewer_id, comment=comment)
    )
    audit.record(
        session,
        reviewer_id,
        f"version.{decision}",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=version.number,
        comment=comment,
        **detail,
    )
