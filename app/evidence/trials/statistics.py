"""What a trial's draws say about success: the lift, and whether it can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.evidence.trials.interval import (
    ERROR_RATE,
    Flags,
    Floats,
    best_run,
    contrast_weights,
    lower_bounds,
    mean_is_positive,
)
from app.evidence.trials.omissions import assumed_contrasts, standard_errors, standard_errors_needed

# With any one principal left out, the effect must still be this many standard errors from zero.
_CORROBORATION = 2.0
# `has_turned_harmful` bets with a stake that suits a drop of about 15 percentage points, and fires
# when the bet has multiplied its wealth by 100.
_WATCHING_STAKE = 0.55
_SUSPICION = float(np.log(100))
# A false alarm from `is_lopsided` would deny a good skill its verdict for the whole trial, so the
# error rate is very low.
_LOPSIDED_ERROR_RATE = 0.001


@dataclass(frozen=True)
class Draws:
    """A trial's draws, in the order in which they were drawn."""

    shown: Flags
    # Each draw's chance of getting the baseline, at the time of that draw.
    withhold: Floats
    # The score, or else 1 for success and 0 for failure. It is 0 for silence past the deadline, and
    # NaN while the episode is open, or if the draw is omitted.
    success: Floats
    reported: Flags
    principal: NDArray[np.int64]
    # A prediction of `success`, from what was known before the draw.
    expected: Floats
    # The draw expects no outcome and has none. It counts in no figure, but can hold a verdict back.
    omitted: Flags

    def __len__(self) -> int:
        return len(self.shown)

    def where(self, chosen: Flags | NDArray[np.intp] | slice) -> "Draws":
        return Draws(*(column[chosen] for column in vars(self).values()))

    @property
    def counted(self) -> "Draws":
        return self.where(~self.omitted) if self.omitted.any() else self

    @property
    def closed(self) -> Flags:
        return ~np.isnan(self.success)

    @property
    def open(self) -> Flags:
        return ~self.closed & ~self.omitted

    @property
    def silent(self) -> Flags:
        return self.closed & ~self.reported


class Estimate(NamedTuple):
    # None until both arms have an outcome.
    lift: float | None
    low: float
    high: float

    @property
    def is_held_back(self) -> bool:
        """Whether an end was moved to zero, because reporting could explain the effect."""
        return 0 in (self.low, self.high)


def estimate(draws: Draws, *, since: int = 0) -> Estimate:
    """The intersection of the intervals after each counted draw, from the position `since` on."""
    lift, low, high = _estimate(draws, since)
    counted = draws.counted
    # Silence counts as failure, so an arm can look better only because it reports more. A gain must
    # therefore also hold if every silent episode succeeded. A loss need not, since a skill that
    # crashes agents causes silence.
    if (draws.silent & ~draws.shown).any():
        low = min(low, float(_bounds(_hopeful(draws), 1)[min(since, len(counted) - 1) :].max()))
        if _reports_more(counted, 1):
            lift, low = _difference(draws.where(draws.reported)), min(low, 0)
    if low > 0 and is_lopsided(counted.shown, counted.withhold):
        low = 0
    return _within(lift, low, high)


def estimate_pooled(draws: Draws, repeats: Floats) -> Estimate:
    """For draws in no order, each of which stands for a number of equal ones."""
    # A bound takes in only the draws up to a counted one, so the omitted ones go first.
    order = np.argsort(~draws.omitted)
    draws, repeats = draws.where(order), repeats[order]
    low = min(_bounds(each, 1, repeats)[-1] for each in (draws, _hopeful(draws)))
    lift = _difference(draws.where(draws.closed), repeats[draws.closed])
    return _within(lift, low, _bounds(draws, -1, repeats)[-1])


def reports_unevenly(draws: Draws) -> bool:
    """Whether one arm gives its outcome more often than the other, beyond chance."""
    draws = draws.counted
    is_silent_more = draws.silent.any() and (_reports_more(draws, 1) or _reports_more(draws, -1))
    return bool(is_silent_more) or is_lopsided(draws.shown, draws.withhold)


def is_lopsided(shown: Flags, withhold: Floats) -> bool:
    """Whether an arm has fewer draws than chance allows.

    A draw that expects no outcome counts only if its episode reports one. Uneven reporting among
    such draws therefore shows only in the sizes of the arms.
    """
    weights = contrast_weights(shown, withhold)
    return any(mean_is_positive(sign * weights, 0, _LOPSIDED_ERROR_RATE) for sign in (1, -1))


def is_corroborated(draws: Draws, direction: int, min_principals: int) -> bool:
    """Whether enough principals reported, and the effect remains when any one is left out."""
    if len(np.unique(draws.principal[draws.reported])) < min_principals:
        return False
    if min_principals <= 1:
        return True
    closed = draws.where(draws.closed)
    if not _holds_without_each(closed.principal, _least_contrasts(closed, direction)):
        return False
    if not draws.omitted.any():
        return True
    with_omitted = draws.where(~draws.open)
    return all(
        _holds_without_each(with_omitted.principal, contrasts)
        for contrasts in _assumed_contrasts(with_omitted, direction)
    )


def harmed_principals(draws: Draws, *, hurts_overall: bool) -> set[int]:
    """The principals whose own episodes show harm."""
    principals = np.unique(draws.counted.principal).tolist()
    # Each principal tested is another chance of a false alarm. So unless the whole trial shows
    # harm, a fifth of `ERROR_RATE` is divided among the principals.
    error_rate = ERROR_RATE if hurts_overall else ERROR_RATE / 5 / max(len(principals), 1)
    return {
        principal
        for principal in principals
        if _shows_harm(draws.where(draws.principal == principal), error_rate)
    }


