"""What to conclude from a trial, and what to do about it. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from app.evidence.trials.statistics import Draws, Estimate, estimate, is_corroborated
from app.infra.db.tables import TrialVerdict

WITHHOLD_UNPROVEN = 0.5
WITHHOLD_PROVEN = 0.1

# Added to a search score, on whose scale the best match by words alone gets 1.
MAX_TRIAL_BOOST = 0.15
MAX_REPORT_BOOST = 0.06

# withdraw: stop serving the version. promote: let the candidate take over.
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
    # For the draws to come.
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
    # Open episodes may be those that the skill crashed, so the trial waits for them.
    over = spent and not draws.open.any()

    action: Action
    if verdict == "hurts":
        # An incumbent is a safe thing to stay with, so a candidate needs no corroboration to lose.
        settled = corroborated or (over and rules.against_version)
        action = "withdraw" if settled else "end" if over else "alert"
    elif rules.against_version:
        won = verdict == "helps" and (corroborated or _helps_others(draws, rules.author))
        action = "promote" if won or over else "continue"
    else:
        action = "end" if over else "continue"
    # Where most agents report nothing, both arms fail alike whatever the skill does.
    if verdict == "unknown" and over and full and draws.reported.mean() >= 0.5:
        verdict = "no_effect"

    if spent or action not in ("continue", "alert"):
        withhold = 0.0
    elif verdict == "helps" and not rules.against_version:
        withhold = WITHHOLD_PROVEN
    elif verdict == "hurts" or withhold == 0:  # At 0, a spent budget has been raised.
        withhold = WITHHOLD_UNPROVEN
    return Judgement(measured, verdict, corroborated, action, withhold)


def _helps_others(draws: Draws, author: int | None) -> bool:
    """A revision tends to suit the tasks of the agent that wrote it."""
    return verdict_of(estimate(draws.where(draws.principal != author))) == "helps"


def trial_boost(verdict: TrialVerdict) -> float:
    return {"helps": MAX_TRIAL_BOOST, "hurts": -MAX_TRIAL_BOOST}.get(verdict, 0.0)


def report_boost(opinions: Iterable[tuple[int, int]]) -> float:
    """From each principal's counts of "helped" and "hurt". Each has one vote in all."""
    votes = [(helped - hurt) / (helped + hurt) for helped, hurt in opinions if helped + hurt]
    net = sum(votes)
    # The first vote is discounted, so that no principal moves a skill alone.
    margin = max(abs(net) - 1, 0) * (1 if net > 0 else -1)
    return MAX_REPORT_BOOST * margin / (len(votes) + 1)
