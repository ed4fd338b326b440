from typing import Annotated

from fastapi import Query
from starlette.concurrency import run_in_threadpool

from app.retrieval.search import SearchReply, SearchRequest, search
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router
from app.web.http.search_route import SearchRoute

router = authenticated_router("search")


# For a sync route, FastAPI validates the reply in a second thread. This one is async to avoid that.
@router.get("/search")
async def search_skills(
    registry: CurrentRegistry, caller: CurrentCaller, request: Annotated[SearchRequest, Query()]
) -> SearchReply:
    """The served skills that fit a task, best first. An empty list means that none does."""
    return await run_in_threadpool(search, registry, caller, request)


def search_skills_by_post(
    registry: CurrentRegistry, caller: CurrentCaller, request: SearchRequest
) -> SearchReply:
    """The same search, for a task that is too long for a URL."""
    return search(registry, caller, request)


router.add_api_route(
    "/search", search_skills_by_post, methods=["POST"], route_class_override=SearchRoute
)
