"""The search playground: what an agent would be given, and why."""

from fastapi import Response

from app.retrieval.search import SearchRequest, search
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/search")
def show_search(console: CurrentRequest) -> Response:
    reply = None
    if console.query.get("q", "").strip():
        # Without an episode the search makes no draw, so it does not affect any trial.
        request = console.parse(SearchRequest, explain=True, limit=10, episode=None, subtasks=[])
        reply = search(console.registry, console.caller, request)
    return console.page("search.html", reply=reply, cut_off=DEFAULT_MIN_CONFIDENCE)
