"""What each decision does to a version, whoever takes it."""

from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy.orm import Session

from app.errors import Conflict
from app.infra.db.tables import Skill, Status, Version
from app.skills import webhooks
from app.skills.decision_records import announce_pending, record_decision
from app.skills.descendants import descendants_of
from app.skills.gate import HELD_EARLIER
from app.skills.lookup import lock_skills
from app.skills.outdated import require_current_base
from app.skills.second_look import flag_quarantined_base, flag_unvouched
from app.skills.serving import refresh_served
from app.skills.trial_candidates import is_worth_trying

Decision = Literal["approve", "reject", "yank", "quarantine", "restore", "reopen"]

_ACTS_ON: dict[Decision, tuple[Status, ...]] = {
    "approve": ("pending",),
    "reject": ("pending",),
    "yank": ("approved",),
    "quarantine": ("pending", "approved", "rejected", "yanked", "quarantined"),
    "restore": ("yanked", "quarantined"),
    "reopen": ("rejected",),
}
_LEADS_TO: dict[Decision, Status] = {
    "approve": "approved",
    "reject": "rejected",
    "yank": "yanked",
    "quarantine": "quarantined",
    "restore": "approved",
    "reopen": "pending",
}


def apply_decision(
    session: Session,
    skill: Skill,
    version: Version,
    decision: Decision,
    *,
    reviewer_id: int | None,
    comment: str | None = None,
    **detail: Any,
) -> list[tuple[Skill, Version]]:
    """Returns the copies that a quarantine took along.

    The skill must be locked. Follow with `refresh_served`.
    """
    is_new_quarantine = decision == "quarantine" and version.status != "quarantined"
    _change_status(session, skill, version, decision, reviewer_id, comment, detail)
    return _follow_quarantine(session, skill, version, reviewer_id) if is_new_quarantine else []


def _change_status(
    session: Session,
    skill: Skill,
    version: Version,
    decision: Decision,
    reviewer_id: int | None,
    comment: str | None,
    detail: dict[str, Any],
) -> None:
    answers_queue = decision in ("approve", "reject") and version.awaits_review
    if version.status not in _ACTS_ON[decision] and not answers_queue:
        raise Conflict(
            "invalid_transition",
            f"Cannot {decision} {skill.name} version {version.number}: it is {version.status}, "
            f"not {' or '.join(_ACTS_ON[decision])}. Someone else may have decided first.",
            current_status=version.status,
        )
    if version.origin and _lets_in(version, decision):
        # An earlier decision of this batch may have changed the served version.
        refresh_served(session, [skill])
        require_current_base(session, skill, version)
    before = version.status
    version.status = _LEADS_TO[decision]
    if decision == "quarantine" and before != "quarantined":
        version.status_before_quarantine = before
        automatic = reviewer_id is None
        webhooks.announce(
            session, "version.quarantined", skill, version.number, automatic=automatic
        )
    elif decision == "restore" and version.status_before_quarantine:
        # The version gets its earlier status back, so that a restore cannot approve a pending one.
        version.status, version.status_before_quarantine = version.status_before_quarantine, None
    elif decision == "reopen":
        # A stored hold keeps a later test or eval from approving it without a reviewer.
        others = [hold for hold in version.holds if hold["code"] != HELD_EARLIER.code]
        version.holds, version.rollout = [*others, HELD_EARLIER.model_dump()], None
    version.decided_at = datetime.now(UTC)
    version.unreviewed &= not answers_queue

    if decision == "approve":
        replaces = skill.served_version is not None and version.number > skill.served_version
        if replaces and before == "pending" and is_worth_trying(session, skill):
            version.rollout = "candidate"
        detail["overridden_findings"] = [
            {field: finding[field] for field in ("rule", "file", "line")}
            for finding in version.findings
            if finding["blocking"]
        ] or None
        if version.tests_state not in ("none", "passed"):
            detail["overridden_tests"] = version.tests_state
    record_decision(session, skill, version, decision, reviewer_id, comment, was=before, **detail)
    announce_pending(session, skill, version)


def _follow_quarantine(
    session: Session, skill: Skill, version: Version, reviewer_id: int | None
) -> list[tuple[Skill, Version]]:
    """Quarantines and returns the approved copies of a version. Flags what else relied on it."""
    copies = []
    flag_unvouched(session, skill)
    comment = f"It holds the text of {skill.name} version {version.number}, which is quarantined."
    for descendant, is_copy in descendants_of(session, version):
        # A promoted copy is in another namespace, where other reviewers decide.
        if not is_copy or descendant.namespace_id != skill.namespace_id:
            flag_quarantined_base(descendant)
            continue
        owner = skill
        if descendant.skill_id != skill.id:
            (owner,) = lock_skills(session, skill.namespace_id, [descendant.skill_id]).values()
            session.refresh(descendant)
        if descendant.status in ("approved", "yanked"):
            _change_status(session, owner, descendant, "quarantine", reviewer_id, comment, {})
            flag_unvouched(session, owner)
            refresh_served(session, [owner])
            copies.append((owner, descendant))
    return copies


def _lets_in(version: Version, decision: Decision) -> bool:
    if decision == "restore":
        return version.status_before_quarantine in (None, "approved")
    return decision == "approve" and version.status == "pending"
