"""The terms that several unrelated tasks share, and that therefore belong to none of them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.episodes.terms import Term, identifiers_in, spelling
from app.retrieval.sharing.witnesses import HASH_BITS, Witness, term_hash

UNRELATED_TASKS = 3
UNRELATED_TASKS_FOR_IDENTIFIER = 5
# First names and cities recur by chance, but only a field's fixed choices recur this often.
_LEAST_SHARE_OF_FIELD = 1 / 4
# These arguments name one of an interface's many controls, so each value is rare.
_LOCATORS = frozenset({"label", "selector", "element", "role", "url"})
# One text with so many different starts is a standing instruction, and each start is a task.
_MANY_OPENINGS = 10
# An identifier in so many runs, and in most of them, is part of the setting, as a port is.
_MANY_RUNS = 10
_MAX_VALUE_WORDS = 8


class CommonTerms:
    def __init__(self, witnesses: Sequence[Witness]) -> None:
        # With the witness's number in the top bits, all terms make one ascending array.
        self._offsets = np.arange(len(witnesses), dtype=np.int64) << HASH_BITS
        numbered = (each.terms + at for each, at in zip(witnesses, self._offsets, strict=True))
        self._terms = np.concatenate([*numbered, [np.iinfo(np.int64).max]])
        self._marks = _marks_of(witnesses)

    def __contains__(self, term: Term) -> bool:
        spelt = spelling(term.text)
        holders = self._holders(term_hash(term.kind, spelt, term.field))
        if term.kind == "value" and term.field not in _LOCATORS:
            with_field = self._holders(term_hash("field", "", term.field))
            is_choice = len(holders) >= _LEAST_SHARE_OF_FIELD * len(with_field)
            if not is_choice or spelt.count(" ") >= _MAX_VALUE_WORDS:
                return False
        identifiers = frozenset(map(hash, identifiers_in(term.text)))
        needed = UNRELATED_TASKS_FOR_IDENTIFIER if identifiers else UNRELATED_TASKS
        return self._count_unrelated(holders, identifiers, needed) == needed

    def _holders(self, term: int) -> list[int]:
        wanted = self._offsets + term
        return np.flatnonzero(self._terms[self._terms.searchsorted(wanted)] == wanted).tolist()

    def _count_unrelated(self, holders: list[int], own: frozenset[int], enough: int) -> int:
        """Runs are related if they have a mark in common, apart from the term's `own`."""
        count = 0
        seen: set[int] = set()
        for holder in holders:
            if seen.isdisjoint(marks := self._marks[holder]):
                seen |= marks - own
                if (count := count + 1) == enough:
                    break
        return count


def _marks_of(witnesses: Sequence[Witness]) -> list[frozenset[int]]:
    starts = Counter(task for task, _ in {(each.task, each.opening) for each in witnesses})
    uses = Counter(identifier for each in witnesses for identifier in each.identifiers)
    usual = max(_MANY_RUNS, len(witnesses) // 2)
    setting = {identifier for identifier, runs in uses.items() if runs > usual}
    marks = []
    for each in witnesses:
        is_standing = starts[each.task] >= _MANY_OPENINGS and not each.task_marks
        task = each.opening_marks | {each.opening} if is_standing else each.task_marks | {each.task}
        # Hashed again, so that a mark of the task relates two runs even if it is the term's own.
        marks.append((each.identifiers - setting) | {hash((mark,)) for mark in task})
    return marks
