"""What to conclude from a trial's draws, and what to do about it. Nothing here has effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from app.evidence.trials.statistics import Draws, Estimate, estimate, is_corroborated
from app.infra.db.tables import TrialVerdict

WITHHOLD_UNPROVEN = 0.5
WITHHOLD_PROVEN = 0.1
_MIN_REPORTED_SHARE = 0.5

# The most that trials and reports can add to a search score. For scale, the best match by keywords
# scores 1.
MAX_TRIAL_BOOST = 0.15
MAX_REPORT_BOOST = 0.06

# "withdraw" stops serving the version, and "promote" lets the candidate replace the served one.
Action = Literal["continue", "alert", "withdraw", "promote", "end"]


@dataclass(frozen=True)
class Rules:
    against_version: bool
    min_principals: int
    max_episodes: int
    out_of_time: bool = False
    # The principal that published the version.
    author: int | None = None


@dataclass(frozen=True)
class Judgement:
    estimate: Estimate
    verdict: TrialVerdict
    corroborated: bool
    action: Action
    # The share of future draws that get the baseline.
    withhold: float


def verdict_of(measured: Estimate) -> TrialVerdict:
    return "hurts" if measured.high < 0 else "helps" if measured.low > 0 else "unknown"


def judge(draws: Draws, rules: Rules, withhold: float) -> Judgement:
    measured = estimate(draws)
    verdict = verdict_of(measured)
    corroborated = verdict != "unknown" and is_corroborated(
        draws, 1 if verdict == "helps" else -1, rules.min_principals
    )
    full = len(draws) >= rules.max_episodes
    spent = full or rules.out_of_time
    # The episodes that have not reported may be those that the skill crashed, so the trial waits
    # until they report or pass their deadline.
    over = spent and not draws.open.any()

    action: Action
    if verdict == "hurts":
        # Keeping the served version is safe, so at the end of its trial a candidate can lose
        # without corroboration.
        settled = corroborated or (over and rules.against_version)
        action = "withdraw" if settled else "end" if over else "alert"
    elif rules.against_version:
        won = verdict == "helps" and (corroborated or _helps_others(draws, rules.author))
        action = "promote" if won or over else "continue"
    else:
        action = "end" if over else "continue"
    # Silence counts as failure, so if most episodes are silent the arms look alike whatever the
    # skill does. "no_effect" therefore needs enough reported outcomes.
    if verdict == "unknown" and over and full and draws.reported.mean() >= _MIN_REPORTED_SHARE:
        verdict = "no_effect"

    if spent or action not in ("continue", "alert"):
        withhold = 0.0
    elif verdict == "helps" and not rules.against_version:
        withhold = WITHHOLD_PROVEN
    # Withholding had stopped because the budget was spent, and the budget has been raised since.
    elif verdict == "hurts" or withhold == 0:
        withhold = WITHHOLD_UNPROVEN
    return Judgement(measured, verdict, corroborated, action, withhold)


def _helps_others(draws: Draws, author: int | None) -> bool:
    """A revision tends to suit its author's own tasks, so this leaves the author's draws out."""
    return verdict_of(estimate(draws.where(draws.principal != author))) == "helps"


def trial_boost(verdict: TrialVerdict) -> float:
    return {"helps": MAX_TRIAL_BOOST, "hurts": -MAX_TRIAL_BOOST}.get(verdict, 0.0)


def report_boost(opinions: Iterable[tuple[int, int]]) -> float:
    """Takes each principal's counts of "helped" and "hurt". A principal has one vote in all."""
    votes = [(helped - hurt) / (helped + hurt) for helped, hurt in opinions if helped + hurt]
    net = sum(votes)
    # One vote is subtracted from the margin, so that no principal can move a skill alone.
    margin = max(abs(net) - 1, 0) * (1 if net > 0 else -1)
    return MAX_REPORT_BOOST * margin / (len(votes) + 1)
