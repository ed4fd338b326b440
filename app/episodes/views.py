"""How episodes look on the wire."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from app.episodes.steps import Step
from app.infra.db.tables import Episode
from app.wire import Reply


@dataclass(frozen=True)
class EpisodePath:
    namespace: str
    id: str


CheckResult = Literal["passed", "failed"]


class TokenCounts(Reply):
    input: int | None = Field(description="Without those read from or written to a cache.")
    output: int | None
    cache_read: int | None
    cache_write: int | None
    total: int


class Signs(Reply):
    """Hints of how an episode went. They are never taken for its outcome."""

    tests: CheckResult | None = Field(None, description="The last run of the tests.")
    lint: CheckResult | None = Field(None, description="The last run of a linter.")
    interrupted: bool | None = None
    committed: bool | None = None


class SkillInEpisode(Reply):
    namespace: str
    name: str
    version: int | None = Field(description="Null if the registry gave none.")
    offered: bool = Field(description="A search or a context gave it.")
    withheld: bool = Field(description="A trial or the hold-out kept it back.")
    used: bool = Field(description="The agent read it, or said that it used it.")
    reported: bool


class EpisodeState(Reply):
    # This is the reply to a write. Replies are stored for retries, so it holds none of the agent's
    # text.
    namespace: str
    id: str
    owner: str
    model: str | None
    success: bool | None = Field(description="Null until the outcome is reported.")
    score: float | None = Field(None, description="From 0 to 1, if one was reported.")
    step_count: int
    created_at: datetime
    finished_at: datetime | None
    agent: str | None = None
    started_at: datetime | None = Field(None, description="Set if the agent said when it began.")
    expects_outcome: bool = Field(True, description="If false, silence is no failure in trials.")
    tokens: TokenCounts | None = None
    cost_usd: float | None = None
    duration_seconds: float | None = None
    tool_calls: int | None = None
    signs: Signs | None = None


class EpisodeSummary(EpisodeState):
    task: str | None = Field(description="Null if none was sent.")
    project: str | None
    silent: bool = Field(description="It missed its deadline, so a trial counts it as a failure.")


class EpisodeDetail(EpisodeSummary):
    steps: list[Step]
    skills: list[SkillInEpisode]


def state_fields(namespace: str, episode: Episode) -> dict[str, Any]:
    return {
        "namespace": namespace,
        "id": episode.key,
        "owner": episode.owner.name,
        "model": episode.model,
        "success": episode.success,
        "score": episode.score,
        "step_count": episode.step_count,
        "created_at": episode.created_at,
        "finished_at": episode.finished_at,
        "agent": episode.agent,
        "started_at": episode.started_at,
        "expects_outcome": episode.expects_outcome,
        "tokens": _token_counts(episode),
        "cost_usd": episode.cost_usd,
        "duration_seconds": episode.duration_seconds,
        "tool_calls": episode.tool_calls,
        "signs": episode.signs,
    }


def summarise(namespace: str, episode: Episode, silent: bool) -> EpisodeSummary:
    return EpisodeSummary(
        **state_fields(namespace, episode),
        task=episode.task,
        project=episode.project,
        silent=silent,
    )


def _token_counts(episode: Episode) -> TokenCounts | None:
    if episode.total_tokens is None:
        return None
    return TokenCounts(
        input=episode.input_tokens,
        output=episode.output_tokens,
        cache_read=episode.cache_read_tokens,
        cache_write=episode.cache_write_tokens,
        total=episode.total_tokens,
    )
