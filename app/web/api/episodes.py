from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from app.episodes import deletion, read
from app.episodes.handover import Handover, hand_over
from app.episodes.ownership import EpisodeId
from app.episodes.read import EpisodesQuery, StepsQuery
from app.episodes.record import EpisodeReport, RecordedEpisode, record_episode
from app.episodes.views import EpisodeDetail, EpisodePath, EpisodeState, EpisodeSummary
from app.infra.db.paging import Page
from app.settings import Settings
from app.text import clean_text
from app.web.http.authenticated_route import AuthenticatedRoute, CurrentCaller, CurrentRegistry
from app.web.http.bodies import BodyLimit

EPISODE = "/episodes/{namespace}/{id}"

_SEND_LESS = "Nothing was stored. To record the outcome, send `task` and `success` alone."
_SEND_PARTS = (
    f"{_SEND_LESS} Send the steps or messages in parts, each with `start`: the number of those "
    "before it, 0 for the first. A PUT without `start` replaces all that was sent before."
)


class EpisodeRoute(AuthenticatedRoute):
    allows_nan = True

    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        if settings.max_episode_bytes <= settings.max_episode_part_bytes:
            return BodyLimit(settings.max_episode_bytes, "SKILLYARD_MAX_EPISODE_BYTES", _SEND_LESS)
        size = settings.max_episode_part_bytes
        return BodyLimit(size, "SKILLYARD_MAX_EPISODE_PART_BYTES", _SEND_PARTS)


router = APIRouter(prefix="/v1", tags=["episodes"], route_class=EpisodeRoute)


async def _episode_path(namespace: str, id: Annotated[EpisodeId, Path()]) -> EpisodePath:
    return EpisodePath(clean_text(namespace), id)


EpisodeInPath = Annotated[EpisodePath, Depends(_episode_path)]


@router.put(EPISODE, responses={201: {"model": RecordedEpisode}, 409: {}})
def put_episode(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    response: Response,
    episode: EpisodeInPath,
    body: EpisodeReport,
) -> RecordedEpisode:
    """Record an episode, or add to it. Secrets are redacted.

    `success` ends it and closes its draws in trials."""
    recorded = record_episode(registry, caller, episode, body)
    response.status_code = 201 if recorded.created else 200
    return recorded


@router.get("/episodes")
def list_episodes(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[EpisodesQuery, Query()]
) -> Page[EpisodeSummary]:
    """Newest first. Agents see their own, and reviewers all."""
    return read.list_episodes(registry, caller, query)


@router.get(EPISODE)
def get_episode(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    episode: EpisodeInPath,
    query: Annotated[StepsQuery, Query()],
) -> EpisodeDetail:
    return read.get_episode(registry, caller, episode, query)


@router.delete(EPISODE, status_code=204)
def delete_episode(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath
) -> None:
    """For its owner and reviewers. Skills that were induced from it stay."""
    deletion.delete_episode(registry, caller, episode)


@router.post(EPISODE + "/handover")
def hand_over_episode(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath, body: Handover
) -> EpisodeState:
    """Make another principal the episode's owner. For its owner."""
    return hand_over(registry, caller, episode, body)
