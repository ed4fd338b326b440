"""Writing and loading the steps of an episode."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import Session

from app.episodes.recall_index.entries import TakenStep
from app.episodes.recall_index.indexing import index_steps
from app.episodes.steps import Step
from app.infra.db.tables import Episode, EpisodeStep

STEP_FIELDS = (
    EpisodeStep.whole_observation.label("observation"),
    *(EpisodeStep.state, EpisodeStep.thought, EpisodeStep.action),
    *(EpisodeStep.result, EpisodeStep.subtask),
)
# After parallel calls, an observation repeats all of their results. It is stored as references to
# at most this many earlier steps.
_MAX_OBSERVED_STEPS = 64


def store_steps(session: Session, episode: Episode, steps: Sequence[Step], start: int = 0) -> None:
    """The one writer of steps: put these, already scrubbed, in place of all from `start` on.

    With `start=episode.step_count` it appends. The caller holds the episode's lock. The steps can
    be recalled as soon as the transaction commits.
    """
    owner = _owner(episode)
    if start < episode.step_count:
        session.execute(delete(EpisodeStep).filter_by(**owner).where(EpisodeStep.position >= start))
    last_result = None
    if start and steps and steps[0].observation:
        last_result = session.scalar(
            select(EpisodeStep.result).filter_by(**owner, position=start - 1)
        )
    rows = [owner | row for row in _rows(steps, start, last_result)]
    if rows:
        session.execute(insert(EpisodeStep).execution_options(render_nulls=True), rows)
    taken = [
        TakenStep(row["action"], step.observation, step.state, step.result)
        for row, step in zip(rows, steps, strict=True)
    ]
    index_steps(session, episode, taken, start)
    episode.step_count = start + len(rows)


def store_late_results(session: Session, episode: Episode, results: Mapping[int, str]) -> None:
    """Give stored steps, by position, the scrubbed results that came in a later part."""
    rows = [_owner(episode) | {"position": at, "result": text} for at, text in results.items()]
    if rows:
        session.execute(update(EpisodeStep), rows)


def load_steps(
    session: Session,
    episode: Episode,
    start: int = 0,
    end: int | None = None,
    max_chars: int | None = None,
) -> list[Step]:
    fields = [
        field
        if max_chars is None or field is EpisodeStep.action
        else func.substr(field, 1, max_chars).label(field.key)
        for field in STEP_FIELDS
    ]
    query = select(*fields).where(
        EpisodeStep.namespace_id == episode.namespace_id,
        EpisodeStep.episode_id == episode.id,
        EpisodeStep.position >= start,
    )
    if end is not None:
        query = query.where(EpisodeStep.position < end)
    rows = session.execute(query.order_by(EpisodeStep.position))
    return [Step.model_validate(row) for row in rows]


def _owner(episode: Episode) -> dict[str, Any]:
    return {"namespace_id": episode.namespace_id, "episode_id": episode.id}


def _rows(steps: Sequence[Step], start: int, last_result: str | None) -> Iterator[dict[str, Any]]:
    results = deque([(start - 1, last_result)], _MAX_OBSERVED_STEPS)
    for position, step in enumerate(steps, start):
        observed, rest = _split_observation(step.observation or "", results)
        yield step.model_dump(exclude={"observation"}) | {
            "position": position,
            "observed_steps": observed or None,
            "own_observation": (rest or None) if observed else step.observation,
        }
        results.appendleft((position, step.result))


def _split_observation(
    text: str, results: Sequence[tuple[int, str | None]]
) -> tuple[list[int], str]:
    """Split off the earlier results that `text` starts with, one per line or group of lines.

    Returns the positions of the steps that had those results, and the rest of the text.
    """
    observed: list[int] = []
    end = 0
    while end < len(text) and len(observed) < _MAX_OBSERVED_STEPS:
        if observed and text[end] != "\n":
            break
        begin = end + bool(observed)
        fitting = [(len(r), at) for at, r in results if r and text.startswith(r, begin)]
        if not fitting:
            break
        length, position = max(fitting)
        observed.append(position)
        end = begin + length
    return observed, text[end:]
