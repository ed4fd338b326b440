from dataclasses import replace
from typing import Any

from pydantic import Field

from app.access import Caller
from app.episodes.ownership import EpisodeId
from app.episodes.steps import Step
from app.episodes.views import EpisodePath
from app.infra.registry import Registry
from app.retrieval.working_memory.scratchpad import NewScratchpad, write_scratchpad
from app.retrieval.working_memory.trajectory import NewSteps, append_steps
from app.text import CleanText
from app.web.mcp.lookup import namespace_or_own
from app.web.mcp.steps import ReportedStep
from app.web.mcp.tool import Arguments, Tool
from app.wire import MAX_INT32, Reference


class SaveProgress(Arguments):
    episode: EpisodeId = Field(description="The id that you gave get_context.")
    steps: list[ReportedStep] = Field([], description="Only those since you last saved.")
    steps_before: int = Field(0, ge=0, le=MAX_INT32, description="How many are saved already.")
    scratchpad: CleanText | None = Field(None, description="Replaces earlier notes.")
    namespace: Reference | None = None


def save_progress(registry: Registry, caller: Caller, given: SaveProgress) -> dict[str, Any]:
    path = EpisodePath(namespace_or_own(registry, caller, given.namespace), given.episode)
    steps = NewSteps(steps=[Step(**dict(step)) for step in given.steps], start=given.steps_before)
    # An idempotency key covers only one write, so it is kept for the scratchpad. The steps state
    # their position, which makes them safe to repeat without a key.
    episode = append_steps(registry, replace(caller, request_key=None), path, steps)
    if given.scratchpad is not None:
        write_scratchpad(registry, caller, path, NewScratchpad(text=given.scratchpad))
    return {
        "steps_saved": episode.step_count,
        "next": "Give finish_episode only the steps that you take after these.",
    }


TOOL = Tool(
    "save_progress",
    "Save progress",
    "Save new steps and notes, to resume with get_context.",
    SaveProgress,
    save_progress,
    role="agent",
)
