"""The baseline: PRAXIS's rule (arXiv 2511.22074), as a scan of all steps."""

from collections.abc import Hashable, Sequence
from functools import cache

from app.infra.providers.embedders import Embedders, Vectors
from app.settings import Settings
from benchmarks.retrieval.recall.runs import Question

NEAREST = 10
THRESHOLD = 0.3


class Praxis:
    def __init__(self, memory: Sequence[Question]) -> None:
        self._memory = [(frozenset(step.observation.split("\n")), step) for step in memory]

    def recall(self, question: Question) -> list[Hashable]:
        """The actions of the nearest states, ordered by the likeness of their goals."""
        lines = frozenset(question.observation.split("\n"))
        scored = [
            (_likeness(lines, theirs), step)
            for theirs, step in self._memory
            if step.run["id"] != question.run["id"]
        ]
        scored.sort(key=lambda pair: -pair[0])
        near = [step for score, step in scored[:NEAREST] if score >= THRESHOLD]
        goal = _embed(question.run["task"])
        near.sort(key=lambda step: -float(_embed(step.run["task"]) @ goal))
        return list(dict.fromkeys(step.answer for step in near))


def _likeness(ours: frozenset[str], theirs: frozenset[str]) -> float:
    shared = len(ours & theirs)
    shorter, longer = sorted((len(ours), len(theirs)))
    return shared / (shorter + longer - shared) * shorter / longer


@cache
def _embedders() -> Embedders:
    return Embedders(Settings())


@cache
def _embed(text: str) -> Vectors:
    vector: Vectors = _embedders().get(_embedders().configured).embed([text], max_tokens=256)[0]
    return vector
