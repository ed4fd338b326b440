"""The terms that several unrelated tasks share, and that therefore belong to none of them."""

from collections.abc import Sequence

import numpy as np

from app.episodes.relatedness import UNRELATED_TASKS, has_unrelated, marks_of
from app.episodes.sharing.witnesses import HASH_BITS, Witness, term_hash
from app.episodes.terms import Term, identifiers_in, spelling

UNRELATED_TASKS_FOR_IDENTIFIER = 5
# A value is common only if this share of the episodes that use its field have it. Names and cities
# recur by chance, but only a field's fixed choices recur so often.
_LEAST_SHARE_OF_FIELD = 1 / 4
# These arguments pick one of a page's many controls, so no value of theirs is frequent. They are
# exempt from `_LEAST_SHARE_OF_FIELD`.
_LOCATORS = frozenset({"label", "selector", "element", "role", "url"})
_MAX_VALUE_WORDS = 8
_MAX_JUDGED = 20_000


class CommonTerms:
    def __init__(self, witnesses: Sequence[Witness]) -> None:
        # Each witness's index goes in the bits above its term hashes. All terms then form one
        # sorted array, and one `searchsorted` call looks a term up in every witness.
        self._offsets = np.arange(len(witnesses), dtype=np.int64) << HASH_BITS
        numbered = (each.terms + at for each, at in zip(witnesses, self._offsets, strict=True))
        self._terms = np.concatenate([*numbered, [np.iinfo(np.int64).max]])
        self._marks = marks_of([each.subject for each in witnesses])
        # Successive recalls meet the same terms. The answers are keyed by hash, so no text is kept.
        self._judged: dict[int, bool] = {}

    def __contains__(self, term: Term) -> bool:
        if (is_common := self._judged.get(hash(term))) is None:
            if len(self._judged) >= _MAX_JUDGED:
                self._judged.clear()
            is_common = self._judged[hash(term)] = self._is_common(term)
        return is_common

    def _is_common(self, term: Term) -> bool:
        spelt = spelling(term.text)
        holders = self._holders(term_hash(term.kind, spelt, term.field))
        if len(holders) < UNRELATED_TASKS:
            return False
        if term.kind == "value" and term.field not in _LOCATORS:
            with_field = self._holders(term_hash("field", "", term.field))
            is_choice = len(holders) >= _LEAST_SHARE_OF_FIELD * len(with_field)
            if not is_choice or spelt.count(" ") >= _MAX_VALUE_WORDS:
                return False
        identifiers = frozenset(map(hash, identifiers_in(term.text)))
        needed = UNRELATED_TASKS_FOR_IDENTIFIER if identifiers else UNRELATED_TASKS
        return has_unrelated((self._marks[each] for each in holders), needed, identifiers)

    def _holders(self, term: int) -> list[int]:
        wanted = self._offsets + term
        return np.flatnonzero(self._terms[self._terms.searchsorted(wanted)] == wanted).tolist()
