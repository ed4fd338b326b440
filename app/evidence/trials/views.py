"""Reply types for evidence. Only a trial gives an effect; counts of reports are "observed"."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import Field

from app.evidence.trials.statistics import Draws, Estimate, estimate
from app.infra.db.tables import TrialVerdict
from app.skills.views import VersionRef
from app.wire import Reply

OBSERVED_NOTICE = (
    "Observed in agents' own reports. A rate is not an effect: a good skill that is used on hard "
    "tasks has a low one."
)


class Lift(Reply):
    lift: float | None = Field(description="Success with it minus without, from -1 to 1.")
    interval: tuple[float, float] = Field(description="95%, however often it is read.")
    shown: int = Field(description="Episodes that drew the version.")
    withheld: int = Field(description="Episodes that drew the baseline.")


class Arm(Reply):
    open: int = Field(description="Episodes that may still report.")
    success_rate: float | None = Field(description="Of the others. Silence counts as failure.")
    unreported: float | None = Field(description="The share of the others that never reported.")


class Arms(Reply):
    shown: Arm
    withheld: Arm


class ModelLift(Lift):
    model: str | None


class LiftAtTime(Lift):
    at: datetime


class TrialView(Lift):
    version: int
    baseline: int | None = Field(description="A version, or null for no skill.")
    verdict: TrialVerdict
    corroborated: bool = Field(description="Whether enough principals agree to act on it.")
    withhold: float = Field(description="The share of new episodes that get the baseline.")
    started_at: datetime | None
    ended_at: datetime | None
    arms: Arms
    by_model: list[ModelLift]
    history: list[LiftAtTime] = Field(description="The lift over the draws made until then.")


class Counts(Reply):
    reports: int
    reporters: int
    successes: int
    failures: int
    helped: int
    hurt: int
    unused: int
    observed_success_rate: float | None


class ModelCounts(Counts):
    model: str | None


class Observed(Counts):
    notice: str = OBSERVED_NOTICE
    by_model: list[ModelCounts]


class Evidence(TrialView, VersionRef):
    """The trial fields are those of the version's latest trial that has a verdict, if any has."""

    trials: list[TrialView] = Field(description="All of this version's trials, newest first.")
    candidate: TrialView | None = Field(description="The trial of a version that may replace it.")
    observed: Observed


def lift_fields(measured: Estimate, shown: int, withheld: int) -> dict[str, Any]:
    lift, low, high = measured
    return {
        "lift": None if lift is None else round(lift, 4),
        "interval": (round(low, 4), round(high, 4)),
        "shown": shown,
        "withheld": withheld,
    }


def measure(draws: Draws) -> dict[str, Any]:
    shown = int(draws.shown.sum())
    return lift_fields(estimate(draws), shown, len(draws) - shown)


def count_fields(totals: Mapping[Any, Any]) -> dict[str, Any]:
    decided = totals["successes"] + totals["failures"]
    rate = round(totals["successes"] / decided, 4) if decided else None
    return {**totals, "observed_success_rate": rate}
