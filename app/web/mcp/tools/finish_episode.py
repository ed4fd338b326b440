from typing import Any

from pydantic import Field

from app.access import Caller
from app.episodes.ownership import EpisodeId
from app.episodes.parts import start_of_last_steps
from app.episodes.record import EpisodeReport, record_episode
from app.episodes.views import EpisodePath
from app.infra.registry import Registry
from app.text import CleanText
from app.web.mcp.lookup import namespace_or_own
from app.web.mcp.steps import ReportedStep
from app.web.mcp.tool import Arguments, Tool
from app.wire import ModelName, Reference


class FinishEpisode(Arguments):
    episode: EpisodeId = Field(description="The id that you gave search_skills.")
    task: CleanText = Field(description="What you set out to do.")
    success: bool = Field(description="Whether the task was achieved. It cannot be changed.")
    steps: list[ReportedStep] | None = Field(
        None, description="Your commands or calls, as you made them. Leave out those saved."
    )
    namespace: Reference | None = None
    model: ModelName | None = Field(None, description="Your model's name.")


def finish_episode(registry: Registry, caller: Caller, given: FinishEpisode) -> dict[str, Any]:
    path = EpisodePath(namespace_or_own(registry, caller, given.namespace), given.episode)
    fields = given.model_dump(exclude={"episode", "namespace"})
    # Models fill an optional list with [], which would erase what save_progress stored.
    report = EpisodeReport(**fields | {"steps": fields["steps"] or None})
    if report.steps:
        report.start = start_of_last_steps(registry, caller, path, report.steps)
    episode = record_episode(registry, caller, path, report)
    return {
        "namespace": episode.namespace,
        "episode": episode.id,
        "success": episode.success,
        "next": "If you worked out something reusable that no skill says, call publish_skill.",
    }


TOOL = Tool(
    "finish_episode",
    "Finish an episode",
    "Record a task's outcome, once, even with no skill. Silence counts as failure.",
    FinishEpisode,
    finish_episode,
    role="agent",
)
