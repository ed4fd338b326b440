"""What links add to a search: candidates that share no words with the task, and a score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.confidence import from_rule
from app.retrieval.search.scope import Scope
from app.retrieval.search.scoring import Scores
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.skills.search_index.words import Weights
from app.tasks.corpus.task_index import AskedTask
from app.tasks.links.linked_skills import Links, reach
from app.tasks.links.strength import Link

# The best match by words always scores 1, even if it does not fit the task at all. So a link gets
# a larger weight when no skill's text fits, to rank the linked skill above such matches.
LINK_WEIGHT = 0.9
WEIGHT_WHEN_NOTHING_FITS = 6.0
# If the linked task has this likeness to the query, the skill just passes the cut-off.
EVEN_LIKENESS = 0.5
_ODDS_PER_LIKENESS = 12.0
_NO_LINK = Link(0, 0, 0)


def find_links(registry: Registry, scope: Scope, query: Query, vector: Vectors | None) -> Links:
    namespace_ids = sorted(
        {partition.namespace_id for partition in scope.partitions if partition.has_links}
    )
    if not namespace_ids:
        return {}
    calibration = scope.model.calibration
    is_read = calibration is not None and calibration.can_read(query.non_latin_share)
    task = AskedTask(query.text, scope.model, vector if is_read else None)
    return reach(registry, namespace_ids, task)


def add_links(
    links: Links, candidates: Sequence[Candidate], scores: Scores, confidence: Weights
) -> tuple[Scores, Weights]:
    if not links:
        return scores, confidence
    own = [links.get((item.namespace_id, item.skill_id), _NO_LINK) for item in candidates]
    strength, likeness, standing = np.array(own, np.float32).T
    doubt = max(1 - float(confidence.max()) / DEFAULT_MIN_CONFIDENCE, 0)
    weight = LINK_WEIGHT + doubt * (WEIGHT_WHEN_NOTHING_FITS - LINK_WEIGHT)
    support = standing / (1 + np.exp(_ODDS_PER_LIKENESS * (EVEN_LIKENESS - likeness)))
    return (
        replace(scores, parts=scores.parts | {"links": weight * strength}),
        np.maximum(confidence, from_rule(support)),
    )
