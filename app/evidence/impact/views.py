"""The request and the reply for a namespace's impact."""

from datetime import datetime

from pydantic import BaseModel, Field

from app.evidence.trials.views import CostEffects, SuccessEffect
from app.wire import Reference, Reply


class ImpactQuery(BaseModel):
    namespace: Reference | None = Field(None, description="By default, `default`.")


class EpisodesNeeded(Reply):
    """Rough. Null with a verdict, with an interval that is narrow enough, or with no data."""

    success: int | None = Field(description="How many more, for an interval of ±5 points.")
    tokens: int | None = Field(description="How many more, for an interval of ±10%.")


class Impact(Reply):
    """Of the episodes for which a skill was found: those let through, against those held out."""

    namespace: str
    summary: str = Field(description="What the skills do, in plain words.")
    holdout: float = Field(description="The share of new episodes that get no skill.")
    since: datetime | None = Field(description="The first draw that counts.")
    shown: int = Field(description="Episodes that could get skills.")
    withheld: int = Field(description="Episodes that were held out.")
    with_installed: int = Field(description="Episodes of both arms that kept installed skills.")
    success: SuccessEffect
    cost: CostEffects
    episodes_needed: EpisodesNeeded
