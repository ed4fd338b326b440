"""What the state of a version's tests means for its review. `app.skill_tests` runs them."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app import jobs
from app.db.tables import Namespace, Skill, SkillTestResult, TestsState, Version, VersionKey
from app.skills.calls import call_warnings
from app.skills.decisions import announce_pending, apply_decision
from app.skills.gate import Circumstances, reasons_to_hold
from app.skills.lookup import last_decided
from app.skills.origins import Origin
from app.skills.outdated import base_hold
from app.skills.serving import refresh_served


def run_tests_later(session: Session, key: VersionKey, queue: str | None = None) -> None:
    jobs.enqueue(session, "test_version", queue=queue or jobs.tests_queue(session), **key._asdict())


def set_tests_state(session: Session, skill: Skill, version: Version, state: TestsState) -> None:
    """Approves a version that waited for nothing but its tests. The skill must be locked."""
    version.tests_state = state
    if version.status not in ("pending", "quarantined"):
        return
    # What held it at publish still does, and so does whatever has come up since.
    holds = {hold["code"]: hold for hold in version.holds if hold["code"] != "tests_not_passed"}
    case = _circumstances_now(session, skill, version)
    holds |= {hold.code: hold.model_dump() for hold in reasons_to_hold(case)}
    version.holds = list(holds.values())
    if version.status == "pending" and not holds and not base_hold(session, skill, version):
        apply_decision(session, skill, version, "approve", reviewer_id=None)
        refresh_served(session, [skill])
    announce_pending(session, skill, version)


def forget_test_result(session: Session, version: Version) -> None:
    session.execute(delete(SkillTestResult).filter_by(**version.key._asdict()))
    if version.tests_state == "queued":
        version.tests_state = "not_run"


def _circumstances_now(session: Session, skill: Skill, version: Version) -> Circumstances:
    served = skill.served_version and session.get(
        Version, (skill.namespace_id, skill.id, skill.served_version)
    )
    return Circumstances(
        review=session.get_one(Namespace, skill.namespace_id).review,
        blocking_findings=sum(finding["blocking"] for finding in version.findings),
        tests=version.tests_state,
        widens_unasked=not set(version.unasked).issubset(served.unasked if served else ()),
        # A role belongs to the token that published, so this is judged only then.
        author_is_trusted=True,
        last_decided=last_decided(session, skill),
        is_proposal=bool(version.origin) and Origin.model_validate(version.origin).is_proposal,
        is_retired=skill.retired_at is not None,
        unavailable_callees=len(call_warnings(session, [version.key]).get(version.key, [])),
    )
