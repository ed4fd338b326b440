"""What a comparison shows, in plain words. It names what was ruled out, and never "no effect"."""

import math

from app.evidence.trials.statistics import Estimate
from app.evidence.trials.views import Arms, CostEffect, CostEffects, SuccessEffect, TrialView
from app.wire import Message

_COST_NAMES = {"tokens": "Tokens", "seconds": "Time", "dollars": "Price"}
# An interval that reaches more than this many points from zero rules out no plausible effect.
_TOO_WIDE = 50


def summarise_trial(trial: TrialView) -> str:
    costs = describe_costs(trial.cost)
    if not trial.shown + trial.withheld and not costs:
        return "No episode has reported yet."
    sentences = [describe_success(trial)]
    if trial.verdict in ("helps", "hurts") and not trial.corroborated:
        sentences.append("Too few principals confirm this so far.")
    if count := len(trial.harmed):
        whom = "1 principal no longer gets" if count == 1 else f"{count} principals no longer get"
        sentences.append(f"{whom} it, because their own episodes show harm.")
    return " ".join([*sentences, *costs])


def describe_success(effect: SuccessEffect) -> str:
    if not effect.shown + effect.withheld:
        return "No episode reported an outcome, so the effect on success is not known."
    unevenness = _describe_unevenness(effect.arms) if effect.uneven_reporting else ""
    low, high = effect.interval
    between = f"95% interval {low * 100:+.0f} to {high * 100:+.0f}"
    if effect.lift is not None and effect.verdict in ("helps", "hurts"):
        subject = "The score, out of 100," if effect.scored else "Success"
        moves = "rises" if effect.verdict == "helps" else "falls"
        points = abs(effect.lift) * 100
        return f"{subject} {moves} by {points:.0f} points ({between}). {unevenness}".strip()
    if unevenness:
        return unevenness
    if Estimate(effect.lift, low, high).is_held_back:
        better = "better" if low == 0 else "worse"
        return f"The outcomes look {better}, but episodes that gave none could explain that."
    # Silence counts as failure, so silent arms look alike whatever the skill does.
    if effect.is_mostly_silent:
        return "Most episodes never reported an outcome, so the effect on success is not known."
    reach = points_ruled_out(effect.interval)
    if effect.lift is None or reach > _TOO_WIDE:
        return "It is too early to tell the effect on success."
    outcome = "the score" if effect.scored else "success"
    return f"Any effect on {outcome} is within ±{reach} points ({between})."


def points_ruled_out(interval: tuple[float, float]) -> int:
    """The interval's furthest distance from zero, in percentage points, rounded up."""
    return math.ceil(round(max(map(abs, interval)) * 100, 6))


def _describe_unevenness(arms: Arms) -> str:
    with_it, without = arms.shown.unreported or 0, arms.withheld.unreported or 0
    if not with_it and not without:
        return "Reporting is uneven: one arm gives outcomes more often, so no gain can be shown."
    consequence = (
        "no gain can be shown" if without > with_it else "agents may be crashing, or losing reports"
    )
    return (
        f"Reporting is uneven: {1 - with_it:.0%} of shown episodes report and {1 - without:.0%} of "
        f"withheld ones, so {consequence}."
    )


def describe_costs(costs: CostEffects) -> list[str]:
    return [describe_cost(name, effect) for name, effect in costs if effect]


def describe_cost(name: str, effect: CostEffect) -> str:
    label = _COST_NAMES[name]
    if effect.uneven_reporting:
        return f"{label}: reporting is uneven between the arms, so they cannot be compared."
    if effect.change is None or effect.interval is None:
        return f"{label}: too early to tell."
    low, high = effect.interval
    if effect.verdict == "unknown":
        return f"{label}: any change is between {low:+.0%} and {high:+.0%}."
    amount = f"{abs(effect.change):.0%} {effect.verdict}"
    return f"{label}: {amount} in a typical episode (95% interval {low:+.0%} to {high:+.0%})."


def harm_warning(baseline: int | None, *, to_caller: bool) -> Message:
    other = f"version {baseline}" if baseline else "no skill"
    if to_caller:
        return Message(
            code="hurts_you",
            message=f"In a trial, your own episodes did worse with this than with {other}, so "
            "search and sync leave it out. A reviewer can restart the trial.",
        )
    return Message(
        code="seems_to_hurt",
        message=f"In a trial, some agents did worse with this than with {other}. Use it with care.",
    )
