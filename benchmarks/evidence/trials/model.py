"""Simulated skills, and a trial whose clock ticks once for each episode."""

from dataclasses import dataclass

import numpy as np

from app.evidence.trials.policy import WITHHOLD_UNPROVEN, Judgement, Rules, judge
from app.evidence.trials.statistics import Draws

# A namespace's defaults.
RULES = Rules(against_version=False, min_principals=3, max_episodes=2000)
DEADLINE = 100


@dataclass(frozen=True)
class Scenario:
    # Success without the skill, on the tasks that it is found for.
    base: float = 0.55
    lift: float = 0.0
    # The share of the agents that crash when they get this skill, and so report nothing.
    crashes: float = 0.0
    # A failure with the skill is reported this many episodes later. Other outcomes arrive at once.
    failure_delay: int = 0
    principals: int = 5

    def outcome(self, random: np.random.Generator, shown: bool, harder: float = 0) -> bool | None:
        if shown and random.random() < self.crashes:
            return None
        return bool(random.random() < self.base - harder + self.lift * shown)


class SimulatedTrial:
    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        self.withhold = WITHHOLD_UNPROVEN
        self.judgement: Judgement | None = None
        self._scenario, self._random = scenario, random
        # One row for each draw: shown, withhold, success, reported, and the time at which it
        # closes.
        self._rows = np.zeros((2 * RULES.max_episodes, 5))
        self._count = 0

    @property
    def ended(self) -> bool:
        return self.judgement is not None and self.judgement.action in ("withdraw", "end")

    @property
    def withdrawn(self) -> bool:
        return self.judgement is not None and self.judgement.action == "withdraw"

    def run_episode(self, now: int, harder: float = 0) -> bool:
        shown = bool(self._random.random() >= self.withhold)
        outcome = self._scenario.outcome(self._random, shown, harder)
        if self.withhold:
            late = self._scenario.failure_delay if shown and not outcome else 0
            closes = now + (DEADLINE if outcome is None else late)
            row = (shown, self.withhold, bool(outcome), outcome is not None, closes)
            self._rows[self._count] = row
            self._count += 1
        return bool(outcome)

    def look(self, now: int) -> None:
        shown, withhold, success, reported, closes = self._rows[: self._count].T
        closed = closes <= now
        draws = Draws(
            shown=shown == 1,
            withhold=withhold,
            success=np.where(closed, success, np.nan),
            reported=closed & (reported == 1),
            principal=np.arange(self._count) % self._scenario.principals,
        )
        self.judgement = judge(draws, RULES, self.withhold)
        self.withhold = self.judgement.withhold
