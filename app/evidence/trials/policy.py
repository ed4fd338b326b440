"""What to conclude from a trial's draws, and what to do about it. Nothing here has effects."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from app.evidence.trials.statistics import (
    Draws,
    Estimate,
    estimate,
    harmed_principals,
    has_turned_harmful,
    is_corroborated,
    reports_unevenly,
)
from app.infra.db.tables import TrialVerdict

WITHHOLD_UNPROVEN = 0.5
# A version that helps, or whose trial is over, is still withheld this often, to see later harm.
WITHHOLD_WATCHING = 0.1
MIN_REPORTED_SHARE = 0.5

# The most that trials and reports can add to a search score. For scale, the best match by keywords
# scores 1.
MAX_TRIAL_BOOST = 0.15
MAX_REPORT_BOOST = 0.06

# "withdraw" stops serving the version. "promote" lets a candidate replace the served one, and
# "refer" leaves that to a reviewer. "restart" replaces the trial by a new one.
Action = Literal["continue", "withdraw", "promote", "refer", "restart", "end"]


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
    # The principals whose own episodes show harm, and those that have had a whole budget of draws.
    harmed: set[int]
    exhausted: set[int]


def verdict_of(measured: Estimate) -> TrialVerdict:
    return "hurts" if measured.high < 0 else "helps" if measured.low > 0 else "unknown"


def judge(draws: Draws, rules: Rules, withhold: float) -> Judgement:
    measured = estimate(draws)
    verdict = verdict_of(measured)
    corroborated = verdict != "unknown" and is_corroborated(
        draws, 1 if verdict == "helps" else -1, rules.min_principals
    )
    # Omitted draws spend the budget only if there are no others, so they cannot crowd out outcomes.
    drawn = Counter((draws.counted or draws).principal.tolist())
    # Where a verdict takes several principals, none may spend more than half of the budget.
    allowance = rules.max_episodes / min(rules.min_principals, 2)
    full = sum(min(count, allowance) for count in drawn.values()) >= rules.max_episodes
    # A served version that seems to hurt stays on trial, so that others can still confirm it.
    awaits_others = verdict == "hurts" and not rules.against_version
    spent = full or (rules.out_of_time and not awaits_others)
    # The episodes that have not reported may be those that the skill crashed, so the trial waits
    # until they report or pass their deadline.
    over = spent and not draws.open.any()

    decide = _decide_on_candidate if rules.against_version else _decide_on_served
    action = decide(draws, rules, measured, corroborated=corroborated, over=over)
    found_nothing = verdict == "unknown" and not measured.is_held_back
    if found_nothing and over and _was_measured_in_full(draws.counted, rules):
        verdict = "no_effect"

    if action == "end":
        withhold = WITHHOLD_WATCHING
    elif spent or action != "continue":
        withhold = 0.0
    elif verdict == "helps" and not rules.against_version:
        withhold = WITHHOLD_WATCHING
    # Withholding had stopped because the budget was spent, and the budget has been raised since.
    elif verdict == "hurts" or withhold == 0:
        withhold = WITHHOLD_UNPROVEN
    harmed = harmed_principals(draws, hurts_overall=verdict == "hurts")
    exhausted = {principal for principal, count in drawn.items() if count >= rules.max_episodes}
    return Judgement(measured, verdict, corroborated, action, withhold, harmed, exhausted)


def needs_new_trial(draws: Draws) -> bool:
    """Whether the draws made at the low, watching share suggest that the version now hurts."""
    return has_turned_harmful(draws.where(draws.closed & (draws.withhold <= WITHHOLD_WATCHING)))


def _decide_on_served(
    draws: Draws, rules: Rules, measured: Estimate, *, corroborated: bool, over: bool
) -> Action:
    verdict = verdict_of(measured)
    if verdict == "hurts" and corroborated:
        return "withdraw"
    # Good early results would hide later harm in the average, so a new round starts afresh.
    if verdict != "hurts" and needs_new_trial(draws):
        return "restart"
    return "end" if over else "continue"


def _decide_on_candidate(
    draws: Draws, rules: Rules, measured: Estimate, *, corroborated: bool, over: bool
) -> Action:
    verdict = verdict_of(measured)
    # Keeping the served version is safe, so at the end a candidate can lose without corroboration.
    if verdict == "hurts" and (corroborated or over):
        return "withdraw"
    if verdict == "helps" and (corroborated or over or _helps_others(draws, rules.author)):
        return "promote"
    if not over:
        return "continue"
    looks_worse = round(measured.lift or 0, 4) < 0
    return "refer" if looks_worse or reports_unevenly(draws) else "promote"


def _was_measured_in_full(draws: Draws, rules: Rules) -> bool:
    """Silence counts as failure, so mostly silent arms look alike whatever the skill does."""
    return (
        len(draws) >= rules.max_episodes
        and draws.reported.mean() >= MIN_REPORTED_SHARE
        and not reports_unevenly(draws)
    )


def _helps_others(draws: Draws, author: int | None) -> bool:
    """A revision tends to suit its author's own tasks, so this leaves the author's draws out."""
    return verdict_of(estimate(draws.where(draws.principal != author))) == "helps"


def arm_chances(no_skill: float, against_candidate: float) -> tuple[float, float, float]:
    """The chances of no skill, the served version and the candidate, given two trials' shares.

    An episode with the served version counts in both trials, and within each of them the baseline
    has exactly that trial's share. A share of 0 stands for a trial that draws nothing.
    """
    nothing = no_skill / (1 - no_skill)
    candidate = (1 - against_candidate) / against_candidate if against_candidate else 0
    total = nothing + 1 + candidate
    return nothing / total, 1 / total, candidate / total


def trial_boost(verdict: TrialVerdict) -> float:
    return {"helps": MAX_TRIAL_BOOST, "hurts": -MAX_TRIAL_BOOST}.get(verdict, 0.0)


def report_boost(opinions: Iterable[tuple[int, int]]) -> float:
    """Takes each principal's counts of "helped" and "hurt". A principal has one vote in all."""
    votes = [(helped - hurt) / (helped + hurt) for helped, hurt in opinions if helped + hurt]
    net = sum(votes)
    # One vote is subtracted from the margin, so that no principal can move a skill alone.
    margin = max(abs(net) - 1, 0) * (1 if net > 0 else -1)
    return MAX_REPORT_BOOST * margin / (len(votes) + 1)
