from datetime import datetime
from typing import Any

from skillyard.models.base import Model


class EpisodeState(Model):
    namespace: str
    id: str
    owner: str
    model: str | None = None
    success: bool | None = None
    step_count: int
    created_at: datetime
    finished_at: datetime | None = None


class RecordedEpisode(EpisodeState):
    created: bool
    next_start: int | None = None


class EpisodeSummary(EpisodeState):
    task: str | None = None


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
