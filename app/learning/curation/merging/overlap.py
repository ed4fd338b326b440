"""Which of many skills say the same thing, found without comparing every pair's text. Pure."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from app.infra.providers.embedders import Vectors
from app.skills.search_index.words import Ids

Pairs = NDArray[np.int64]

# Two skills overlap when they reach both figures of one row: shared text, and likeness of name and
# description. So a copy is found under any description, and a paraphrase in any words.
_THRESHOLDS = ((0.45, -1.0), (0.25, 0.8), (0.0, 0.95))
MIN_LIKENESS = 0.8

_SKETCH_SIZE = 64
_MIN_SHARED_IN_SKETCH = 3
# In a large group, such as the copies of one template, each is paired with only this many.
_MAX_PARTNERS = 6
_COUNTER_BITS = 24
_BLOCK = 256


class PhraseCounts:
    """About how many skills hold each phrase, in constant memory."""

    def __init__(self) -> None:
        self._counts = np.zeros(1 << _COUNTER_BITS, np.uint16)

    def add(self, phrases: Ids) -> None:
        slots = self._slots(phrases)
        self._counts[slots] = np.minimum(self._counts[slots], 60_000) + 1

    def shared_text(self, ours: Ids, theirs: Ids) -> float:
        """Dice's coefficient, in which a phrase counts less the more skills have it.

        Skills that were filled into one template differ in just the few phrases that matter.
        """
        shared = np.intersect1d(ours, theirs, assume_unique=True)
        return 2 * self._weigh(shared) / max(self._weigh(ours) + self._weigh(theirs), 1e-9)

    def _weigh(self, phrases: Ids) -> float:
        others = np.maximum(self._counts[self._slots(phrases)], 2) - 1
        return float((1 / others).sum())

    @staticmethod
    def _slots(phrases: Ids) -> NDArray[np.intp]:
        return phrases.astype(np.intp) & ((1 << _COUNTER_BITS) - 1)


def overlaps(shared_text: float, likeness: float) -> bool:
    return any(shared_text >= text and likeness >= like for text, like in _THRESHOLDS)


def sketch(phrases: Ids) -> Ids:
    """A bottom-k sketch. Ids are hashes, so similar texts share most of their lowest ones."""
    return np.sort(phrases)[:_SKETCH_SIZE].copy()


def pairs_by_text(sketches: Sequence[Ids]) -> Pairs:
    """Positions of the skills whose sketches share phrases that few others have."""
    count = len(sketches)
    owners = np.repeat(np.arange(count), [len(each) for each in sketches])
    phrases = np.concatenate(sketches)
    order = np.argsort(phrases, kind="stable")
    phrases, owners = phrases[order], owners[order]
    _, group, sizes = np.unique(phrases, return_inverse=True, return_counts=True)
    rare = sizes[group] <= 2 * _MAX_PARTNERS
    phrases, owners = phrases[rare], owners[rare]
    codes = [
        (owners[:-gap] * count + owners[gap:])[phrases[:-gap] == phrases[gap:]]
        for gap in range(1, 2 * _MAX_PARTNERS)
    ]
    found, shared = np.unique(np.concatenate(codes), return_counts=True)
    return np.stack(np.divmod(found[shared >= _MIN_SHARED_IN_SKETCH], count), axis=1)


def pairs_by_meaning(vectors: Vectors, min_cosine: float) -> Iterator[tuple[int, int]]:
    """Each skill's nearest few among those before it."""
    for start in range(0, len(vectors), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        for later, row in enumerate(cosines, start):
            near = np.flatnonzero(row[:later] >= min_cosine)
            for earlier in near[np.argsort(-row[near])[:_MAX_PARTNERS]].tolist():
                yield earlier, later
