"""Does the interval hold a skill's true effect on tokens, when sessions vary as real ones do?"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.episodes.totals import NewTokenCounts
from app.evidence.trials.cost import costs_of, estimate_cost
from app.evidence.trials.interval import Floats
from app.evidence.trials.prediction import UNKNOWN
from app.evidence.trials.statistics import Estimate
from benchmarks.support import data
from benchmarks.support.harness import print_table
from skillyard._sessions.bodies import counts_body
from skillyard._sessions.read import read_session

LOOKS = (50, 100, 200, 400, 1000)


@dataclass(frozen=True)
class Effect:
    # Sessions' tokens with the skill, given those without it.
    apply: Callable[[Floats], Floats]
    withhold: float = 0.5


def _every_fifth_triples(tokens: Floats) -> Floats:
    return tokens * np.where(np.arange(len(tokens)) % 5 == 0, 3, 1)


EFFECTS = {
    "None": Effect(lambda tokens: tokens),
    "30% fewer": Effect(lambda tokens: 0.7 * tokens),
    "50% more": Effect(lambda tokens: 1.5 * tokens),
    "The same, with a fifth held out": Effect(lambda tokens: 1.5 * tokens, withhold=0.2),
    "Its own text: 200,000 more in each session": Effect(lambda tokens: tokens + 200_000),
    "Three times as many in every fifth session": Effect(_every_fifth_triples),
}


def report(folder: Path, seeds: range) -> None:
    sessions, table = _real_totals(folder), []
    for place, (name, effect) in enumerate(EFFECTS.items()):
        with_skill = effect.apply(sessions)
        # The effect on a typical session is the ratio of the geometric means.
        truth = np.expm1(np.log(with_skill / sessions).mean())
        runs = [_looks(sessions, with_skill, effect.withhold, [place, seed]) for seed in seeds]
        held = np.mean([all(not e or e.low <= truth <= e.high for e in run) for run in runs])
        last = [run[-1] for run in runs if run[-1]]
        found = np.mean([not each.low <= 0 <= each.high for each in last])
        low, high = np.median([each[1:] for each in last], axis=0)
        cells = [f"{truth:+.0%}", f"{held:.1%}", f"{found:.0%}", f"{low:+.0%} to {high:+.0%}"]
        table.append([name, *cells])
    spread = f"{len(sessions)} sessions, log deviation {np.log(sessions).std():.2f}"
    header = [f"Effect on tokens ({spread}; {len(seeds)} runs)", "True", "Held at every look"]
    print_table([*header, f"Verdict at {LOOKS[-1]:,}", "Median interval then"], table)


def _looks(
    without: Floats, with_skill: Floats, withhold: float, seed: list[int]
) -> list[Estimate | None]:
    random, count = np.random.default_rng(seed), LOOKS[-1]
    session, shown = random.integers(len(without), size=count), random.random(count) >= withhold
    totals, unknown = (
        np.where(shown, with_skill[session], without[session]),
        np.full(count, UNKNOWN),
    )
    return [
        estimate_cost(
            costs_of(
                "tokens",
                totals[:n],
                shown[:n],
                np.full(n, withhold),
                (unknown[:n], unknown[:n], np.arange(n) % 5),
            )
        )
        for n in LOOKS
    ]


def _real_totals(folder: Path) -> Floats:
    """As the hooks would report them."""
    totals = []
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "session.jsonl"
        for row in data.read(folder, "sessions/claude-code"):
            log.write_text("".join(json.dumps(line) + "\n" for line in row["lines"]))
            if (session := read_session(log)) and (tokens := counts_body(session)["tokens"]):
                totals.append(NewTokenCounts(**tokens).total)
    return np.array([total for total in totals if total], float)
