"""A search's request and reply."""

from typing import Annotated, Any

from pydantic import Field

from app.episodes.ownership import EpisodeId
from app.episodes.skill_names import SkillNames
from app.infra.db.tables import TrialVerdict, UtilityVerdict
from app.skill_format import Granularity, Kind
from app.text import CleanText
from app.wire import Message, Reference, Reply, RequestBody, example

# The cut-off is low because a second or third result is worth a look, even though it is the right
# skill far less than half the time.
DEFAULT_MIN_CONFIDENCE = 0.1
MAX_LIMIT = 100
MAX_SUBTASKS = 20


class SearchRequest(RequestBody):
    model_config = example(q="Merge these three PDF files and add page numbers", limit=3)

    q: CleanText = Field(description="The task in your own words, or a skill's name.")
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    kind: Kind | None = None
    granularity: Granularity | None = None
    limit: int = Field(5, ge=1, le=MAX_LIMIT, description="For `q`, and for each sub-task.")
    min_confidence: float = Field(
        DEFAULT_MIN_CONFIDENCE, ge=0, le=1, description="0 turns the cut-off off."
    )
    subtasks: list[CleanText] = Field(
        [], max_length=MAX_SUBTASKS, description="Steps of the task. Each gets its own skills."
    )
    max_tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = Field(
        None, description="Also return the skills as `prompt`, within this budget."
    )
    max_chars: Annotated[int, Field(ge=200, le=1_000_000)] | None = Field(
        None, description="The same, in UTF-16 code units. Skills that do not fit are no results."
    )
    exclude: SkillNames = Field([], description="Skills to leave out. None takes their place.")
    min_utility: float | None = Field(
        None, ge=0, le=1, description="Leaves out skills that score lower. Unscored ones stay."
    )
    episode: EpisodeId | None = Field(
        None, description="The run that this search is part of. It takes part in trials."
    )
    expects_outcome: bool = Field(
        True, description="False if the episode may well end without one, which is then no failure."
    )
    installed: SkillNames = Field(
        [], description="Skills on the agent's machine. No trial withholds them from the episode."
    )
    project: Annotated[CleanText, Field(max_length=2000)] | None = Field(
        None,
        description="The repository that the task is in, or an empty string for none. Skills "
        "induced in other projects are left out. By default, the project of `episode`.",
    )
    explain: bool = Field(False, description="Say why each result ranks where it does.")


class Explanation(Reply):
    parts: dict[str, float] = Field(description="What each signal adds. They sum to `score`.")
    terms: dict[str, float] = Field(description="The query's words that added most.")
    phrases: list[str] = Field(description="Pairs of the query's words that the skill also has.")
    cosine: float | None = Field(description="Null when the embedder had no part.")


class Package(Reply):
    digest: str
    files: int = Field(description="How many, with SKILL.md.")
    size: int = Field(description="In bytes, unpacked.")


class SearchResult(Reply):
    namespace: str
    name: str
    version: int
    description: str
    kind: Kind
    granularity: Granularity | None
    score: float = Field(description="Orders one list. Not comparable between queries.")
    confidence: float = Field(description="From 0 to 1: how likely the task needs this skill.")
    utility: float | None = None
    utility_verdict: UtilityVerdict = "unknown"
    evidence: TrialVerdict = Field("unknown", description="What trials showed, against no skill.")
    subtasks: list[int] = Field([], description="Positions of the sub-tasks that it fits.")
    copies: list[str] = Field([], description="Near-copies that it stands for, as namespace/name.")
    warnings: list[Message] = Field(
        [], description="Set if it seems to hurt, or calls what is not available."
    )
    explanation: Explanation | None = None
    package: Package | None = Field(
        None, description="Set if `prompt` lacks some of its text or files. Its archive has all."
    )


class SubtaskResults(Reply):
    subtask: str
    results: list[SearchResult]


_EXAMPLE_RESULT: dict[str, Any] = {
    "namespace": "default",
    "name": "merge-pdfs",
    "version": 2,
    "description": "Join, split and stamp PDF files.",
    "kind": "text",
    "granularity": None,
    "score": 1.62,
    "confidence": 0.98,
    "utility": 0.42,
    "utility_verdict": "useful",
    "evidence": "helps",
    "subtasks": [],
    "copies": [],
    "warnings": [],
    "explanation": None,
    "package": None,
}


class SearchReply(Reply):
    model_config = example(results=[_EXAMPLE_RESULT], subtasks=[], prompt=None, warnings=[])

    results: list[SearchResult] = Field(description="Best first. Empty when nothing fits.")
    subtasks: list[SubtaskResults] = Field(description="One for each sub-task, in your order.")
    prompt: str | None = Field(
        description="With `max_tokens` or `max_chars`: text to paste into a prompt."
    )
    warnings: list[Message] = Field(description="`keywords_only` while the embedder is down.")
