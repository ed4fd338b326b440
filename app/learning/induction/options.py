from typing import Literal

from pydantic import Field

from app.wire import RequestBody

Method = Literal["mining", "notes", "code", "task_notes"]


class InductionOptions(RequestBody):
    method: Method = Field(
        "mining",
        description="`mining` needs no language model. With one, `notes` and `code` give a skill "
        "for each sub-task, and `task_notes` one for each task.",
    )
    max_workflows: int = Field(
        200, ge=1, le=2000, description="No workflow is added once this many have been induced."
    )
    max_episodes: int = Field(
        100, ge=1, le=10_000, description="A model reads at most this many that are new to it."
    )
    max_tokens: int | None = Field(
        None, ge=1, le=10**9, description="A model's prompts and replies may use this many in all."
    )
