"""The factor by which a draw changes an episode's tokens, time or price.

Costs have no upper limit and a long tail, so they are compared as logarithms. If being shown
multiplies the cost by exp(d), then taking `d` off each shown episode's logarithm leaves nothing
that depends on the arm. Any bounded function of what is left then gives contrasts with a mean of
zero, as `interval.py` needs. The interval holds each `d` that betting on those does not refute.
"""

from dataclasses import dataclass

import numpy as np

from app.evidence.trials.interval import Flags, Floats, contrast_weights, mean_is_positive
from app.evidence.trials.prediction import Episodes, Keys, Prediction, predict
from app.evidence.trials.statistics import Estimate, adjusted_difference, settled_count

# What is predicted while no episode has ended, by the name of the total.
USUAL = {"tokens": 100_000, "seconds": 120, "dollars": 0.3}
# Zero has no logarithm, so every total is raised to at least this share of the usual total.
_LEAST = 1e-5
# Errors are cut off at this multiple of their usual size, so one huge episode decides nothing.
_CUT_OFF = 2.5
# No factor beyond 1,000 is looked for.
_LIMIT = float(np.log(1000))
_BISECTIONS = 14


@dataclass(frozen=True)
class Costs:
    """The draws that have a total or may still get one, in the order in which they were drawn."""

    shown: Flags
    withhold: Floats
    # The logarithm of the total. NaN for an episode that has sent no total yet, but still may.
    log_total: Floats
    prediction: Prediction


def costs_of(
    name: str, totals: Floats, shown: Flags, withhold: Floats, kinds: tuple[Keys, Keys, Keys]
) -> Costs:
    """`kinds` has each draw's task, model and principal."""
    log_total = np.log(np.maximum(totals, _LEAST * USUAL[name]))
    # An episode can update its total for days, so there is no one time at which it became known.
    # Each total is therefore predicted from the earlier draws, which its own draw cannot have
    # affected.
    order = np.arange(len(totals), dtype=float)
    episodes = Episodes(*kinds, began=order, ended=order, value=log_total)
    prediction = predict(episodes, guess=float(np.log(USUAL[name])), guess_error=2.0)
    return Costs(shown, withhold, log_total, prediction)


def estimate_cost(costs: Costs) -> Estimate | None:
    """As relative changes: 0.2 is a fifth more. None until the interval has both ends."""
    final = ~np.isnan(costs.log_total)
    shift = adjusted_difference(
        costs.shown[final],
        costs.withhold[final],
        costs.log_total[final],
        costs.prediction.expected[final],
    )
    if shift is None:
        return None
    low, high = _end(costs, 1), _end(costs, -1)
    if low is None or high is None:
        return None
    low, high = sorted((low, high))
    return Estimate(*np.expm1([np.clip(shift, low, high), low, high]).tolist())


def _end(costs: Costs, direction: int) -> float | None:
    """The lower end for the direction 1, and the upper end for -1."""
    refuted, kept = -direction * _LIMIT, direction * _LIMIT
    if not _refutes(costs, refuted, direction):
        return None
    for _ in range(_BISECTIONS):
        middle = (refuted + kept) / 2
        refuted, kept = (middle, kept) if _refutes(costs, middle, direction) else (refuted, middle)
    return refuted


def _refutes(costs: Costs, shift: float, direction: int) -> bool:
    expected, error = costs.prediction
    # The prediction comes from both arms, so it already holds the shown arm's share of the shift.
    left = costs.log_total - expected - shift * (costs.shown - (1 - costs.withhold))
    weights = direction * contrast_weights(costs.shown, costs.withhold)
    contrasts = weights * np.clip(left / (_CUT_OFF * error), -1, 1)
    # Cheap episodes end first, so one that is still running is taken to end against the bet.
    is_open = np.isnan(contrasts)
    since = max(settled_count(is_open) - 1, 0)
    return mean_is_positive(np.where(is_open, -abs(weights), contrasts), since)
