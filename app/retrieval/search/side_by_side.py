"""Embedding the queries while a second thread finds the scope and looks up their words.

That needs a free core and one more statement, so only one search at a time does it. The others take
the same steps in turn, and get the same results.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple
from weakref import WeakKeyDictionary

from app.access import Caller
from app.errors import Unavailable
from app.infra.providers.embedders import Embedders, Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Shortlist, shortlist
from app.retrieval.search.scope import Scope, find_scope
from app.retrieval.search.views import SearchRequest
from app.skills.search_index.models import Model, embed_queries
from app.wire import Message

# A task's opening says what it is about; more of it only blurs the vector.
QUERY_TOKENS = 128

_second_thread = ThreadPoolExecutor(1, "search-words")
_second_thread_in_use = threading.Lock()
# The scope names the model, but embedding starts before the scope is known. It starts with the
# model of the last search, and is repeated if that has changed.
_last_model: WeakKeyDictionary[Embedders, Model] = WeakKeyDictionary()


class Embedded(NamedTuple):
    vectors: Sequence[Vectors | None]
    warnings: list[Message]


class Prepared(NamedTuple):
    scope: Scope
    embedded: Embedded
    shortlists: Sequence[Shortlist | None]


def prepare(
    registry: Registry, caller: Caller, request: SearchRequest, queries: Sequence[Query]
) -> Prepared:
    def look_up_words() -> tuple[Scope, Sequence[Shortlist | None]]:
        scope = find_scope(registry, caller, request, queries)
        return scope, [shortlist(registry, scope, query, request) for query in queries]

    expected, embedded = _last_model.get(registry.embedders), None
    # A remote endpoint may have been retired since, and then it must not be sent a query.
    if expected and not expected.spec.url and _second_thread_in_use.acquire(blocking=False):
        try:
            words = _second_thread.submit(copy_context().run, look_up_words)
            embedded = _embed(registry, expected, queries)
            scope, shortlists = words.result()
        finally:
            _second_thread_in_use.release()
    else:
        scope, shortlists = find_scope(registry, caller, request, queries), [None] * len(queries)
    if embedded is None or scope.model != expected:
        _last_model[registry.embedders] = scope.model
        embedded = _embed(registry, scope.model, queries)
    return Prepared(scope, embedded, shortlists)


def _embed(registry: Registry, model: Model, queries: Sequence[Query]) -> Embedded:
    try:
        texts = [query.text for query in queries]
        return Embedded(list(embed_queries(registry, model, texts, QUERY_TOKENS)), [])
    except Unavailable as error:
        message = f"{error.detail} These results come from keywords alone."
        return Embedded([None] * len(queries), [Message(code="keywords_only", message=message)])
