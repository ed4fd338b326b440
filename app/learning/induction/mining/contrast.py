"""How episodes fared with an action and without it."""

import math
from typing import NamedTuple


class Counts(NamedTuple):
    won_with: int
    episodes_with: int
    won_without: int
    episodes_without: int

    @property
    def helps(self) -> bool:
        return self.won_with * self.episodes_without > self.won_without * self.episodes_with

    @property
    def exceptions(self) -> float:
        """The share of the successes that go against the rule."""
        against = self.won_without if self.helps else self.won_with
        return against / (self.won_with + self.won_without)

    @property
    def chance(self) -> float:
        """Fisher's exact test, one-sided."""
        won = self.won_with + self.won_without
        most = min(won, self.episodes_with)
        as_extreme = range(self.won_with, most + 1) if self.helps else range(self.won_with + 1)
        total = _log_choose(self.episodes_with + self.episodes_without, won)
        return sum(
            math.exp(
                _log_choose(self.episodes_with, k)
                + _log_choose(self.episodes_without, won - k)
                - total
            )
            for k in as_extreme
            if won - k <= self.episodes_without
        )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
