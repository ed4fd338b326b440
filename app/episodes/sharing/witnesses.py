"""An episode as evidence that a term is common, which this package calls a witness.

A witness holds the terms that the episode used, and its marks: the names and identifiers that show
whom or what it was about. Episodes that share a mark count as one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.episodes.recall_index.entries import TakenStep
from app.episodes.relatedness import Subject, read_subject
from app.episodes.sharing.masking import ValueMask
from app.episodes.terms import Term, contains, spelling

HASH_BITS = 52
_MAX_RESULT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Witness:
    # Ascending hashes of its terms.
    terms: NDArray[np.int64]
    subject: Subject


def term_hash(kind: str, spelt: str, field: str) -> int:
    """Python's own hash will do, since these never leave the process."""
    return hash((kind, spelt, field)) % (1 << HASH_BITS)


def read_witness(task: str, steps: Sequence[TakenStep]) -> Witness:
    terms = np.array(sorted(_term_hashes(spelling(task), steps)), np.int64)
    return Witness(terms, read_subject(task, steps))


def _term_hashes(spelt_task: str, steps: Sequence[TakenStep]) -> set[int]:
    """A mask that allows nothing is asked about every term, so running one collects the terms."""
    terms: set[Term] = set()

    def refuse(term: Term) -> bool:
        terms.add(term)
        return False

    mask, room = ValueMask(refuse), _MAX_RESULT_CHARACTERS
    for step in steps:
        mask.action(step.action)
        if step.result and room > 0:
            mask.result(step.result, step.action)
            room -= len(step.result)
    hashes = {term_hash("field", "", term.field) for term in terms if term.kind == "value"}
    for term in terms:
        spelt = spelling(term.text)
        # A value that appears in the task came from the user, so it is no evidence of being common.
        if term.kind == "key" or not contains(spelt_task, spelt):
            hashes.add(term_hash(term.kind, spelt, term.field))
    return hashes
