"""One skill at a time: is it withdrawn, and how soon?"""

from collections import Counter
from statistics import median

import numpy as np

from benchmarks.evidence.trials.model import Scenario, SimulatedTrial
from benchmarks.support.harness import print_table

LOOK_EVERY = 10

SCENARIOS = {
    "Costs 20 points": Scenario(lift=-0.2),
    "The same, with only three principals": Scenario(lift=-0.2, principals=3),
    "The same, with failures reported 50 episodes late": Scenario(lift=-0.2, failure_delay=50),
    "Neutral": Scenario(),
    "Neutral, with failures reported 50 episodes late": Scenario(failure_delay=50),
    "Adds 15 points, on hard tasks only (20% to 35%)": Scenario(base=0.2, lift=0.15),
    "Makes half of the agents crash without a report": Scenario(crashes=0.5),
}


def report(repeats: int) -> None:
    table = []
    for place, (name, scenario) in enumerate(SCENARIOS.items()):
        runs = [_run(scenario, np.random.default_rng([place, seed])) for seed in range(repeats)]
        endings = Counter(ending for ending, _ in runs)
        typical = median(episodes for _, episodes in runs)
        shares = (endings[ending] / repeats for ending in ("withdrawn", "helps", "no_effect"))
        table.append([name, *(f"{share:.1%}" for share in shares), f"{typical:.0f}"])
    header = [f"Simulated skill ({repeats} runs each)", "Withdrawn", "Helps", "No effect"]
    print_table([*header, "Median episodes to the verdict"], table)


def _run(scenario: Scenario, random: np.random.Generator) -> tuple[str, int]:
    """How the trial ended, and when that verdict was first reached."""
    trial, now = SimulatedTrial(scenario, random), 0
    first_reached: dict[str, int] = {}
    ending = "unknown"
    while not trial.ended:
        now += 1
        trial.run_episode(now)
        if now % LOOK_EVERY == 0:
            trial.look(now)
            assert trial.judgement is not None
            ending = "withdrawn" if trial.withdrawn else trial.judgement.verdict
            first_reached.setdefault(ending, now)
    return ending, first_reached[ending]
