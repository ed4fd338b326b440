"""What confidence is estimated from. Arrays have a row for each candidate."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.analysis import Query
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores, covered, excluded_share
from app.skills.search_index.words import Weights

# A match on an everyday word counts this much of a match on another word.
EVERYDAY_WEIGHT = 0.25
# Chinese is read as overlapping pairs of characters, and half of those straddle two words. So a
# pair that no skill has counts only this much against a match.
_UNKNOWN_PAIR_WEIGHT = 0.1
# A term that is asked for literally has to be this rare, in a skill with this share of the query.
_LITERAL_RARITY = 0.5
_LITERAL_SHARE = 0.7
_USUAL_TERMS = 20
_TINY = 1e-9


class Signals(NamedTuple):
    # By the names that their weights have in `confidence.json`.
    values: dict[str, Weights]
    trust: Weights
    is_literal: NDArray[np.bool_]
    is_named: NDArray[np.bool_]
    # Whether the query has only everyday words, and none of them is in the candidate's name.
    is_everyday: NDArray[np.bool_]
    # How well the candidate matches each part of the task, as a share of the best match.
    part_lead: Weights


def read_signals(query: Query, matches: Matches, scores: Scores) -> Signals:
    unknown = (1 - _UNKNOWN_PAIR_WEIGHT) * query.unspaced_share * (matches.rarity == 1)
    asked = query.emphasis * matches.rarity * (1 - unknown)
    telling = np.where(query.is_everyday, EVERYDAY_WEIGHT, 1).astype(np.float32)
    relevance, ones = scores.relevance, np.ones(len(matches.terms), np.float32)
    by_part = scores.by_term @ query.part_terms.T + scores.by_phrase @ query.part_phrases.T
    part_lead = by_part / np.maximum(by_part.max(axis=0), _TINY)
    in_summary, best = np.maximum(matches.in_name, matches.in_description), int(relevance.argmax())
    mean_telling = float(telling.mean()) if len(telling) else EVERYDAY_WEIGHT
    values = {
        "constant": ones,
        # The longer a query is, the more of any skill's words it has by chance.
        "length": ones * math.log1p(len(query.terms) / _USUAL_TERMS),
        "meaning": matches.meaning,
        # Dividing by the norm lets a long task match on some of its words, but not on just one.
        "words": matches.terms @ (asked * telling) / max(float(np.linalg.norm(asked)), _TINY),
        "phrases": mean_telling * matches.phrases.sum(axis=1) / math.sqrt(len(query.phrases) + 1),
        "description": covered(
            matches.in_description, matches.description_size, matches.rarity * telling
        ),
        "name": covered(matches.in_name, matches.name_size, matches.rarity),
        "excluded": excluded_share(query, matches),
        "lead": _lead(relevance),
        # What the candidate's name and description answer, and the best candidate's do not.
        "own_words": (in_summary > in_summary[best]) @ asked / max(float(asked.sum()), _TINY),
        "own_part": _own_part(query, in_summary * matches.rarity, part_lead, best),
    }
    is_literal = _has_literal_term(query, matches, asked)
    is_everyday = np.asarray(query.is_everyday.all() & ~matches.in_name.any(axis=1))
    return Signals(values, matches.trust, is_literal, matches.named > 0, is_everyday, part_lead)


def _lead(relevance: Weights) -> Weights:
    """How far each candidate is ahead of the best other one. Negative for all but the first."""
    second, first = np.sort(np.append(relevance, np.float32(0)))[-2:]
    return np.asarray(relevance - np.where(relevance == first, second, first)).clip(-1, 1)


def _own_part(query: Query, summary_terms: Weights, part_lead: Weights, best: int) -> Weights:
    """How clearly the candidate is the skill for a part that the best candidate leaves open."""
    mentioned = np.log1p(summary_terms @ query.part_terms.T)
    gain = np.maximum(part_lead - part_lead[best], 0)
    # The power leaves little for any candidate but the part's best.
    return np.asarray((part_lead**4 * gain * mentioned).max(axis=1, initial=0))


def _has_literal_term(query: Query, matches: Matches, asked: Weights) -> NDArray[np.bool_]:
    is_literal = query.is_identifier | (query.is_keywords & ~query.is_everyday)
    has_one = matches.terms[:, is_literal & (matches.rarity >= _LITERAL_RARITY)].any(axis=1)
    return np.asarray(has_one & ((matches.terms > 0) @ asked >= _LITERAL_SHARE * asked.sum()))
