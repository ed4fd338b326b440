"""Step 5: score the candidates against each other. Pure arithmetic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.matching import Matches
from app.skills.search_index.words import Ids, Weights

# Words and phrases together give the best candidate 1. The other weights are relative to that.
PHRASE_WEIGHT = 0.2
# A small library's counts say little about which words matter, so meaning counts for more there.
# Its weight falls from the first of these to the second, between libraries of these sizes.
MEANING_WEIGHTS = (1.0, 0.2)
_MEANING_SIZES = np.log([100, 10_000])
EXCLUDED_WEIGHT = -0.5
NAME_WEIGHT = 0.3
DESCRIPTION_WEIGHT = 0.3
# If a query is little more than an identifier, a skill that has the whole identifier must beat one
# that has only its parts. So this weight is more than the parts can earn.
IDENTIFIER_WEIGHT = 3.0
# So large that an exact name beats a respelt one, which beats a typo, whatever else matches.
NAMED_WEIGHT = 20.0
# Rarity is looked up only for the query's terms. A skill's other terms are assumed to have this.
USUAL_RARITY = 0.4
# A query without spaces, such as `pd.read_csv()`, is a search for the identifiers in it.
_EXPRESSION = re.compile(r"[!-~]+")
_RELEVANCE = ("words", "phrases", "meaning", "name", "description", "identifier", "excluded")


@dataclass(frozen=True)
class Scores:
    # What each of the query's terms and phrases adds to each candidate.
    by_term: Weights
    by_phrase: Weights
    # How well each candidate matches each part of the task, as a share of the best match.
    part_lead: Weights
    # What each signal adds, by the name under which `explain` shows it.
    parts: dict[str, Weights]

    @cached_property
    def relevance(self) -> Weights:
        """The score from the text alone, without names, links or evidence."""
        return np.asarray(sum(self.parts[name] for name in _RELEVANCE))

    @cached_property
    def total(self) -> Weights:
        return np.asarray(sum(self.parts.values()))


def score(query: Query, matches: Matches, candidates: Sequence[Candidate]) -> Scores:
    rarity = np.sqrt(matches.rarity) * _contrast(matches.terms)
    by_term: Weights = matches.terms * (query.emphasis * rarity)
    by_phrase = matches.phrases * (
        PHRASE_WEIGHT * query.phrase_emphasis * _contrast(matches.phrases)
    )
    words, phrases = by_term.sum(axis=1), by_phrase.sum(axis=1)
    best = max(float((words + phrases).max()), 1e-9)
    meaning_weight = float(np.interp(np.log(matches.skills), _MEANING_SIZES, MEANING_WEIGHTS))
    # More weight on meaning spreads the scores out, so the boosts from trials and reports are
    # scaled up to keep their effect.
    spread = (1 + meaning_weight) / (1 + MEANING_WEIGHTS[-1])
    by_part = by_term @ query.part_terms.T + by_phrase @ query.part_phrases.T
    return Scores(
        by_term=by_term / best,
        by_phrase=by_phrase / best,
        part_lead=by_part / np.maximum(by_part.max(axis=0), 1e-9),
        parts={
            "words": words / best,
            "phrases": phrases / best,
            "meaning": meaning_weight * _meaning(matches),
            "name": NAME_WEIGHT * covered(matches.in_name, matches.name_size, matches.rarity),
            "description": DESCRIPTION_WEIGHT
            * covered(matches.in_description, matches.description_size, matches.rarity),
            "identifier": IDENTIFIER_WEIGHT * _identifiers(query, matches),
            "excluded": EXCLUDED_WEIGHT * excluded_share(query, matches),
            "named": NAMED_WEIGHT * matches.named,
            "trials": spread * np.array([item.from_trials for item in candidates], np.float32),
            "reports": spread * np.array([item.from_reports for item in candidates], np.float32),
        },
    )


def covered(held: Weights, size: Ids, rarity: Weights) -> Weights:
    """The share of a name or description that the query mentions, with terms weighed by rarity."""
    mentioned = held @ rarity
    unmentioned = USUAL_RARITY * (size - held.sum(axis=1))
    return np.asarray(mentioned / np.maximum(mentioned + unmentioned, 0.1), np.float32)


def excluded_share(query: Query, matches: Matches) -> Weights:
    """The share of the query that each candidate's description rules out."""
    weights = query.emphasis * matches.rarity
    return np.asarray(matches.excluded @ weights / max(float(weights.sum()), 1e-9))


def _identifiers(query: Query, matches: Matches) -> Weights:
    if not query.is_identifier.any():
        return np.zeros(len(matches.terms), np.float32)
    weights = query.emphasis * matches.rarity
    share = (matches.terms > 0) @ (weights * query.is_identifier) / max(weights.sum(), 1e-9)
    if _EXPRESSION.fullmatch(query.text):
        return np.asarray(share / max(float(share.max()), 1e-9), np.float32)
    # `read_csv` gives three terms, so alone it has a share of a third, which scores 1. The cube
    # makes the score fall quickly as the query gets longer.
    return np.asarray(np.minimum(3 * share, 1) ** 3, np.float32)


def _contrast(held: Weights) -> Weights:
    """A weight for each term. One that most candidates have cannot rank them, so it gets less."""
    share = ((held > 0).sum(axis=0) + 1) / max(len(held), 40)
    return np.asarray(np.log1p(1 / share) / 3, np.float32)


def _meaning(matches: Matches) -> Weights:
    # A skill that still waits for its vector is taken to be as near as the others.
    embedded = matches.trust > 0
    if not embedded.any():
        return np.zeros_like(matches.meaning)
    meaning = matches.meaning * matches.trust
    return np.where(embedded, meaning, meaning[embedded].mean())
