from fastapi import APIRouter

from app.retrieval.context import Context, ContextRequest, build_context
from app.web.api.episodes import EPISODE, EpisodeInPath, EpisodeRoute
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry

router = APIRouter(prefix="/v1", tags=["episodes"], route_class=EpisodeRoute)


@router.post(EPISODE + "/context")
def get_context(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    episode: EpisodeInPath,
    body: ContextRequest | None = None,
) -> Context:
    """Working memory, fitting workflows and rules, and recalled actions, within a token budget.

    For the episode's owner. Its draws in trials hold here as in a search."""
    return build_context(registry, caller, episode, body or ContextRequest())
