"""The search playground: what an agent would be given, and why."""

from fastapi import Response

from app.retrieval.search import SearchRequest, search
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from app.web.console.routing import CurrentVisit, console_router

router = console_router()


@router.get("/search")
def show_search(visit: CurrentVisit) -> Response:
    reply = None
    if visit.query.get("q", "").strip():
        # Without an episode the search makes no draw, so it does not affect any trial.
        request = visit.parse(SearchRequest, explain=True, limit=10, episode=None, subtasks=[])
        reply = search(visit.registry, visit.caller, request)
    return visit.page("search.html", reply=reply, cut_off=DEFAULT_MIN_CONFIDENCE)
