"""One skill at a time: is it withdrawn, and how soon?"""

from collections.abc import Mapping
from statistics import median

import numpy as np

from benchmarks.evidence.trials.model import Scenario, simulate
from benchmarks.support.harness import print_table

_FIFTH = (0.2, 0.2)
SCENARIOS = {
    "Costs 20 points": Scenario(lift=-0.2),
    "The same, with only three principals": Scenario(lift=-0.2, principals=3),
    "The same, with failures reported 50 episodes late": Scenario(lift=-0.2, failure_delay=50),
    "The same, beside skills of +15 and -10 points": Scenario(lift=-0.2, neighbours=(0.15, -0.1)),
    "The same, as a score with a deviation of 0.2": Scenario(lift=-0.2, score_spread=0.2),
    "Neutral": Scenario(),
    "Neutral, with failures reported 50 episodes late": Scenario(failure_delay=50),
    "Neutral, beside skills of +15 and -20 points": Scenario(neighbours=(0.15, -0.2)),
    "Adds 15 points, on hard tasks only (20% to 35%)": Scenario(base=0.2, lift=0.15),
    "Adds 15 points; 80% of each arm report": Scenario(lift=0.15, reporting=(0.8, 0.8)),
    "Costs 15 points; 95% report with it, 50% without": Scenario(lift=-0.15, reporting=(0.95, 0.5)),
    "Neutral; 95% report with it, 85% without": Scenario(reporting=(0.95, 0.85)),
    "Makes half of the agents crash without a report": Scenario(crashes=0.5),
    "Adds 15 points; a fifth give an optional outcome": Scenario(
        lift=0.15, labelling=(_FIFTH, _FIFTH)
    ),
    "The same, but it costs 20 points": Scenario(lift=-0.2, labelling=(_FIFTH, _FIFTH)),
    "Neutral; a fifth give one, but 10% of failures with it": Scenario(
        labelling=((0.2, 0.1), _FIFTH)
    ),
    "Neutral; a fifth give one, but 30% of failures with it": Scenario(
        labelling=((0.2, 0.3), _FIFTH)
    ),
}


def report(scenarios: Mapping[str, Scenario], seeds: range) -> None:
    table = []
    for place, (name, scenario) in enumerate(scenarios.items()):
        runs = [simulate(scenario, np.random.default_rng([place, seed])).run() for seed in seeds]
        withdrawn = np.mean([judgement.action == "withdraw" for judgement, _ in runs])
        helps = np.mean([judgement.verdict == "helps" for judgement, _ in runs])
        typical = median(episodes for _, episodes in runs)
        table.append([name, f"{withdrawn:.1%}", f"{helps:.1%}", f"{typical:,.0f}"])
    header = [f"Simulated skill ({len(seeds)} runs each)", "Withdrawn", "`helps`"]
    print_table([*header, "Median episodes"], table)
