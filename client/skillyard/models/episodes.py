from datetime import datetime
from typing import Any

from skillyard.models.base import Model


class TokenCounts(Model):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    total: int


class Signs(Model):
    tests: str | None = None
    lint: str | None = None
    interrupted: bool | None = None
    committed: bool | None = None


class SkillInEpisode(Model):
    namespace: str
    name: str
    version: int | None = None
    offered: bool
    withheld: bool
    used: bool
    reported: bool


class EpisodeState(Model):
    namespace: str
    id: str
    owner: str
    model: str | None = None
    success: bool | None = None
    score: float | None = None
    step_count: int
    created_at: datetime
    finished_at: datetime | None = None
    agent: str | None = None
    started_at: datetime | None = None
    expects_outcome: bool = True
    tokens: TokenCounts | None = None
    cost_usd: float | None = None
    duration_seconds: float | None = None
    tool_calls: int | None = None
    signs: Signs | None = None


class RecordedEpisode(EpisodeState):
    created: bool
    next_start: int | None = None


class EpisodeSummary(EpisodeState):
    task: str | None = None
    project: str | None = None
    silent: bool = False
    """It missed its deadline, so a trial counts it as a failure."""


class ToolCall(Model):
    name: str
    arguments: dict[str, Any] = {}


class Step(Model):
    observation: str | None = None
    state: str | None = None
    thought: str | None = None
    action: str | ToolCall
    result: str | None = None
    subtask: str | None = None


class Episode(EpisodeSummary):
    steps: list[Step]
    skills: list[SkillInEpisode] = []
