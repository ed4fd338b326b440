"""What an episode says of itself besides its task, steps and outcome."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictBool, StringConstraints, model_validator

from app.episodes.projects import project_name
from app.episodes.skill_names import SkillNames
from app.episodes.totals import Amount, CallCount, NewTokenCounts, respell_totals
from app.episodes.views import CheckResult
from app.infra.db.tables import Episode
from app.skill_format import redact_text
from app.text import clean_text
from app.wire import ModelName, RequestBody

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_PROJECT_LENGTH = 200


def _in_the_past(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment < _EARLIEST:
        raise ValueError("it is before 1970")
    # The agent's clock may be ahead of ours.
    return min(moment, datetime.now(UTC)).astimezone(UTC)


class NewSigns(RequestBody):
    tests: CheckResult | None = Field(None, description="The last run of the tests.")
    lint: CheckResult | None = Field(None, description="The last run of a linter.")
    interrupted: bool | None = None
    committed: bool | None = None


class Facts(RequestBody):
    agent: ModelName | None = Field(None, description="The program, such as `claude-code`.")
    project: Annotated[str, StringConstraints(max_length=2000)] | None = Field(
        None, description="A repository's URL or name. Credentials and local folders are dropped."
    )
    started_at: Annotated[datetime, AfterValidator(_in_the_past)] | None = Field(
        None, description="When it really began, if it is sent later."
    )
    expects_outcome: StrictBool | None = Field(
        None, description="False if it may well end without `success`, which is then no failure."
    )
    tokens: NewTokenCounts | None = Field(None, description="Totals, which replace earlier ones.")
    cost_usd: Amount | None = None
    duration_seconds: Amount | None = None
    tool_calls: CallCount | None = None
    signs: NewSigns | None = Field(None, description="Hints of how it went. Never an outcome.")
    skills_used: SkillNames = Field([], description="Added to earlier ones, if they are known.")

    @model_validator(mode="before")
    @classmethod
    def _take_other_spellings(cls, data: Any) -> Any:
        return respell_totals(data) if isinstance(data, dict) else data


def store_facts(episode: Episode, facts: Facts) -> None:
    """What `facts` leaves out stays as it is."""
    project = project_name(clean_text(facts.project or ""))
    given = facts.model_dump(
        include={"started_at", "cost_usd", "duration_seconds", "tool_calls", "signs"}
    ) | {
        "agent": redact_text(facts.agent) if facts.agent else None,
        "project": project and redact_text(project)[:_MAX_PROJECT_LENGTH],
    }
    for column, value in given.items():
        if value is not None:
            setattr(episode, column, value)
    if tokens := facts.tokens:
        episode.input_tokens, episode.output_tokens = tokens.input, tokens.output
        episode.cache_read_tokens = tokens.cache_read
        episode.cache_write_tokens = tokens.cache_write
        episode.total_tokens = tokens.total
