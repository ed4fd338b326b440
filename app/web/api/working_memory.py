from fastapi import APIRouter

from app.episodes.views import EpisodeState
from app.retrieval.working_memory import history, read, scratchpad, trajectory
from app.retrieval.working_memory.history import HistoryState, NewMessages
from app.retrieval.working_memory.read import WorkingMemory
from app.retrieval.working_memory.scratchpad import NewScratchpad, ScratchpadState
from app.retrieval.working_memory.trajectory import NewSteps
from app.web.api.episodes import EPISODE, EpisodeInPath, EpisodeRoute
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry

router = APIRouter(prefix="/v1", tags=["episodes"], route_class=EpisodeRoute)


@router.post(EPISODE + "/steps", responses={409: {}})
def append_steps(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath, body: NewSteps
) -> EpisodeState:
    """Add steps to a live episode. Secrets are redacted."""
    return trajectory.append_steps(registry, caller, episode, body)


@router.post(EPISODE + "/history", responses={409: {}})
def append_history(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath, body: NewMessages
) -> HistoryState:
    """Add to a live episode's dialogue. A user's message starts a new turn."""
    return history.append_history(registry, caller, episode, body)


@router.put(EPISODE + "/scratchpad", responses={409: {}})
def put_scratchpad(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath, body: NewScratchpad
) -> ScratchpadState:
    """Replace a live episode's notes."""
    return scratchpad.write_scratchpad(registry, caller, episode, body)


@router.get(EPISODE + "/working-memory")
def get_working_memory(
    registry: CurrentRegistry, caller: CurrentCaller, episode: EpisodeInPath
) -> WorkingMemory:
    """History, scratchpad, examples and trajectory. For its owner and reviewers."""
    return read.get_working_memory(registry, caller, episode)
