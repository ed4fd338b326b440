"""How runs fared with an action and without it."""

import math
from typing import NamedTuple


class Counts(NamedTuple):
    won_with: int
    runs_with: int
    won_without: int
    runs_without: int

    @property
    def helps(self) -> bool:
        return self.won_with * self.runs_without > self.won_without * self.runs_with

    @property
    def exceptions(self) -> float:
        """The share of the successes that go against the rule."""
        against = self.won_without if self.helps else self.won_with
        return against / (self.won_with + self.won_without)

    @property
    def chance(self) -> float:
        """Fisher's exact test, one-sided."""
        won = self.won_with + self.won_without
        most = min(won, self.runs_with)
        as_extreme = range(self.won_with, most + 1) if self.helps else range(self.won_with + 1)
        total = _log_choose(self.runs_with + self.runs_without, won)
        return sum(
            math.exp(
                _log_choose(self.runs_with, k) + _log_choose(self.runs_without, won - k) - total
            )
            for k in as_extreme
            if won - k <= self.runs_without
        )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
