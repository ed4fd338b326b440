"""The trajectory: steps are appended, and it holds those of the present turn."""

from functools import partial

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.db.tables import Episode, EpisodeStep
from app.episodes.named_secrets import STEPS_SINCE_PAGE, points_by_id
from app.episodes.redaction import scrub
from app.episodes.steps import Step
from app.episodes.storage import store_steps
from app.episodes.views import EpisodePath, EpisodeState, state_fields
from app.registry import Registry
from app.settings import Settings
from app.wire import MAX_INT32, RequestBody, example
from app.working_memory.history import settle_turns
from app.working_memory.live import (
    check_count,
    check_size,
    not_yet_stored,
    own_episode,
    require_open,
)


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
    load = partial(steps_between, session, episode)
    at = episode.step_count if start is None else start
    earlier = load(at - STEPS_SINCE_PAGE, at) if any(map(points_by_id, steps)) else []
    _, steps = scrub(None, steps, settings.max_nesting, earlier)
    if new := not_yet_stored(steps, start, episode.step_count, load):
        require_open(episode)
        check_count(episode.step_count + len(new), "steps", settings)
        settle_turns(session, episode)
        store_steps(session, episode, new, episode.step_count)
        check_size(session, episode, settings)
    return EpisodeState(**state_fields(path.namespace, episode))


def steps_between(session: Session, episode: Episode, start: int, end: int) -> list[Step]:
    rows = session.scalars(
        select(EpisodeStep)
        .filter_by(namespace_id=episode.namespace_id, episode_id=episode.id)
        .where(EpisodeStep.position >= start, EpisodeStep.position < end)
        .order_by(EpisodeStep.position)
    )
    return [Step.model_validate(row) for row in rows]
