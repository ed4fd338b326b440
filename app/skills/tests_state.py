"""What the state of a version's tests means for its review. `app.skills.test_runs` runs them."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Skill, SkillTestResult, TestsState, Version, VersionKey
from app.infra.job_types import RunVersionTests
from app.skills.decision_records import announce_pending
from app.skills.late_approval import judge_again


def run_tests_later(session: Session, key: VersionKey, queue: str | None = None) -> None:
    jobs.enqueue(session, RunVersionTests(**key._asdict()), queue=queue)


def set_tests_state(session: Session, skill: Skill, version: Version, state: TestsState) -> None:
    """Approves a version that waited for nothing but its tests. The skill must be locked."""
    version.tests_state = state
    if version.status not in ("pending", "quarantined"):
        return
    judge_again(session, skill, version, "tests_not_passed")
    announce_pending(session, skill, version)


def forget_test_result(session: Session, version: Version) -> None:
    session.execute(delete(SkillTestResult).filter_by(**version.key._asdict()))
    if version.tests_state == "queued":
        version.tests_state = "not_run"
