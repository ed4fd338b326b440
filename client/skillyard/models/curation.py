from datetime import datetime
from typing import Any

from skillyard.models.base import Model, VersionRef


class ProblemExample(Model):
    task: str | None = None
    note: str | None = None


class BriefProblem(Model):
    kind: str
    summary: str
    count: int
    failures: int
    reporters: int
    by_reporter: dict[str, int] = {}
    by_model: dict[str, int] = {}
    examples: list[ProblemExample] = []
    disputed: bool = False


class Claim(Model):
    claimed_by: str | None = None
    claim_expires_at: datetime | None = None


class BriefSummary(Claim, VersionRef):
    complaints: int


class Excerpt(Model):
    task: str | None = None
    steps: list[str]


class Draft(Model):
    description: str | None = None
    body: str
    evidence: list[Excerpt]


class Brief(Claim, VersionRef):
    problems: list[BriefProblem]
    revision: int | None = None
    mature: bool
    draft: Draft | None = None


class Curation(Model):
    id: int
    namespace: str
    method: str
    state: str
    detail: str | None = None
    name: str | None = None
    version: int | None = None
    proposals: int = 0
    revisions: int = 0
    created_at: datetime
    finished_at: datetime | None = None


class Proposal(Model):
    id: int
    kind: str
    namespace: str
    name: str
    into: str | None = None
    cause: str
    reason: str
    evidence: dict[str, Any] = {}
    status: str
    created_at: datetime
    decided_at: datetime | None = None
    notice: str = ""
    """After a decision: what is served now."""


class Retirement(Model):
    namespace: str
    name: str
    retired: bool
    merged_into: str | None = None
    served_version: int | None = None
    notice: str = ""
