"""Step 6: how likely is each candidate to be the skill that the task needs?

That is the product of two logistic regressions: does any candidate fit the task, and if so, is it
this one? `python -m benchmarks.retrieval.search.fit` writes their weights to `confidence.json`.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.analysis import Query
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores
from app.retrieval.search.signals import Signals, read_signals
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.skills.search_index.words import Weights

WEIGHTS_FILE = Path(__file__).with_name("confidence.json")
# The embedder cannot see an identifier or a rare word in a skill's body. A skill that has the one
# that the query asks for gets at least these log-odds of fitting.
_LITERAL_ODDS = 2.0
_CERTAIN_ODDS = 4.0
# A skill serves a part of the task if it matches the part this well, against the best match.
_SERVES_PART = 0.6


class Regressions(NamedTuple):
    """Each has a weight for each of its signals, by name."""

    fits: dict[str, float]
    fits_by_words: dict[str, float]
    is_chosen: dict[str, float]


@dataclass(frozen=True)
class Fit:
    confidence: Weights
    # Whether each candidate is offered by default, and is among the best for each part of the task.
    serves_part: NDArray[np.bool_]


SHIPPED = Regressions(**json.loads(WEIGHTS_FILE.read_text()))


def judge(query: Query, matches: Matches, scores: Scores) -> Fit:
    signals = read_signals(query, matches, scores)
    confidence = estimate(signals, SHIPPED)
    is_offered = confidence >= DEFAULT_MIN_CONFIDENCE
    return Fit(confidence, (signals.part_lead >= _SERVES_PART) & is_offered[:, None])


def estimate(signals: Signals, regressions: Regressions) -> Weights:
    odds = odds_of_fitting(signals, regressions)
    chosen = _weigh(with_odds(signals, odds), regressions.is_chosen)
    confidence = _probability(odds.max()) * _probability(chosen)
    return np.where(signals.is_named, 1, confidence * ~signals.is_everyday).astype(np.float32)


def odds_of_fitting(signals: Signals, regressions: Regressions) -> Weights:
    """As far as the embedder is down, or cannot read the query, the words alone decide."""
    odds = signals.trust * _weigh(signals.values, regressions.fits)
    odds += (1 - signals.trust) * _weigh(signals.values, regressions.fits_by_words)
    return np.where(signals.is_literal, np.maximum(odds, _LITERAL_ODDS), odds)


def with_odds(signals: Signals, odds: Weights) -> dict[str, Weights]:
    """The second regression's signals. Odds beyond near-certainty say no more, so they are cut."""
    return signals.values | {"fits": odds.clip(-_CERTAIN_ODDS, _CERTAIN_ODDS)}


def from_rule(strength: Weights) -> Weights:
    """The confidence for a rule that was not fitted. A strength of 0.5 just passes the cut-off."""
    return np.asarray(strength ** math.log(DEFAULT_MIN_CONFIDENCE, 0.5), np.float32)


def _weigh(values: dict[str, Weights], weights: dict[str, float]) -> Weights:
    return np.asarray(sum(weight * values[name] for name, weight in weights.items()))


def _probability(log_odds: Weights) -> Weights:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
