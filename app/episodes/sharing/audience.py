"""Deciding which of an episode's values may be shown to the caller of a recall or a context."""

from collections.abc import Sequence
from functools import cache, cached_property

from app.episodes.recall_index.states import leaves
from app.episodes.sharing import queries
from app.episodes.sharing.masking import Mask, ValueMask
from app.episodes.sharing.sample import common_terms
from app.episodes.terms import Term, as_document, spelling
from app.infra.db.database import DriverConnection
from app.infra.registry import Registry


class Audience:
    """The caller of one request.

    It may see values that it already has, and values that are common.
    """

    def __init__(
        self, registry: Registry, connection: DriverConnection, held: Sequence[str]
    ) -> None:
        self._database = registry.db.conninfo
        self._connection = connection
        self._texts = held
        self._masks: dict[int, Mask] = {}

    def mask(self, namespace_id: int) -> Mask:
        """The mask to apply to this namespace's episodes."""
        if namespace_id not in self._masks:
            self._masks[namespace_id] = self._new_mask(namespace_id)
        return self._masks[namespace_id]

    def _new_mask(self, namespace_id: int) -> Mask:
        if self._connection.execute(queries.SHARES_VERBATIM, [namespace_id]).fetchone() == (True,):
            return Mask()
        common = cache(lambda: common_terms(self._connection, self._database, namespace_id))
        return ValueMask(cache(lambda term: term in common() or self._holds(term)))

    def _holds(self, term: Term) -> bool:
        spelt = spelling(term.text)
        return not spelt or f" {spelt} " in self._held

    @cached_property
    def _held(self) -> str:
        """The words of all texts that the caller already has.

        JSON escapes some characters, so a JSON document's decoded values are included too.
        """
        documents = filter(None, map(as_document, self._texts))
        values = [value for document in documents for _, value in leaves(document)]
        return f" {' | '.join(map(spelling, [*self._texts, *values]))} "
