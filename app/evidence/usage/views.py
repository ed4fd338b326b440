"""Usage's request and replies."""

from dataclasses import dataclass
from datetime import date, datetime

from pydantic import BaseModel, Field

from app.infra.db.paging import PageRequest
from app.wire import Reference, Reply

DEFAULT_DAYS = 30


class UsageQuery(PageRequest):
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    since: datetime | None = Field(
        None, description=f"By default {DEFAULT_DAYS} days before `until`. UTC if it has no zone."
    )
    until: datetime | None = Field(None, description="By default, now. It is not included.")
    unused: bool = Field(False, description="Only served skills that nobody used or reported on.")


class SkillUsage(Reply):
    """Each count is of episodes in the period."""

    namespace: str
    name: str
    offered: int = Field(description="A search or a context gave it.")
    withheld: int = Field(description="A trial or the hold-out kept it back.")
    used: int = Field(description="The agent read it, or said that it used it.")
    reported: int
    principals: int = Field(description="How many used it.")
    last_used_at: datetime | None = Field(description="Within the period.")


class OverviewQuery(BaseModel):
    namespace: Reference | None = None
    days: int = Field(DEFAULT_DAYS, ge=2, le=366)


@dataclass(frozen=True)
class DayOfUsage:
    day: date
    offered: int
    used: int


@dataclass(frozen=True)
class Overview:
    days: list[DayOfUsage]
    principals: int
    # Each list is truncated, and the count beside it is the length of the whole list.
    most_used: list[SkillUsage]
    used_count: int
    unused: list[SkillUsage]
    unused_count: int
