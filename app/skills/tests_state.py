"""What the state of a version's tests means for its review. `app.skills.test_runs` runs them."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Skill, SkillTestResult, TestsState, Version, VersionKey
from app.infra.job_types import RunVersionTests
from app.skills.decision_records import announce_pending
from app.skills.decisions import apply_decision
from app.skills.holds import judge
from app.skills.outdated import base_hold
from app.skills.serving import refresh_served


def run_tests_later(session: Session, key: VersionKey, queue: str | None = None) -> None:
    jobs.enqueue(session, RunVersionTests(**key._asdict()), queue=queue)


def set_tests_state(session: Session, skill: Skill, version: Version, state: TestsState) -> None:
    """Approves a version that waited for nothing but its tests. The skill must be locked."""
    version.tests_state = state
    if version.status not in ("pending", "quarantined"):
        return
    # Passing tests lift only their own hold. The others from the publish stay, and new ones join.
    holds = {hold["code"]: hold for hold in version.holds if hold["code"] != "tests_not_passed"}
    holds |= {hold.code: hold.model_dump() for hold in judge(session, [version])[version.key]}
    version.holds = list(holds.values())
    if version.status == "pending" and not holds and not base_hold(session, skill, version):
        apply_decision(session, skill, version, "approve", reviewer_id=None)
        refresh_served(session, [skill])
    announce_pending(session, skill, version)


def forget_test_result(session: Session, version: Version) -> None:
    session.execute(delete(SkillTestResult).filter_by(**version.key._asdict()))
    if version.tests_state == "queued":
        version.tests_state = "not_run"
