"""Induced workflows in a search.

An induced workflow, or routine, is a sequence of steps that many tasks share. A task's text is
mostly its own values, so it has few words in common with a routine, and meaning counts for more.
When several routines match, the one that was induced from the most tasks is the likeliest.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import select, tuple_

from app.infra.db.tables import InducedSkill
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.confidence import from_rule
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores
from app.skills.search_index.words import Weights

MEANING_WEIGHT = 0.8
# A routine's score grows as this power of the number of tasks behind it.
SUPPORT_EXPONENT = 0.35
# A routine's match is its meaning, plus its share of the query's terms, plus a little for the terms
# in its description. At a match of EVEN_MATCH, the best routine just passes the cut-off.
EVEN_MATCH = 0.72
DESCRIBED_WEIGHT = 0.2
_ODDS_PER_MATCH = 10.0
# A routine that scores less than this share of the best skill's score loses confidence in
# proportion.
_CLOSE_ENOUGH = 0.7


def find_support(registry: Registry, candidates: Sequence[Candidate]) -> Weights | None:
    """How many tasks are behind each candidate: 0 unless it is an induced workflow."""
    keys = [(item.namespace_id, item.name) for item in candidates if item.kind == "workflow"]
    if not keys:
        return None
    key = (InducedSkill.namespace_id, InducedSkill.name)
    with registry.db.read() as session:
        rows = session.execute(select(*key, InducedSkill.support).where(tuple_(*key).in_(keys)))
        known = {(namespace_id, name): support for namespace_id, name, support in rows if support}
    counts = [known.get((item.namespace_id, item.name), 0) for item in candidates]
    return np.array(counts, np.float32) if known else None


def weigh_routines(
    support: Weights | None, query: Query, matches: Matches, scores: Scores, confidence: Weights
) -> tuple[Scores, Weights]:
    """Reorders the routines among themselves. The highest score of any routine stays the same."""
    if support is None:
        return scores, confidence
    is_routine, relevance = support > 0, scores.relevance
    worth = (relevance + MEANING_WEIGHT * matches.meaning) * support**SUPPORT_EXPONENT
    worth *= relevance[is_routine].max() / max(float(worth.max()), 1e-9)

    weights = query.emphasis * matches.rarity
    share = (matches.terms > 0) @ weights / max(float(weights.sum()), 1e-9)
    described = DESCRIBED_WEIGHT * np.log1p(matches.in_description @ weights)
    match = float((matches.trust * matches.meaning + share + described)[is_routine].max())
    on_topic = 1 / (1 + np.exp(_ODDS_PER_MATCH * (EVEN_MATCH - match)))
    lead = worth / max(_CLOSE_ENOUGH * float(relevance.max()), 1e-9)
    confidence = np.maximum(confidence, from_rule(np.minimum(lead, on_topic).clip(0)))
    parts = scores.parts | {"routine": np.where(is_routine, worth - relevance, 0)}
    return replace(scores, parts=parts), confidence
