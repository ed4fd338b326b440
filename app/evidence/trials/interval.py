"""A 95% interval for the effect of a random draw, which holds however often it is read.

An episode has an outcome `y` from 0 to 1, and a prediction `m` that was fixed before its draw. It
drew its arm with the chance `p`, and the smaller arm had the chance `w`. Its contrast is

    z = ±(y - m) * w / p        plus if it was shown, minus if it was withheld

Averaged over the two arms, `m` cancels, so E[z] = w * effect whatever `m` is, and |z| <= 1.

A gambler who stakes the share `s` of their wealth on each contrast multiplies it by 1 + s * z. The
mean of that factor is 1 + s * w * effect, which is at most exp(s * w * effect). So

    product(1 + s * z) / exp(s * sum(w) * effect)

starts at 1 and is not expected to grow, and neither is its average over several stakes. By Ville's
inequality, the chance that it ever reaches 40 is at most 1 in 40. The lower end of the interval is
the effect at which it equals 40, and the upper end comes from betting on -z. If the effect varies,
the same holds for its average, weighted by `w`.

log(1 + s * z) is about s * z - (s * z)² / 2, so the gambler pays for the variance that is observed,
not for the largest possible one. A good prediction makes `z` small, and so the interval narrow. A
bad one makes the interval wider, but never wrong.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

ERROR_RATE = 0.05
# The best stake is about mean(z) / mean(z²): 0.4 for an effect of 20 percentage points, and 0.1 for
# 5. Most of the wealth starts on the stakes that suit large effects, because those must be found
# soonest.
_STAKES = np.array([[0.02], [0.06], [0.15], [0.3], [0.5], [0.85]])
_LOG_SHARES = np.log([[0.02], [0.04], [0.14], [0.3], [0.35], [0.15]])
_NEWTON_STEPS = 3
# The interval's radius in standard errors, from a few hundred draws to many thousands. An ordinary
# 95% interval, which may be read only once, has 1.96.
_STANDARD_ERRORS = 3.7


def contrast_weights(shown: Flags, withhold: Floats) -> Floats:
    """±w / p for each draw."""
    return smaller_share(withhold) / np.where(shown, 1 - withhold, -withhold)


def smaller_share(withhold: Floats) -> Floats:
    return np.minimum(withhold, 1 - withhold)


def lower_bounds(
    contrasts: Floats, withhold: Floats, error_rate: float = ERROR_RATE, repeats: Floats | int = 1
) -> Floats:
    """The lower end after each draw. All of them hold at once, except with half of `error_rate`.

    Equal draws can be given once, with their number in `repeats`.
    """
    surplus = _log_wealth(contrasts, repeats) + _LOG_SHARES - np.log(2 / error_rate)
    slopes = _STAKES * np.cumsum(repeats * smaller_share(withhold))
    # One stake's wealth alone gives a valid bound. The log of the total is convex in the effect, so
    # Newton's method raises that bound towards the exact one without passing it.
    bounds: Floats = (surplus / slopes).max(axis=0)
    for _ in range(_NEWTON_STEPS):
        terms = np.exp(surplus - slopes * bounds)
        total = terms.sum(axis=0)
        bounds += np.log(total) * total / (terms * slopes).sum(axis=0)
    return bounds


def mean_is_positive(contrasts: Floats, since: int = 0, error_rate: float = ERROR_RATE) -> bool:
    """Whether the lower end is above zero after any draw from the position `since` on."""
    gains = (_log_wealth(contrasts) + _LOG_SHARES)[:, since:] - np.log(2 / error_rate)
    return bool((np.exp(np.minimum(gains, 0)).sum(axis=0) >= 1).any())


def best_run(contrasts: Floats, stake: float) -> float:
    """The log of the most that a gambler could have won on any stretch of consecutive draws."""
    wealth = np.concatenate([[0], np.cumsum(np.log1p(stake * contrasts))])
    return float((wealth - np.minimum.accumulate(wealth)).max())


def episodes_needed(radius: float, variance: float, withhold: float) -> int:
    """About how many draws it takes until the interval reaches only `radius` to each side."""
    return round((_STANDARD_ERRORS / radius) ** 2 * variance / (withhold * (1 - withhold)))


def _log_wealth(contrasts: Floats, repeats: Floats | int = 1) -> Floats:
    return np.cumsum(repeats * np.log1p(_STAKES * contrasts), axis=1)
