from datetime import datetime
from uuid import UUID

from skillyard.models.base import Finding, Model


class TestsReport(Model):
    state: str
    """`none`, `queued`, `passed`, `failed` or `not_run`."""
    reason: str | None = None
    failures: list[str] = []
    log: str = ""
    finished_at: datetime | None = None


class UnpublishedRun(TestsReport):
    id: UUID
    findings: list[Finding] = []
    """What publishing it would find. Only `run_tests` gives them."""
    eval_cases: int = 0
