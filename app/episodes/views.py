"""How episodes look on the wire."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field

from app.episodes.steps import Step
from app.infra.db.tables import Episode
from app.wire import Reply


@dataclass(frozen=True)
class EpisodePath:
    namespace: str
    id: str


class EpisodeState(Reply):
    # What writes answer. Replies are kept for retries, so it holds none of the agent's text.
    namespace: str
    id: str
    owner: str
    model: str | None
    success: bool | None = Field(description="Null until the outcome is reported.")
    step_count: int
    created_at: datetime
    finished_at: datetime | None


class EpisodeSummary(EpisodeState):
    task: str | None = Field(description="Null if the id was only named in a search or a report.")


class EpisodeDetail(EpisodeSummary):
    steps: list[Step]


def state_fields(namespace: str, episode: Episode) -> dict[str, Any]:
    return {
        "namespace": namespace,
        "id": episode.key,
        "owner": episode.owner.name,
        "model": episode.model,
        "success": episode.success,
        "step_count": episode.step_count,
        "created_at": episode.created_at,
        "finished_at": episode.finished_at,
    }


def summarise(namespace: str, episode: Episode) -> EpisodeSummary:
    return EpisodeSummary(**state_fields(namespace, episode), task=episode.task)
