"""Few episodes, few principals, and harm that sets in late."""

from collections.abc import Callable
from dataclasses import replace
from statistics import median

import numpy as np

from app.evidence.trials.policy import WITHHOLD_WATCHING, judge, needs_new_trial
from app.evidence.trials.statistics import reports_unevenly
from benchmarks.evidence.trials.model import RULES, Scenario, simulate
from benchmarks.support.harness import print_table

WATCHED = 4000
_OUT_OF_TIME = replace(RULES, against_version=True, out_of_time=True)
# Whether it happened, or after how many episodes, with None for never.
Case = Callable[[np.random.Generator], bool | int | None]


def _takes_over(lift: float, episodes: int) -> Case:
    def run(random: np.random.Generator) -> bool:
        draws = simulate(Scenario(lift=lift), random, episodes).draws
        return judge(draws, _OUT_OF_TIME, 0.5).action == "promote"

    return run


def _loses_the_skill(lift: float, principals: int) -> Case:
    def run(random: np.random.Generator) -> int | None:
        timeline = simulate(Scenario(lift=lift, principals=principals), random)
        return timeline.first(lambda draws: 0 in judge(draws, RULES, 0.5).harmed)

    return run


def _is_tried_again(lift: float) -> Case:
    def run(random: np.random.Generator) -> int | None:
        timeline = simulate(Scenario(lift=lift), random, WATCHED, WITHHOLD_WATCHING)
        return timeline.first(needs_new_trial)

    return run


def _is_called_uneven(*reporting: float) -> Case:
    scenario = Scenario(lift=-0.15, reporting=(reporting[0], reporting[1]))
    return lambda random: reports_unevenly(simulate(scenario, random, 500).draws)


CASES = {
    "A candidate that costs 20 points takes over, after 100 episodes": _takes_over(-0.2, 100),
    "The same, when a third of them went without the skill": _takes_over(-0.2, 67),
    "One that adds 20 points takes over, after 100": _takes_over(0.2, 100),
    "A lone principal stops getting a skill that costs 20 points": _loses_the_skill(-0.2, 1),
    "One of two principals does": _loses_the_skill(-0.2, 2),
    "One of two stops getting a neutral skill": _loses_the_skill(0, 2),
    "Reporting of 95% and 50% is called uneven, by 500 episodes": _is_called_uneven(0.95, 0.5),
    "Reporting of 80% and 80% is": _is_called_uneven(0.8, 0.8),
    "A watched skill that now costs 20 points is tried again": _is_tried_again(-0.2),
    "One that now always fails is": _is_tried_again(-0.55),
    f"A neutral one is, within {WATCHED:,} episodes": _is_tried_again(0),
}


def report(seeds: range) -> None:
    table = []
    for place, (name, case) in enumerate(CASES.items()):
        results = [case(np.random.default_rng([place, seed])) for seed in seeds]
        times = [result for result in results if result and result is not True]
        share = np.mean([bool(result) for result in results])
        table.append([name, f"{share:.1%}", f"{median(times):,.0f}" if times else ""])
    print_table([f"Simulated ({len(seeds)} runs each)", "Happens", "Median episodes"], table)
