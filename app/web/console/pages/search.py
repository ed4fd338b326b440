"""The search playground: what an agent would be given, and why."""

from fastapi import Response

from app.retrieval.search import SearchRequest, search
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE, SearchResult
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import CurrentRequest, console_router

_FURTHER = 10

router = console_router()


@router.get("/search")
def show_search(console: CurrentRequest) -> Response:
    reply, further = None, None
    if console.query.get("q", "").strip():
        # All else keeps its default, as in an agent's search. Without an episode the search makes
        # no draw, so it does not affect any trial.
        asked = console.parse(SearchRequest).model_dump(
            include={"q", "namespace", "kind", "project"}
        )
        request = SearchRequest(**asked, explain=True)
        reply = search(console.registry, console.caller, request)
        if console.query.get("further"):
            further = _left_out(console, request, reply.results)
    return console.page(
        "search.html",
        reply=reply,
        further=further,
        cut_off=DEFAULT_MIN_CONFIDENCE,
        limit=SearchRequest.model_fields["limit"].default,
    )


def _left_out(
    console: ConsoleRequest, request: SearchRequest, given: list[SearchResult]
) -> list[SearchResult]:
    """The next best skills. A longer page is chosen differently, so it takes its own search."""
    wider = request.model_copy(update={"limit": len(given) + _FURTHER, "min_confidence": 0})
    names = {(result.namespace, result.name) for result in given}
    found = search(console.registry, console.caller, wider).results
    return [result for result in found if (result.namespace, result.name) not in names][:_FURTHER]
