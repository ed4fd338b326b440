"""How evals look on the wire."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from app.evidence.evals.statistics import Verdict
from app.infra.db.tables import Arm, AttemptState, EvalMode, EvalSource, EvalState
from app.text import CleanText
from app.wire import MAX_INT32, Message, ModelName, Reply, RequestBody, example

LeftOutBecause = Literal["uses_skill", "needs_tools", "needs_judge"]
MAX_REPEATS = 20


class RunOptions(RequestBody):
    model_config = example(mode="agent", agent="claude-code", judge="claude-code", repeats=3)

    mode: EvalMode | Literal["registry"] = Field(
        "registry",
        description="Who answers: your `chat` endpoint, a `command`, an `agent` that reports its "
        "tool calls, or the `registry`'s own model, which is for reviewers.",
    )
    agent: ModelName | None = None
    model: ModelName | None = None
    judge: ModelName | None = Field(
        None, description="Names the judge that you run. By default the registry's model, if any."
    )
    repeats: int = Field(3, ge=1, le=MAX_REPEATS, description="For each case in each arm.")
    max_tokens: Annotated[int, Field(ge=1, le=MAX_INT32)] | None = Field(
        None, description="The registry takes no further step once this many more are spent."
    )
    fresh: bool = Field(False, description="Do not resume your unfinished run of the same thing.")


class Change(Reply):
    """The mean for an attempt, against the baseline's."""

    mean: float
    baseline: float
    difference: float
    interval: tuple[float, float] | None = Field(description="95%, of the difference, over cases.")


class Comparison(Reply):
    against: Arm
    cases: int
    score: float = Field(description="The share of checks passed with the version.")
    baseline: float
    lift: float
    interval: tuple[float, float] | None = Field(description="95%, over cases. One case has none.")
    verdict: Verdict
    regression: bool
    tokens: Change | None
    seconds: Change | None


class Summary(Reply):
    comparisons: list[Comparison] = Field(description="Against no skill, then the served version.")
    attempts: int
    graded: int
    errors: int = Field(description="Attempts that count for nothing, such as in an outage.")
    is_complete: bool = Field(description="It has ended, with four in five of each arm graded.")
    spent_tokens: int
    spent_usd: float | None
    left_out: dict[LeftOutBecause, int] = Field(description="Checks that count for no lift.")


class EvalRunView(Summary):
    id: UUID
    namespace: str
    name: str
    digest: str
    served_version: int | None = Field(description="What was served when it began.")
    source: EvalSource = Field(description="An author's run is taken on trust.")
    tool: str = Field(description="`skillyard`, `skill-creator` or `claude-plugin-eval`.")
    ran_by: str
    agent: str | None
    model: str | None
    judge: str | None
    repeats: int
    state: EvalState
    passed: bool | None = Field(description="It shows no regression. Null if it cannot tell.")
    conclusion: str
    created_at: datetime
    finished_at: datetime | None


class StartedEval(EvalRunView):
    resumed: bool
    warnings: list[Message]
    expected_tokens: int = Field(description="A floor: the prompts and skill texts still to send.")


class Grade(Reply):
    text: str
    passed: bool
    evidence: str
    weight: float = 1


class AttemptView(Reply):
    arm: Arm
    state: AttemptState
    score: float | None
    output: str | None
    error: str | None
    grades: list[Grade]
    tokens: int | None
    seconds: float | None


class LeftOut(Reply):
    text: str
    because: LeftOutBecause


class CaseView(Reply):
    id: str
    prompt: str
    expected: str
    left_out: list[LeftOut]
    attempts: list[AttemptView]


class EvalRunDetail(EvalRunView):
    cases: list[CaseView] = Field(description="Those made from episodes are for reviewers only.")


class EncodedFile(Reply):
    path: str
    content: str = Field(description="In base64.")
    executable: bool


class EvalStep(Reply):
    """A task holds nothing of its case's checks or expected answer, and a judging no arm."""

    position: int
    kind: Literal["task", "judging"]
    case: str
    arm: Arm | None
    messages: list[dict[str, str]] = Field(description="For an agent or a command there is one.")
    response_format: dict[str, Any] | None = None
    skill: list[EncodedFile] = Field(default=[], description="To install for the agent.")
    inputs: list[EncodedFile] = Field(default=[], description="To put in its working folder.")


class EvalSteps(Reply):
    run: EvalRunView
    steps: list[EvalStep]
    registry_is_busy: bool = Field(description="It is taking steps of its own. Ask again.")


class ToolCall(RequestBody):
    tool: CleanText
    input: CleanText = ""
    result: CleanText = ""


class WrittenFile(RequestBody):
    path: CleanText
    text: CleanText = ""


class StepResult(RequestBody):
    model_config = example(kind="task", output="Use CREATE INDEX CONCURRENTLY.", seconds=4.2)

    kind: Literal["task", "judging"]
    output: CleanText = ""
    error: CleanText | None = Field(None, description="Why there is no answer.")
    calls: list[ToolCall] = Field(default=[], max_length=500)
    files: list[WrittenFile] = Field(default=[], max_length=500, description="New or changed.")
    model: ModelName | None = None
    tokens: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = None
    seconds: Annotated[float, Field(ge=0, le=1e7)] | None = None
    cost_usd: Annotated[float, Field(ge=0, le=1e7)] | None = None


class RoutedPrompt(Reply):
    prompt: str
    is_negative: bool
    rank: int | None = Field(description="The version's place in the results, from 1.")


class TakenPrompt(Reply):
    skill: str
    prompt: str


class RoutingView(Reply):
    state: Literal["none", "queued", "done"] = Field(
        description="`none` if it has no prompts, and is far from those of other skills."
    )
    cases: int = Field(0, description="Prompts that it is for.")
    found: int = Field(0, description="Of those, how many have it in their results.")
    first: int = Field(0, description="And how many have it first.")
    negatives: int = Field(0, description="Prompts that it is not for.")
    stayed_away: int = 0
    takes_from: list[str] = Field(default=[], description="Skills that would lose first place.")
    taken: list[TakenPrompt] = Field(default=[])
    prompts: list[RoutedPrompt] = Field(default=[])
    searches: int = 0


class VersionEvals(Reply):
    routing: RoutingView
    runs: list[EvalRunView] = Field(description="The newest 50 of its digest, newest first.")
