"""Estimating a version's lift over its baseline.

The interval is a confidence sequence: its error rate holds however often it is looked at.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ERROR_RATE = 0.05
# This makes the interval tightest near 250 episodes, where a loss of 20 points starts to show.
_MIXTURE = 30.0
# With any one principal left out, the effect must still be this many standard errors from zero.
_CORROBORATION = 2.0


@dataclass(frozen=True)
class Draws:
    """A trial's draws, in the order in which they were drawn."""

    shown: NDArray[np.bool_]
    # Each draw's chance of getting the baseline, at the time of that draw.
    withhold: Floats
    # 1 for success, 0 for failure or for silence past the deadline, and NaN while the episode is
    # open.
    success: Floats
    reported: NDArray[np.bool_]
    principal: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.shown)

    def where(self, chosen: NDArray[np.bool_] | slice) -> "Draws":
        return Draws(*(column[chosen] for column in vars(self).values()))

    @property
    def open(self) -> NDArray[np.bool_]:
        return np.isnan(self.success)


class Estimate(NamedTuple):
    # None until both arms have an outcome.
    lift: float | None
    low: float
    high: float


class Sums(NamedTuple):
    """Weighted totals of one arm. Each is an array, so that many sets of draws are done at once."""

    weight: Floats
    squared_weight: Floats
    successes: Floats
    open: Floats


def estimate(draws: Draws) -> Estimate:
    """The intervals after each draw all hold at once, so this returns their intersection."""
    if not len(draws):
        return Estimate(None, -1.0, 1.0)
    shown, withheld = (Sums(*np.cumsum(terms, axis=1)) for terms in _terms(draws))
    lifts, lows, highs = bounds(shown, withheld)
    # The point estimate comes from the prefix with the narrowest interval, and the longest in a
    # tie.
    best = len(draws) - 1 - int(np.argmin((highs - lows)[::-1]))
    low, high = lows.max(), highs.min()
    # The intervals share no point, so the effect has changed over time. Report the narrowest one,
    # which is for the average effect.
    if low > high:
        low, high = lows[best], highs[best]
    return _estimate(lifts[best], low, high)


def estimate_totals(shown: Sums, withheld: Sums) -> Estimate:
    """For draws that are only known by their totals."""
    return _estimate(*map(float, bounds(shown, withheld)))


def bounds(shown: Sums, withheld: Sums) -> tuple[Floats, Floats, Floats]:
    """The lift, and the two ends of a normal-mixture confidence sequence around it.

    An open episode may still succeed or fail, so each end assumes the outcome that widens the
    interval. The order in which outcomes arrive then cannot decide a verdict.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        information = _information(shown, withheld)
        spread = information + _MIXTURE
        radius = np.sqrt(spread * np.log(spread / (_MIXTURE * ERROR_RATE**2))) / information
        known = shown.successes / shown.weight - withheld.successes / withheld.weight
        low = known - withheld.open / withheld.weight - radius
        high = known + shown.open / shown.weight + radius
        return _closed_rate(shown) - _closed_rate(withheld), np.fmax(low, -1), np.fmin(high, 1)


def is_corroborated(draws: Draws, direction: int, min_principals: int) -> bool:
    """Whether enough principals reported, and the effect remains when any one is left out."""
    if len(np.unique(draws.principal[draws.reported])) < min_principals:
        return False
    if min_principals <= 1:
        return True
    closed = draws.where(~draws.open)
    _, group = np.unique(closed.principal, return_inverse=True)
    shown, withheld = (
        Sums(*(np.maximum(row.sum() - np.bincount(group, row), 0).round(9) for row in terms))
        for terms in _terms(closed)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        lifts = _closed_rate(shown) - _closed_rate(withheld)
        scores = direction * lifts * np.sqrt(_information(shown, withheld))
    return bool(np.all(scores >= _CORROBORATION))


def _terms(draws: Draws) -> tuple[Floats, Floats]:
    """What each draw adds to the `Sums` of the shown arm, and of the withheld one."""
    # A draw's weight is the chance that it had of getting the other arm. Each period of the trial
    # then has the same weight in both arms, so a change in the share withheld, or in the tasks,
    # cannot look like an effect.
    weight = np.where(draws.shown, draws.withhold, 1 - draws.withhold)
    terms = np.stack([weight, weight**2, weight * (draws.success == 1), weight * draws.open])
    return terms * draws.shown, terms * ~draws.shown


def _information(shown: Sums, withheld: Sums) -> Floats:
    """The inverse of the lift's variance, assuming the worst case: a success rate of one half."""
    return 4 / (
        shown.squared_weight / shown.weight**2 + withheld.squared_weight / withheld.weight**2
    )


def _closed_rate(arm: Sums) -> Floats:
    return arm.successes / np.round(arm.weight - arm.open, 9)


def _estimate(lift: float, low: float, high: float) -> Estimate:
    known = float(np.clip(lift, low, high)) if np.isfinite(lift) else None
    return Estimate(known, float(low), float(high))
