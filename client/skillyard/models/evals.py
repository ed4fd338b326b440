from datetime import datetime
from typing import Any
from uuid import UUID

from skillyard.models.base import Message, Model


class EvalChange(Model):
    mean: float
    baseline: float
    difference: float
    interval: tuple[float, float] | None = None


class EvalComparison(Model):
    against: str
    """`without` or `served`."""
    cases: int
    score: float
    baseline: float
    lift: float
    interval: tuple[float, float] | None = None
    verdict: str
    """`helps`, `hurts`, `unclear`, `too_few_cases` or `incomplete`."""
    regression: bool
    tokens: EvalChange | None = None
    seconds: EvalChange | None = None


class EvalRun(Model):
    id: UUID
    namespace: str
    name: str
    digest: str
    served_version: int | None = None
    source: str
    """`author` or `registry`."""
    tool: str
    ran_by: str
    agent: str | None = None
    model: str | None = None
    judge: str | None = None
    repeats: int
    state: str
    """`running`, `stopped` or `done`."""
    passed: bool | None = None
    """It shows no regression. None if it cannot tell."""
    conclusion: str
    comparisons: list[EvalComparison]
    attempts: int
    graded: int
    errors: int
    is_complete: bool
    spent_tokens: int
    spent_usd: float | None = None
    left_out: dict[str, int]
    created_at: datetime
    finished_at: datetime | None = None


class StartedEval(EvalRun):
    resumed: bool
    warnings: list[Message]
    expected_tokens: int


class EvalGrade(Model):
    text: str
    passed: bool
    evidence: str
    weight: float


class EvalAttempt(Model):
    arm: str
    state: str
    score: float | None = None
    output: str | None = None
    error: str | None = None
    grades: list[EvalGrade]
    tokens: int | None = None
    seconds: float | None = None


class LeftOutCheck(Model):
    text: str
    because: str


class EvalCase(Model):
    id: str
    prompt: str
    expected: str
    left_out: list[LeftOutCheck]
    attempts: list[EvalAttempt]


class EvalRunDetail(EvalRun):
    cases: list[EvalCase]


class EvalFile(Model):
    path: str
    content: str
    """In base64."""
    executable: bool


class EvalStep(Model):
    position: int
    kind: str
    """`task` or `judging`."""
    case: str
    arm: str | None = None
    messages: list[dict[str, str]]
    response_format: dict[str, Any] | None = None
    skill: list[EvalFile] = []
    inputs: list[EvalFile] = []


class EvalSteps(Model):
    run: EvalRun
    steps: list[EvalStep]
    registry_is_busy: bool


class RoutedPrompt(Model):
    prompt: str
    is_negative: bool
    rank: int | None = None


class TakenPrompt(Model):
    skill: str
    prompt: str


class Routing(Model):
    state: str
    """`none`, `queued` or `done`."""
    cases: int
    found: int
    first: int
    negatives: int
    stayed_away: int
    takes_from: list[str]
    taken: list[TakenPrompt]
    prompts: list[RoutedPrompt]
    searches: int


class VersionEvals(Model):
    routing: Routing
    runs: list[EvalRun]


class CaseAdded(Model):
    id: int


class AddedCase(CaseAdded):
    episode: str
    prompt: str
    checks: list[str]
    added_by: str
    created_at: datetime
