"""The trajectory: steps are appended, and it holds those of the present turn."""

from functools import partial

from pydantic import Field
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.episodes.limits import check_count, check_size
from app.episodes.redaction import scrub
from app.episodes.secrets import redactor_of, remember_secrets
from app.episodes.steps import Step
from app.episodes.storage import load_steps, store_steps
from app.episodes.typed_passwords import STEPS_SINCE_PAGE, points_by_id
from app.episodes.views import EpisodePath, EpisodeState, state_fields
from app.infra.registry import Registry
from app.retrieval.working_memory.history import settle_turns
from app.retrieval.working_memory.write_checks import not_yet_stored, own_episode, require_open
from app.settings import Settings
from app.wire import MAX_INT32, RequestBody, example


class NewSteps(RequestBody):
    model_config = example(steps=[{"action": "open fridge", "result": "It is empty."}], start=0)

    steps: list[Step]
    start: int | None = Field(
        None, ge=0, le=MAX_INT32, description="The first one's position. It makes a repeat safe."
    )


def append_steps(
    registry: Registry, caller: Caller, path: EpisodePath, request: NewSteps
) -> EpisodeState:
    check_count(len(request.steps), "steps", registry.settings)
    return _append(registry, caller, path, request.steps, request.start, registry.settings)


@write
def _append(
    session: Session,
    caller: Caller,
    path: EpisodePath,
    steps: list[Step],
    start: int | None,
    settings: Settings,
) -> EpisodeState:
    episode = own_episode(session, caller, path)
    load = partial(load_steps, session, episode)
    at = episode.step_count if start is None else start
    earlier = load(at - STEPS_SINCE_PAGE, at) if any(map(points_by_id, steps)) else []
    redactor = redactor_of(episode.key, [episode])
    _, steps = scrub(None, steps, settings.max_nesting, earlier, redactor)
    if new := not_yet_stored(steps, start, episode.step_count, load):
        require_open(episode)
        check_count(episode.step_count + len(new), "steps", settings)
        settle_turns(session, episode)
        store_steps(session, episode, new, episode.step_count)
        check_size(session, episode, settings)
        remember_secrets(session, episode, redactor)
    return EpisodeState(**state_fields(path.namespace, episode))
