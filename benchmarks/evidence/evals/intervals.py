"""How often a run's interval holds the true lift, and what it calls a regression. A simulation."""

import numpy as np

from app.evidence.evals import statistics
from benchmarks.support.harness import print_table

EVALS, REPEATS = 2000, 3


def simulate_intervals() -> None:
    """Each case has a pass rate of its own, mostly near 0 or 1, and one check."""
    random, rows = np.random.default_rng(0), []
    for lift in (0.0, 0.3, -0.3):
        for cases in (5, 10, 30):
            outcomes = [_one_eval(random, cases, lift) for _ in range(EVALS)]
            rows.append([f"{lift:+.0%}", cases, *(f"{s:.0%}" for s in np.mean(outcomes, axis=0))])
    print_table(["True lift", "Cases", "In the interval", "`helps`", "Regression"], rows)


def _one_eval(random: np.random.Generator, cases: int, lift: float) -> tuple[bool, bool, bool]:
    rates = random.beta(0.5, 0.5, cases)
    # The mean rate is a half, so setting this share of cases to always or never gives the lift.
    changed = np.where(random.random(cases) < 2 * abs(lift), lift > 0, rates)
    arm, baseline = (
        dict(enumerate((random.random((cases, REPEATS)) < each[:, None]).astype(float).tolist()))
        for each in (changed, rates)
    )
    scores = statistics.compare_scores(arm, baseline)
    assert scores is not None
    assert scores.interval is not None
    return (
        scores.interval[0] <= lift <= scores.interval[1],
        statistics.verdict_of(scores) == "helps",
        statistics.is_regression(scores, arm, baseline),
    )
