"""Recording a decision in the review history and the audit log, and announcing what waits."""

from typing import Any

from sqlalchemy.orm import Session

from app.access import audit
from app.infra.db.tables import Review, Skill, Version
from app.skills import webhooks
from app.skills.gate import ROUTING_PENDING


def announce_pending(session: Session, skill: Skill, version: Version) -> None:
    """Announces a pending version, unless it awaits tests or routing, which may yet approve it."""
    holds = [hold["code"] for hold in version.holds]
    awaits_job = version.tests_state == "queued" or ROUTING_PENDING.code in holds
    if version.status == "pending" and not awaits_job:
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
