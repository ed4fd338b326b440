"""The scores, as pure functions of unit vectors.

Specificity, abstractness and their product are those of "Break It Down, Pass It On" (Feng et al.,
arXiv 2608.20274). Abstractness rewards being equally near to all tasks, so the product is highest
for a skill that is far from every task. Reach and the verdict tell such a skill from a useful one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.infra.db.tables import UtilityVerdict
from app.infra.providers.embedders import Vectors

MIN_TASKS = 10
TEMPERATURE = 0.1
# N tasks have about N² / 2 pairs, so above this many tasks the pairs come from a seeded sample.
MAX_PAIRED_TASKS = 3000

OFF_TOPIC_REACH = 0.005
TOO_SPECIFIC_ABSTRACTNESS = 0.05
# Abstractness is at least 1 / N for N tasks, so in a small corpus no skill would fall under the
# bound above. There, a skill is too specific if it spreads over fewer than this many tasks.
TOO_SPECIFIC_TASKS = 2.5

_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Cosines:
    """The thresholds that depend on the embedder. The defaults are for all-MiniLM-L6-v2."""

    # From this cosine on, a skill reaches a task.
    reaches: float = 0.30
    # A skill with this cosine to any one task is on topic, however few tasks it reaches.
    close: float = 0.45
    # From this cosine on, two tasks are of one kind.
    alike: float = 0.35


class Score(NamedTuple):
    specificity: float
    abstractness: float
    utility: float
    reach: float
    verdict: UtilityVerdict


class Scorer:
    """Scores descriptions against one set of distinct tasks."""

    def __init__(self, tasks: Vectors, cosines: Cosines) -> None:
        self.tasks = tasks
        self.cosines = cosines
        self._pairs = _sorted_pairs(tasks)

    @property
    def nbytes(self) -> int:
        return self.tasks.nbytes + self._pairs.nbytes

    def score(self, descriptions: Vectors) -> list[Score]:
        return [
            score for block in _cosine_blocks(descriptions, self.tasks) for score in self._of(block)
        ]

    def _of(self, cosines: Vectors) -> Iterator[Score]:
        count = len(self.tasks)
        nearest = cosines.max(axis=1)
        reach = np.count_nonzero(cosines >= self.cosines.reaches, axis=1) / count
        pairs_below = np.searchsorted(self._pairs, np.maximum(nearest, 0), side="right")
        specificity = pairs_below / len(self._pairs)
        abstractness = np.minimum(np.exp(_softmax_entropy(cosines / TEMPERATURE)) / count, 1)
        for row in np.column_stack([specificity, abstractness, reach, nearest]).tolist():
            specific, abstract, reached, near = row
            verdict = judge(abstract, reached, count, close_to_a_task=near >= self.cosines.close)
            yield Score(specific, abstract, specific * abstract, reached, verdict)


def judge(
    abstractness: float, reach: float, task_count: int, *, close_to_a_task: bool
) -> UtilityVerdict:
    if reach < OFF_TOPIC_REACH and not close_to_a_task:
        return "off_topic"
    if abstractness < max(TOO_SPECIFIC_ABSTRACTNESS, TOO_SPECIFIC_TASKS / task_count):
        return "too_specific"
    return "useful"


def _cosine_blocks(descriptions: Vectors, tasks: Vectors) -> Iterator[Vectors]:
    """`descriptions @ tasks.T` a few rows at a time, so that it is never all in memory."""
    if len(descriptions) == 1:
        # A matrix product would wake BLAS's threads, which would then spin after every publish.
        yield np.vecdot(tasks, descriptions)[None]
        return
    for start in range(0, len(descriptions), _BLOCK_ROWS):
        yield descriptions[start : start + _BLOCK_ROWS] @ tasks.T


def _softmax_entropy(logits: Vectors) -> Vectors:
    # -sum(p ln p) = ln Z - sum(w x) / Z, with one exp and no log per cell. |x| <= 10: no overflow.
    weights = np.exp(logits)
    total = weights.sum(axis=1).astype(np.float64)
    return np.asarray(np.log(total) - np.vecdot(weights, logits) / total)


def _sorted_pairs(tasks: Vectors) -> Vectors:
    if len(tasks) > MAX_PAIRED_TASKS:
        tasks = tasks[np.random.default_rng(0).choice(len(tasks), MAX_PAIRED_TASKS, replace=False)]
    pairs = np.concatenate([row[i + 1 :] for i, row in enumerate(tasks @ tasks.T)])
    pairs.sort()
    return pairs
