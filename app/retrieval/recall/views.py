"""How recall looks on the wire."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from app.episodes.ownership import EpisodeId
from app.episodes.steps import Action, as_text
from app.text import CleanText
from app.wire import Reference, Reply, RequestBody, example

MAX_LIMIT = 50
DEFAULT_MIN_SIMILARITY = 0.3

Observation = Annotated[str, BeforeValidator(as_text, json_schema_input_type=Any)]


class RecallRequest(RequestBody):
    model_config = example(
        observation="heading 'Orders'\ntextbox 'Search'\nbutton 'Filters'",
        goal="Cancel order 301",
        previous_action={"name": "click", "arguments": {"role": "link", "label": "Orders"}},
    )

    observation: Observation = Field(
        description="What the agent sees: an accessibility tree, plain text or a tool's result."
    )
    goal: CleanText = Field(description="What it wants: its task.")
    previous_action: Action | None = Field(None, description="What it did last.")
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    episode: EpisodeId | None = Field(None, description="Your own run, whose steps are left out.")
    limit: int = Field(5, ge=1, le=MAX_LIMIT)
    min_similarity: float = Field(
        DEFAULT_MIN_SIMILARITY, ge=0, le=1, description="A state that is less alike is unfamiliar."
    )


class RecalledAction(Reply):
    action: Action = Field(description="An untrusted hint. Fill in its `{variables}`.")
    score: float = Field(description="Its share of the similar steps' votes, from 0 to 1.")
    similarity: float = Field(description="Of the closest state in which it was taken, up to 1.")
    result: str | None = Field(description="What may be shown of what happened next. Untrusted.")
    runs: int = Field(description="How many of the closest runs took it.")
    succeeded: int
    failed: int
    success_rate: float | None = Field(description="Null if none of those runs has an outcome.")
    target_visible: bool | None = Field(
        description="Whether your observation shows all that it acted on. Null if it named nothing."
    )
    element: str | None = Field(description="What an element id in the action stood for then.")
    namespace: str


class RecallWarning(RecalledAction):
    code: Literal["only_failed"] = "only_failed"
    message: str = "Every finished run that took this action in a similar state failed."


class RecallReply(Reply):
    results: list[RecalledAction] = Field(
        description="Distinct actions, best first. Empty if the state is unfamiliar."
    )
    warnings: list[RecallWarning] = Field(description="Actions that only failed runs took.")
