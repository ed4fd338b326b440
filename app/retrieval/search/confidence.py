"""Step 6: how surely does a candidate fit at all? Unlike its score, this is on a fixed scale.

The weights are those of two logistic regressions, one with the embedder and one without. They
were fitted to on-topic and off-topic queries on libraries of 1 to 22,000 skills.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.analysis import Query
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores, covered
from app.skills.search_index.words import Weights


class Signals(NamedTuple):
    constant: float
    # The more skills there are, the likelier it is that one matches by chance.
    library_size: float
    # The share of the query's terms that the skill has, by their weight.
    share: float
    # How strongly it has them.
    strength: float
    phrases: float
    name: float
    meaning: float


WITH_MEANING = Signals(-8.7, -1.0, share=5.8, strength=1.0, phrases=4.2, name=0.0, meaning=6.2)
WORDS_ALONE = Signals(-8.6, -0.4, share=7.0, strength=1.3, phrases=4.3, name=4.0, meaning=0.0)
_SMALLEST_FITTED = 10
_LARGEST_FITTED = 25_000

# A part has no vector of its own, so it is judged on its words.
_PART_EMPHASIS = 2.5
_PART_MEANING = 3.0
_USUAL_MEANING = 0.6

# A skill fits if it has a rare term that the query asks for literally, and most of the rest.
_LITERAL_RARITY = 0.5
_LITERAL_SHARE = 0.7
_LITERAL_ODDS = 0.5

# A skill that scores nearly as well as one that fits shares in its odds, up to this much, and
# loses this much for each point that it is behind.
_MOST_SHARED_ODDS = 3.0
_ODDS_PER_POINT = 4.0

# A part of the task is served by a skill that matches it at least this well, against the best.
_SERVES_PART = 0.6


@dataclass(frozen=True)
class Fit:
    # For the whole query or for its best part, from 0 to 1.
    confidence: Weights
    # Whether each candidate is among the best for each part, where some skill fits that part.
    serves_part: NDArray[np.bool_]


def judge(query: Query, matches: Matches, scores: Scores, skills: int) -> Fit:
    # Column 0 is the whole query, and the others are its parts.
    emphasis = np.vstack([query.emphasis, _PART_EMPHASIS * query.part_terms]).T
    phrases = np.vstack([np.ones_like(query.phrase_emphasis), query.part_phrases]).T
    weights = emphasis * matches.rarity[:, None]
    # Of the character pairs in a Chinese sentence, many straddle two words and match nothing.
    expected = (1 - 0.4 * query.unspaced_share) * weights.sum(axis=0)
    share = np.minimum((matches.terms > 0) @ weights / np.maximum(expected, 1e-9), 1)
    rarity = (emphasis > 0) * matches.rarity[:, None]
    name = covered(matches.in_name, matches.name_size, rarity)
    if query.unspaced_share:
        # Names are in Latin letters, so the description has to stand in.
        described = covered(matches.in_description, matches.description_size, rarity)
        name = np.maximum(name, query.unspaced_share * described)
    values: tuple[Any, ...] = (
        1.0,
        math.log10(min(skills, _LARGEST_FITTED) + _SMALLEST_FITTED),
        share,
        np.log1p(matches.terms @ emphasis),
        matches.phrases @ phrases / np.sqrt(phrases.sum(axis=0) + 1),
        name,
        matches.meaning[:, None],
    )
    with_meaning, words_alone = (
        np.asarray(sum(weight * value for weight, value in zip(signals, values, strict=True)))
        for signals in (WITH_MEANING, WORDS_ALONE)
    )
    odds = matches.trust * with_meaning[:, 0] + (1 - matches.trust) * words_alone[:, 0]
    is_literal = _has_literal_term(query, matches) & (share[:, 0] >= _LITERAL_SHARE)
    odds = np.where(is_literal, np.maximum(odds, _LITERAL_ODDS), odds)
    odds = np.maximum(odds, _shared_odds(odds, scores.relevance))
    by_part = _part_odds(words_alone[:, 1:], matches, is_answered=bool(odds.max() > 0))
    odds = np.maximum(odds, by_part.max(axis=1, initial=-np.inf))
    # A neighbour on the same subject looks fitting on its own, yet is seldom right when another
    # skill matches far better. So no confidence exceeds the skill's share of the best match.
    part_lead = _part_lead(query, scores, fits=by_part > 0)
    lead = np.maximum(
        scores.relevance / max(float(scores.relevance.max()), 1e-9),
        (part_lead * (by_part > 0)).max(axis=1, initial=0),
    )
    confidence = np.minimum(1 / (1 + np.exp(-odds)), lead)
    confidence[matches.named > 0] = 1
    return Fit(confidence.astype(np.float32), part_lead >= _SERVES_PART)


def _part_lead(query: Query, scores: Scores, fits: NDArray[np.bool_]) -> Weights:
    """How well each candidate matches each part, against the best that fits it. 0 if none does."""
    by_part = scores.by_term @ query.part_terms.T + scores.by_phrase @ query.part_phrases.T
    best = (by_part * fits).max(axis=0)
    return np.asarray(by_part / np.where(best > 0, best, np.inf))


def _shared_odds(odds: Weights, relevance: Weights) -> Weights:
    behind = np.maximum(relevance - relevance[:, None], 0)
    shared = np.minimum(odds, _MOST_SHARED_ODDS) - _ODDS_PER_POINT * behind
    return np.asarray(shared.max(axis=1))


def _part_odds(words_alone: Weights, matches: Matches, *, is_answered: bool) -> Weights:
    # Each part is another chance of a false match.
    chances = math.log(max(words_alone.shape[1], 1))
    if is_answered:
        return words_alone - chances / 2
    # If nothing fits the task as a whole, words that match in passing need more support.
    subject = _PART_MEANING * matches.trust * (matches.meaning - _USUAL_MEANING)
    return np.asarray(words_alone + subject[:, None] - 2 * chances)


def _has_literal_term(query: Query, matches: Matches) -> NDArray[np.bool_]:
    is_literal = query.is_identifier | query.is_keywords
    wanted = is_literal & (matches.rarity >= _LITERAL_RARITY)
    return np.asarray(matches.terms[:, wanted].any(axis=1))
