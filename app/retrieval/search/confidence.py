"""Step 6: how likely is each candidate to be the skill that the task needs?

That is the product of two logistic regressions: does any candidate fit the task, and if so, is it
this one? `python -m benchmarks.retrieval.search.fit` writes their weights to `confidence.json`.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.analysis import Query
from app.retrieval.search.common_words import general_rarity
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores, covered, excluded_share
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.skills.search_index.words import Weights

# For each regression, the weight of each of its signals, by name.
Regressions = dict[str, dict[str, float]]
WEIGHTS_FILE = Path(__file__).with_name("confidence.json")
SHIPPED: Regressions = json.loads(WEIGHTS_FILE.read_text())

# A match on an everyday word counts this much of a match on another word.
_EVERYDAY_WEIGHT = 0.25
# Chinese is read as overlapping pairs of characters, and half of those straddle two words. So a
# pair that no skill has counts only this much against a match.
_UNKNOWN_PAIR_WEIGHT = 0.1
# The embedder cannot see an identifier or a keyword in a skill's body. So if the query has one with
# at least `_LITERAL_RARITY`, a skill that contains it and matches `_LITERAL_SHARE` of the query
# gets log-odds of fitting of at least `_LITERAL_ODDS`.
_LITERAL_RARITY, _LITERAL_SHARE, _LITERAL_ODDS = 0.5, 0.7, 2.0
_CERTAIN_ODDS = 4.0
_USUAL_TERMS = 20
# A library's largeness grows from 0 to 1 between these sizes, on a logarithmic scale.
_SMALL, _LARGE = 50, 20_000
# The best few candidates are counted as rivals, each less the further it is behind the first.
_RIVALS, _RIVAL_DECAY = 14, 3


class Signals(NamedTuple):
    values: dict[str, Weights]
    trust: Weights
    is_literal: NDArray[np.bool_]
    is_named: NDArray[np.bool_]
    # Whether the query has only everyday words, and none of them is in the candidate's name.
    is_everyday: NDArray[np.bool_]


def judge(query: Query, matches: Matches, scores: Scores) -> Weights:
    return estimate(read_signals(query, matches, scores), SHIPPED)


def read_signals(query: Query, matches: Matches, scores: Scores) -> Signals:
    unknown = (1 - _UNKNOWN_PAIR_WEIGHT) * query.unspaced_share * (matches.rarity == 1)
    asked = query.emphasis * matches.rarity * (1 - unknown)
    telling = np.where(query.is_everyday, _EVERYDAY_WEIGHT, 1).astype(np.float32)
    phrase_weight = telling.sum() / max(len(telling), 1) / math.sqrt(len(query.phrases) + 1)
    ones, rarity = np.ones(len(matches.terms), np.float32), matches.rarity
    both_rare = np.minimum(rarity, general_rarity(query.terms, matches.in_summary))
    specific = np.log1p(np.vecdot(matches.terms, both_rare**2))
    length = ones * math.log1p(len(query.terms) / _USUAL_TERMS)
    largeness = min(math.log(max(matches.skills / _SMALL, 1), _LARGE / _SMALL), 1)
    values = _against_best(query, matches, scores, asked) | {
        "constant": ones,
        # The longer a query is, the more of any skill's words it has by chance.
        "length": length,
        "meaning": matches.meaning,
        # Dividing by the norm lets a long task match on some of its words, but not on just one.
        "words": matches.terms @ (asked * telling) / max(float(np.linalg.norm(asked)), 1e-9),
        # A few specific words in common are evidence, however much else the task says.
        "specific": specific,
        # Among thousands of skills, some skill mentions almost any word, even "koala".
        "specific_if_large": specific * largeness,
        "length_if_large": length * largeness,
        "phrases": matches.phrases.sum(axis=1) * phrase_weight,
        "name": covered(matches.in_name, matches.name_size, rarity),
        "description": covered(matches.in_description, matches.description_size, rarity * telling),
        "excluded": excluded_share(query, matches),
    }
    literal = query.is_identifier | (query.is_keywords & ~query.is_everyday)
    is_literal = np.asarray(matches.terms[:, literal & (rarity >= _LITERAL_RARITY)].any(axis=1))
    in_full = query.emphasis * rarity
    is_literal &= (matches.terms > 0) @ in_full >= _LITERAL_SHARE * in_full.sum()
    is_everyday = np.asarray(query.is_everyday.all() & ~matches.in_name.any(axis=1))
    return Signals(values, matches.trust, is_literal, matches.named > 0, is_everyday)


def estimate(signals: Signals, regressions: Regressions) -> Weights:
    odds = odds_of_fitting(signals, regressions)
    chosen = _weigh(with_odds(signals, odds), regressions["is_chosen"])
    confidence = np.exp(-np.logaddexp(0, -odds.max()) - np.logaddexp(0, -chosen))
    return np.where(signals.is_named, 1, confidence * ~signals.is_everyday).astype(np.float32)


def odds_of_fitting(signals: Signals, regressions: Regressions) -> Weights:
    """Where the embedder is down, or cannot read the query, the words alone decide."""
    odds = signals.trust * _weigh(signals.values, regressions["fits"])
    odds += (1 - signals.trust) * _weigh(signals.values, regressions["fits_by_words"])
    return np.where(signals.is_literal, np.maximum(odds, _LITERAL_ODDS), odds)


def with_odds(signals: Signals, odds: Weights) -> dict[str, Weights]:
    """The second regression's signals: those of the first, and its odds, clipped at certainty."""
    return signals.values | {"fits": odds.clip(-_CERTAIN_ODDS, _CERTAIN_ODDS)}


def from_rule(strength: Weights) -> Weights:
    """Converts a heuristic's strength to a confidence, so that 0.5 lands on the default cut-off."""
    return np.asarray(strength ** math.log(DEFAULT_MIN_CONFIDENCE, 0.5), np.float32)


def _against_best(
    query: Query, matches: Matches, scores: Scores, asked: Weights
) -> dict[str, Weights]:
    relevance, by_part = scores.relevance, scores.part_lead
    best, (second, first) = relevance.argmax(), np.sort(np.append(relevance, 0))[-2:]
    rivals = np.exp(_RIVAL_DECAY * (np.sort(relevance)[-_RIVALS:] - first))
    in_summary = matches.in_summary
    mentioned = np.log1p(in_summary @ (query.part_terms * matches.rarity).T)
    # `by_part` is 1 for a part's best candidate, so the fourth power shrinks all other candidates.
    own_parts = by_part**4 * np.maximum(by_part - by_part[best], 0) * mentioned
    return {
        # How far the candidate is ahead of the best other one. Negative for all but the first.
        "lead": np.clip(relevance - np.where(relevance == first, second, first), -1, 1),
        # The more skills match about equally well, the less likely it is that any one is meant.
        "rivals": np.full_like(relevance, math.log(max(rivals.sum(), 1))),
        # The share of the query that is in the candidate's name or description, but not in those of
        # the best candidate.
        "own_words": (in_summary > in_summary[best]) @ asked / max(float(asked.sum()), 1e-9),
        # How clearly the candidate fits a part of the task that the best candidate does not cover.
        "own_part": own_parts.max(axis=1, initial=0),
    }


def _weigh(values: dict[str, Weights], weights: dict[str, float]) -> Weights:
    table = np.array([values[name] for name in weights])
    return np.asarray(np.fromiter(weights.values(), np.float32) @ table)
