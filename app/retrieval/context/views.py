"""A context's request and reply."""

from typing import Literal

from pydantic import Field

from app.episodes.steps import Action
from app.evidence.memory_fit.read import MemoryFit
from app.retrieval.recall import RecalledAction, RecallWarning
from app.retrieval.recall.views import Observation
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.retrieval.working_memory.examples import ExampleRun
from app.retrieval.working_memory.history import HistoryMessage
from app.skill_format.workflows import Step, Variable
from app.skills.views import VersionRef
from app.text import CleanText
from app.wire import Message, Reply, RequestBody, example

DEFAULT_MAX_TOKENS = 2000

# In the prompt's order: what changes least comes first, so that a model's cache can keep it.
Part = Literal[
    "task", "workflows", "rules", "examples", "history", "scratchpad", "trajectory", "recall"
]


class ContextRequest(RequestBody):
    model_config = example(max_tokens=1500, observation="You are in the kitchen. You see a fridge.")

    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=1, le=1_000_000)
    observation: Observation | None = Field(
        None,
        description="What the agent sees now, for recall. By default the last step's result, or "
        "before any action the task.",
    )
    previous_action: Action | None = Field(None, description="By default the last step's.")
    subtask: CleanText | None = Field(
        None, description="What it is at now. That gets workflows and rules of its own."
    )
    parts: list[Part] | None = Field(None, description="Only these. By default, all.")
    min_confidence: float = Field(
        DEFAULT_MIN_CONFIDENCE, ge=0, le=1, description="For workflows and rules, as in a search."
    )


class FittingSkill(VersionRef):
    description: str
    confidence: float
    body: str
    variables: list[Variable]
    steps: list[Step] = Field(description="With calls expanded. Empty if it is only text.")
    lessons: list[str]
    warnings: list[Message]


class PastStep(Reply):
    position: int
    thought: str | None = Field(description="Its start.")
    action: Action
    result: str | None = Field(description="Its start.")


class PartBudget(Reply):
    share: float = Field(description="Of `max_tokens`, before what others leave is passed on.")
    tokens: int
    left_out: int = Field(description="How many of its items did not fit.")


class Context(Reply):
    """The fields after `memory_fit` hold the prompt's items as data, whole even if it cut them."""

    prompt: str = Field(description="Empty if nothing fits the budget.")
    tokens: int = Field(description="An estimate that errs on the high side.")
    budget: dict[Part, PartBudget]
    warnings: list[Message]
    memory_fit: MemoryFit
    task: str | None
    workflows: list[FittingSkill] = Field(description="Best first.")
    rules: list[FittingSkill] = Field(description="Best first.")
    examples: list[ExampleRun]
    history: list[HistoryMessage] = Field(description="The latest messages, in order.")
    scratchpad: str | None
    trajectory: list[PastStep] = Field(description="The latest steps of this turn, in order.")
    recall: list[RecalledAction] = Field(description="Actions taken in like states, best first.")
    avoid: list[RecallWarning] = Field(description="Actions that only failed runs took there.")
