"""Reading the result of a version's tests."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller
from app.infra.db.tables import SkillTestResult, VersionKey
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_content, find_skill
from app.skills.views import TestsView


class TestsReport(TestsView):
    reason: str | None = Field(None, description="Why they failed or were not run.")
    failures: list[str] = Field(default=[], description="A line for each failing test.")
    log: str = Field("", description="pytest's output, with credentials redacted.")
    finished_at: datetime | None = None


def read_report(registry: Registry, caller: Caller, path: SkillPath, number: int) -> TestsReport:
    with registry.db.read() as session:
        version = find_content(session, caller, find_skill(session, caller, path), number)
        result = session.get(SkillTestResult, version.key)
        if result is None or version.tests_state == "queued":
            return TestsReport(state=version.tests_state)
        return TestsReport.model_validate(result)


def failures_of(session: Session, key: VersionKey) -> list[str]:
    """A line for each test that failed in the last run, or why the run failed as a whole."""
    query = select(SkillTestResult.failures, SkillTestResult.reason).filter_by(
        **key._asdict(), state="failed"
    )
    failures, reason = session.execute(query).first() or ([], None)
    return failures or ([reason] if reason else [])