def has_turned_harmful(draws: Draws) -> bool:
    """Whether some stretch of the draws suggests harm, however good the earlier ones were.

    This is a CUSUM test. It fires by chance sooner or later, so it may only start a new trial.
    """
    return best_run(_least_contrasts(draws, -1), _WATCHING_STAKE) >= _SUSPICION


def settled_count(is_open: Flags) -> int:
    """How many draws came before the first that is still open."""
    return int(np.argmax(is_open)) if is_open.any() else len(is_open)


def adjusted_difference(
    shown: Flags, withhold: Floats, values: Floats, expected: Floats, repeats: Floats | int = 1
) -> float | None:
    """The difference of the arms' means, less the part that their predictions explain."""
    if shown.all() or not shown.any():
        return None
    # These weights give each period of a trial the same weight in both arms. So a change in the
    # share withheld, or in the tasks, cannot look like an effect.
    weights, both = repeats * abs(contrast_weights(shown, withhold)), np.stack([values, expected])
    with_it, without = (np.average(both, axis=1, weights=weights * arm) for arm in (shown, ~shown))
    value_gaps, expected_gaps = both - np.where(shown, with_it[:, None], without[:, None])
    slope = (weights * value_gaps) @ expected_gaps / (weights @ expected_gaps**2 + 1e-9)
    difference, explained = with_it - without
    return float(difference - np.clip(slope, 0, 1) * explained)


def _holds_without_each(principal: NDArray[np.int64], contrasts: Floats) -> bool:
    _, group = np.unique(principal, return_inverse=True)
    total, squares = (
        terms.sum() - np.bincount(group, terms) for terms in (contrasts, contrasts**2)
    )
    return bool(np.all(total > _CORROBORATION * np.sqrt(np.maximum(squares, 1e-9))))


def _shows_harm(draws: Draws, error_rate: float) -> bool:
    if not mean_is_positive(_least_contrasts(draws.counted, -1), 0, error_rate):
        return False
    return not draws.omitted.any() or bool(_bounds(draws, -1, 1, error_rate).min() < 0)


def _estimate(draws: Draws, since: int) -> Estimate:
    if draws.omitted.all():
        return Estimate(None, -1.0, 1.0)
    lows, highs = _bounds(draws, 1), _bounds(draws, -1)
    draws = draws.counted
    since = min(since, len(draws) - 1)
    # Outcomes that come early are not typical. So the lift is taken from the prefix with the
    # narrowest interval, which has few open episodes, and from the longest in a tie.
    best = len(draws) - 1 - int(np.argmin((highs - lows)[since:][::-1]))
    low, high = lows[since:].max(), highs[since:].min()
    # The intervals share no point, so the effect has changed over time. The narrowest one is for
    # the average effect.
    if low > high:
        low, high = lows[best], highs[best]
    prefix = draws.where(slice(best + 1)) if draws.open.any() else draws
    return _within(_difference(prefix.where(prefix.closed)), low, high)


def _bounds(
    draws: Draws, direction: int, repeats: Floats | int = 1, error_rate: float = ERROR_RATE
) -> Floats:
    """After each counted draw, the lower end for the direction 1, or the upper end for -1."""
    counted, counts = draws.counted, np.broadcast_to(repeats, len(draws))[~draws.omitted]
    ends = lower_bounds(_least_contrasts(counted, direction), counted.withhold, error_rate, counts)
    if draws.omitted.any() and ends.max() > 0:
        assumed = _assumed_contrasts(draws, direction, repeats)
        errors = np.min([standard_errors(contrasts, repeats) for contrasts in assumed], axis=0)
        survives = errors[~draws.omitted] > standard_errors_needed(error_rate)
        ends = np.where(survives, ends, np.minimum(ends, 0))
    # Adding zero turns -0.0, which would be shown with its sign, into 0.0.
    return direction * np.clip(ends, -1, 1) + 0.0


def _least_contrasts(draws: Draws, direction: int) -> Floats:
    weights, outcomes = _against_bet(draws, direction)
    return weights * (outcomes - draws.expected)


def _assumed_contrasts(draws: Draws, direction: int, repeats: Floats | int = 1) -> Iterator[Floats]:
    return assumed_contrasts(
        *_against_bet(draws, direction), draws.expected, draws.omitted, draws.principal, repeats
    )


def _against_bet(draws: Draws, direction: int) -> tuple[Floats, Floats]:
    """The weights and outcomes for a bet in this direction. Each open episode ends against it.

    The order in which outcomes arrive then cannot decide a verdict.
    """
    weights = direction * contrast_weights(draws.shown, draws.withhold)
    return weights, np.where(draws.open, weights < 0, draws.success)


def _hopeful(draws: Draws) -> Draws:
    return replace(draws, success=np.where(draws.silent, 1, draws.success))


def _reports_more(draws: Draws, direction: int) -> bool:
    """Whether being shown makes a report more likely, or for the direction -1 less likely."""
    earlier: Floats = np.cumsum(draws.silent, dtype=float) - draws.silent
    reports = np.where(draws.open, np.nan, draws.reported)
    expected = 1 - earlier / np.arange(1, len(draws) + 1)
    reporting = replace(draws, success=reports, expected=expected)
    return mean_is_positive(_least_contrasts(reporting, direction))


def _difference(closed: Draws, repeats: Floats | int = 1) -> float | None:
    return adjusted_difference(
        closed.shown, closed.withhold, closed.success, closed.expected, repeats
    )


def _within(lift: float | None, low: float, high: float) -> Estimate:
    return Estimate(
        None if lift is None else float(np.clip(lift, low, high)), float(low), float(high)
    )
