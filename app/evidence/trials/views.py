"""Reply types for evidence. Only a trial gives an effect; counts of reports are "observed"."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.evidence.trials.cost import USUAL, Costs, estimate_cost
from app.evidence.trials.loading import Rows
from app.evidence.trials.policy import MIN_REPORTED_SHARE
from app.evidence.trials.statistics import Draws, Estimate, estimate, is_lopsided
from app.infra.db.tables import Namespace, TrialVerdict
from app.skills.views import VersionRef
from app.wire import Reply

OBSERVED_NOTICE = (
    "Observed in agents' own reports. A rate is not an effect: a good skill that is used on hard "
    "tasks has a low one."
)

TrialState = Literal["waiting", "running", "paused", "watching", "ended"]


class Lift(Reply):
    lift: float | None = Field(description="Success with it minus without, from -1 to 1.")
    interval: tuple[float, float] = Field(description="95%, however often it is read.")
    shown: int = Field(description="Episodes that drew the version.")
    withheld: int = Field(description="Episodes that drew the baseline.")


class Arm(Reply):
    open: int = Field(description="Episodes that may still report.")
    success_rate: float | None = Field(
        description="Of the others. Silence counts as failure, and a score as itself."
    )
    unreported: float | None = Field(description="The share of the others that never reported.")


class Arms(Reply):
    shown: Arm
    withheld: Arm


class ModelLift(Lift):
    model: str | None


class LiftAtTime(Lift):
    at: datetime


class CostEffect(Reply):
    change: float | None = Field(description="In a typical episode. 0.2 is a fifth more.")
    interval: tuple[float, float] | None = Field(description="95%. Null until it has both ends.")
    verdict: Literal["unknown", "more", "less"]
    shown: int = Field(description="Episodes that drew the version and sent this total.")
    withheld: int
    uneven_reporting: bool = Field(description="One arm sends it more often, so no verdict.")


class CostEffects(Reply):
    """Each is null if no episode sent that total."""

    tokens: CostEffect | None = Field(
        description="Of the whole episode, the skill's text included."
    )
    seconds: CostEffect | None
    dollars: CostEffect | None

    def that_rose(self, by: float = 0) -> dict[str, CostEffect]:
        return {
            name: effect
            for name, effect in self
            if effect and effect.verdict == "more" and effect.change >= by
        }


class SuccessEffect(Lift):
    verdict: TrialVerdict = Field(
        description="`no_effect`: a whole budget ruled out only what lies outside `interval`."
    )
    uneven_reporting: bool = Field(description="One arm gives its outcome more often.")
    scored: int = Field(description="Episodes whose score stands in for their success.")
    arms: Arms

    @property
    def is_mostly_silent(self) -> bool:
        return all((arm.unreported or 0) > 1 - MIN_REPORTED_SHARE for _, arm in self.arms)


class TrialView(SuccessEffect):
    summary: str = Field(description="What it shows, in plain words.")
    state: TrialState = Field(description="`watching` has ended, and still looks for later harm.")
    round: int = Field(description="1, and one more for each restart.")
    version: int
    baseline: int | None = Field(description="A version, or null for no skill.")
    cost: CostEffects
    harmed: list[str] = Field(description="Principals that no longer get it, as it hurt them.")
    corroborated: bool = Field(description="Whether enough principals agree to act on it.")
    withhold: float = Field(description="The share of new episodes that get the baseline.")
    started_at: datetime | None
    ended_at: datetime | None
    by_model: list[ModelLift]
    history: list[LiftAtTime] = Field(description="The lift over the draws made until then.")


class VersionVerdict(Reply):
    version: int
    verdict: TrialVerdict
    corroborated: bool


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
    other_versions: list[VersionVerdict] = Field(
        description="Those that were found to help or hurt, against no skill."
    )
    trials_on: bool = Field(description="Whether the namespace runs trials.")
    text_tokens: int = Field(description="The estimated length of its SKILL.md.")
    observed: Observed


def lift_fields(measured: Estimate, shown: int, withheld: int) -> dict[str, Any]:
    lift, low, high = measured
    return {
        "lift": None if lift is None else round(lift, 4),
        # No end is rounded to zero, since an end of zero means that the estimate is held back.
        "interval": (round(low, 4) or low, round(high, 4) or high),
        "shown": shown,
        "withheld": withheld,
    }


def measure(draws: Draws) -> dict[str, Any]:
    shown = draws.counted.shown
    return lift_fields(estimate(draws), int(shown.sum()), int((~shown).sum()))


def measure_costs(rows: Rows, namespace: Namespace) -> CostEffects:
    found = {name: rows.costs(name, namespace) for name in USUAL}
    return CostEffects(**{name: costs and _cost_effect(costs) for name, costs in found.items()})


def _cost_effect(costs: Costs) -> CostEffect:
    measured, is_uneven = estimate_cost(costs), is_lopsided(costs.shown, costs.withhold)
    verdict: Literal["unknown", "more", "less"] = "unknown"
    if measured and not is_uneven:
        verdict = "more" if measured.low > 0 else "less" if measured.high < 0 else "unknown"
    shown = costs.shown[~np.isnan(costs.log_total)]
    return CostEffect(
        change=round(measured.lift or 0, 4) if measured else None,
        interval=(round(measured.low, 4), round(measured.high, 4)) if measured else None,
        verdict=verdict,
        shown=int(shown.sum()),
        withheld=int((~shown).sum()),
        uneven_reporting=is_uneven,
    )


def count_fields(totals: Mapping[Any, Any]) -> dict[str, Any]:
    decided = totals["successes"] + totals["failures"]
    rate = round(totals["successes"] / decided, 4) if decided else None
    return {**totals, "observed_success_rate": rate}
