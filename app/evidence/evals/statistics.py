"""Comparing two arms. Repeats of a case are alike, so the case is the unit. Pure arithmetic."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Any, Literal

Verdict = Literal["helps", "hurts", "unclear", "too_few_cases", "incomplete"]
# For each case, a value from each of its attempts.
ByCase = Mapping[Any, Sequence[float]]

MIN_CASES = 5
# A few cases that agree by chance would give an interval of no width. So the spread of scores is
# taken as if one more case had differed from their mean by this much.
_UNSEEN_DEVIATION = 0.5
# A drop of this many standard errors comes about by chance in at most one eval of twenty.
_REGRESSION_ERRORS = 1.7
# Student's t at 97.5%, by degrees of freedom. The formula in `_t` is too rough for so few.
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


@dataclass(frozen=True)
class Paired:
    cases: int
    mean: float
    baseline: float
    standard_error: float

    @property
    def difference(self) -> float:
        return self.mean - self.baseline

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of the difference, or None if there is only one case."""
        if self.cases < 2:
            return None
        reach = _t(self.cases - 1) * self.standard_error
        return self.difference - reach, self.difference + reach


def compare(arm: ByCase, baseline: ByCase, unseen_deviation: float = 0) -> Paired | None:
    """Over the cases that both arms have. None if there are none."""
    pairs = [(fmean(arm[case]), fmean(baseline[case])) for case in arm if case in baseline]
    if not pairs:
        return None
    mean, other = map(fmean, zip(*pairs, strict=True))
    squares = sum((a - b - (mean - other)) ** 2 for a, b in pairs) + unseen_deviation**2
    count = len(pairs)
    return Paired(count, mean, other, math.sqrt(squares / max(count - 1, 1) / count))


def compare_scores(arm: ByCase, baseline: ByCase) -> Paired | None:
    return compare(arm, baseline, _UNSEEN_DEVIATION)


def verdict_of(scores: Paired) -> Verdict:
    if scores.cases < MIN_CASES or scores.interval is None:
        return "too_few_cases"
    low, high = scores.interval
    return "helps" if low > 0 else "hurts" if high < 0 else "unclear"


def is_regression(scores: Paired, arm: ByCase, baseline: ByCase) -> bool:
    """A drop on these very cases that the noise between their attempts does not explain.

    The verdict `hurts` asks for more: that other cases would show the drop too. The noise is what
    shuffling each case's attempts between the arms would give.
    """
    shuffled_variance = sum(
        variance([*arm[case], *baseline[case]]) * (1 / len(arm[case]) + 1 / len(baseline[case]))
        for case in arm
        if case in baseline
    )
    noise = math.sqrt(shuffled_variance) / scores.cases
    return scores.difference < -_REGRESSION_ERRORS * noise - 1e-9 or verdict_of(scores) == "hurts"


def _t(freedom: int) -> float:
    """Student's t at 97.5%. The Cornish-Fisher expansion is within 0.1% from five degrees on."""
    return (
        _SMALL_T.get(freedom) or 1.96 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3
    )
