"""What a run can vouch for: the terms that it used, and the marks of whom or what it was about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.episodes.recall_index.entries import TakenStep
from app.episodes.recall_index.states import leaves
from app.episodes.terms import Term, as_document, contains, identifiers_in, spelling
from app.retrieval.sharing.masking import ValueMask

HASH_BITS = 52
# A longer text is a page, and what a page shows does not say whom the run was about.
_SHORT_TEXT_CHARACTERS = 300
_MAX_RESULT_CHARACTERS = 20_000
_PROPER_NOUN = re.compile(r"(?<=[\w,:] )[^\W\d_]{2,}")


@dataclass(frozen=True)
class Witness:
    # Ascending hashes of its terms.
    terms: NDArray[np.int64]
    # The hashes of its task and of the first thing that it saw.
    task: int
    opening: int
    # Hashes of the names and identifiers in those two, and of the identifiers that it handled.
    task_marks: frozenset[int]
    opening_marks: frozenset[int]
    identifiers: frozenset[int]


def term_hash(kind: str, spelt: str, field: str) -> int:
    """Python's own hash will do, since these never leave the process."""
    return hash((kind, spelt, field)) % (1 << HASH_BITS)


def read_witness(task: str, steps: Sequence[TakenStep]) -> Witness:
    opening = (steps[0].observation or "") if steps else ""
    return Witness(
        terms=np.array(sorted(_term_hashes(spelling(task), steps)), np.int64),
        task=hash(spelling(task)),
        opening=hash(spelling(opening)),
        task_marks=_marks(task),
        opening_marks=_marks(opening),
        identifiers=frozenset(map(hash, identifiers_in(" ".join(_handled(steps))))),
    )


def _term_hashes(spelt_task: str, steps: Sequence[TakenStep]) -> set[int]:
    """A mask that allows nothing asks about every term, so it also lists them."""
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
        # What a task supplied is that task's own value, however many tasks supply it.
        if term.kind == "key" or not contains(spelt_task, spelt):
            hashes.add(term_hash(term.kind, spelt, term.field))
    return hashes


def _marks(text: str) -> frozenset[int]:
    """An identifier counts by its parts too, so that `mei_kovacs_80` meets "Mei Kovacs"."""
    names = [word.casefold() for word in _PROPER_NOUN.findall(text) if word[0].isupper()]
    identifiers = identifiers_in(text)
    parts = re.findall(r"[^\W_]{3,}", " ".join(word.split("@")[0] for word in identifiers))
    return frozenset(map(hash, [*names, *identifiers, *parts]))


def _handled(steps: Sequence[TakenStep]) -> Iterable[str]:
    for step in steps:
        yield from (value for _, value in leaves(step.action))
        for text in filter(None, (step.observation, step.result)):
            if (document := as_document(text)) is not None:
                yield from (value for _, value in leaves(document))
            elif len(text) <= _SHORT_TEXT_CHARACTERS:
                yield text
