"""Simulated skills, and a trial whose clock ticks once for each episode."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from app.evidence.trials.interval import Flags, Floats
from app.evidence.trials.policy import WITHHOLD_UNPROVEN, Judgement, Rules, judge, verdict_of
from app.evidence.trials.prediction import UNKNOWN, Episodes, Keys, predict_outcomes
from app.evidence.trials.statistics import Draws, estimate, is_lopsided

# A namespace's defaults.
RULES = Rules(against_version=False, min_principals=3, max_episodes=2000)
DEADLINE = 100
LOOK_EVERY = 5


@dataclass(frozen=True)
class Tasks:
    """The kinds of episode, each as likely as any other, with their rates of success."""

    without: Floats
    with_skill: Floats
    task: Keys = field(default_factory=lambda: np.array([UNKNOWN]))
    model: Keys = field(default_factory=lambda: np.array([UNKNOWN]))


@dataclass(frozen=True)
class Scenario:
    # Success without the skill, on the tasks that it is found for. `tasks` replaces both.
    base: float = 0.55
    lift: float = 0.0
    tasks: Tasks | None = None
    # How many times each kind of episode ran, without the skill, before the trial.
    earlier_runs: int = 0
    # The share of the agents that crash when they get this skill, and so report nothing.
    crashes: float = 0.0
    # The share of the other episodes that report: with the skill, and without it.
    reporting: tuple[float, float] = (1.0, 1.0)
    # If set, episodes expect no outcome. These shares of the successes and of the failures get one
    # all the same: with the skill, and without it.
    labelling: tuple[tuple[float, float], tuple[float, float]] | None = None
    # A failure with the skill is reported this many episodes later. Other outcomes arrive at once.
    failure_delay: int = 0
    principals: int = 5
    # The effect of each other skill on the page, which has a draw of its own.
    neighbours: tuple[float, ...] = ()
    # If set, episodes report a score with this deviation in place of success.
    score_spread: float = 0.0

    def outcome(self, random: np.random.Generator, shown: bool, harder: float = 0) -> bool | None:
        if shown and random.random() < self.crashes:
            return None
        return bool(random.random() < self.base - harder + self.lift * shown)


@dataclass(frozen=True)
class Timeline:
    """Draws with their final outcomes, and the time at which each outcome arrives."""

    draws: Draws
    closes: Floats

    def at(self, now: int) -> Draws:
        draws, closed = self.draws.where(slice(now)), self.closes[:now] < now
        success = np.where(closed, draws.success, np.nan)
        return replace(draws, success=success, reported=draws.reported & closed)

    def first(self, holds: Callable[[Draws], object]) -> int | None:
        """The first look at which a condition holds. Bisection needs one that then stays true."""
        looks = range(LOOK_EVERY, len(self.draws) + DEADLINE + 2 * LOOK_EVERY, LOOK_EVERY)
        if not holds(self.at(looks[-1])):
            return None
        return looks[bisect_left(looks, True, key=lambda now: bool(holds(self.at(now))))]

    def run(self, rules: Rules = RULES) -> tuple[Judgement, int]:
        """The first judgement that withdraws the skill or says `helps`, or else the last one.

        With it comes the number of draws that it counted.
        """
        end = len(self.draws) + DEADLINE + LOOK_EVERY
        # Lopsided arms take `helps` back, which would hide an earlier one from the bisection.
        now = self.first(lambda draws: _has_verdict(draws) or _is_lopsided(draws.counted)) or end
        if not _has_verdict(self.at(now)):
            now = self.first(_has_verdict) or end
        while True:
            judgement = judge(self.at(now), replace(rules, out_of_time=now >= end), 0.5)
            if judgement.action != "continue" or judgement.verdict == "helps":
                return judgement, len(self.at(now).counted)
            now += max(LOOK_EVERY, now // 50)


def _has_verdict(draws: Draws) -> bool:
    return verdict_of(estimate(draws)) != "unknown"


def _is_lopsided(draws: Draws) -> bool:
    return is_lopsided(draws.shown, draws.withhold)


def simulate(
    scenario: Scenario,
    random: np.random.Generator,
    count: int = RULES.max_episodes,
    withhold: float = WITHHOLD_UNPROVEN,
) -> Timeline:
    """`count` is the number of draws that count. Omitted ones come on top."""
    budget = count
    if scenario.labelling:
        count = round(2 * count / np.mean(scenario.labelling))
    base = np.array([scenario.base])
    tasks = scenario.tasks or Tasks(base, base + scenario.lift)
    earlier = random.permutation(np.repeat(np.arange(len(tasks.task)), scenario.earlier_runs))
    kind = np.concatenate([earlier, random.integers(len(tasks.task), size=count)])
    time = np.arange(-len(earlier), count, dtype=float)
    shown = (time >= 0) & (random.random(len(time)) >= withhold)
    rate = np.where(shown, tasks.with_skill[kind], tasks.without[kind])
    for lift in scenario.neighbours:
        rate = rate + lift * random.integers(2, size=len(time))
    success, reported = _outcomes(scenario, random, shown, rate)
    omitted = np.zeros(len(time), bool)
    if scenario.labelling:
        chance = np.array(scenario.labelling)[1 - shown, 1 - success.round().astype(int)]
        omitted = random.random(len(time)) >= chance
        success, reported = np.where(omitted, np.nan, success), reported & ~omitted
    closes = time + np.where(reported, scenario.failure_delay * (shown & (success == 0)), DEADLINE)
    principal = np.arange(len(time)) % scenario.principals
    episodes = Episodes(tasks.task[kind], tasks.model[kind], principal, time, closes, success)
    shares = np.full(len(time), withhold)
    draws = Draws(shown, shares, success, reported, principal, predict_outcomes(episodes), omitted)
    in_trial = (time >= 0) & (np.cumsum((time >= 0) & ~omitted) <= budget)
    return Timeline(draws.where(in_trial), closes[in_trial])


def _outcomes(
    scenario: Scenario, random: np.random.Generator, shown: Flags, rate: Floats
) -> tuple[Floats, Flags]:
    with_skill, without = scenario.reporting
    reporting = np.where(shown, with_skill * (1 - scenario.crashes), without)
    reported = random.random(len(rate)) < reporting
    success = (random.random(len(rate)) < rate).astype(float)
    if scenario.score_spread:
        success = np.clip(random.normal(rate, scenario.score_spread), 0, 1)
    return success * reported, reported


class SimulatedTrial:
    """A trial that is fed one episode at a time, for fleets whose choices depend on it."""

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        self.withhold = WITHHOLD_UNPROVEN
        self.judgement: Judgement | None = None
        self._scenario, self._random = scenario, random
        # For each draw: shown, withhold, success, reported, and the times of the draw and its end.
        self._rows: list[tuple[float, ...]] = []
        self._judged = 0

    @property
    def ended(self) -> bool:
        return self.judgement is not None and self.judgement.action != "continue"

    @property
    def withdrawn(self) -> bool:
        return self.judgement is not None and self.judgement.action == "withdraw"

    def run_episode(self, now: int, harder: float = 0) -> bool:
        shown = bool(self._random.random() >= self.withhold)
        outcome = self._scenario.outcome(self._random, shown, harder)
        if self.withhold and not self.ended:
            closes = now + (DEADLINE if outcome is None else 0)
            self._rows.append(
                (shown, self.withhold, bool(outcome), outcome is not None, now, closes)
            )
        return bool(outcome)

    def look(self, now: int) -> None:
        # To save time, a trial is judged again only once it has grown by a tenth.
        if self.withhold and len(self._rows) <= 1.1 * self._judged:
            return
        self._judged = len(self._rows)
        shown, withhold, success, reported, began, closes = np.array(self._rows, float).T
        closed, principal = closes <= now, np.arange(len(shown)) % self._scenario.principals
        success, unknown = np.where(closed, success, np.nan), np.full(len(shown), UNKNOWN)
        expected = predict_outcomes(Episodes(unknown, unknown, principal, began, closes, success))
        has_reported, omitted = closed & (reported == 1), np.zeros(len(shown), bool)
        draws = Draws(shown == 1, withhold, success, has_reported, principal, expected, omitted)
        self.judgement = judge(draws, RULES, self.withhold)
        self.withhold = self.judgement.withhold
