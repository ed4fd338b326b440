"""What a method of induction is given: a namespace's episodes, and the skills induced earlier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.episodes.steps import Step
from app.episodes.storage import STEP_FIELDS
from app.infra.db.database import Database
from app.infra.db.tables import Episode, EpisodeStep
from app.learning.induction.earlier_skills import EarlierSkill
from app.learning.induction.options import InductionOptions

# This bounds a job's memory. In a namespace with more steps, the oldest episodes are left out.
MAX_STEPS = 250_000
_STEPS_PER_QUERY = 200


class EpisodeSummary(NamedTuple):
    id: int
    task: str
    success: bool | None
    step_count: int
    owner_id: int = 0
    agent: str | None = None
    project: str | None = None


@dataclass(frozen=True)
class Batch:
    namespace_id: int
    options: InductionOptions
    # Oldest first.
    episodes: list[EpisodeSummary]
    earlier_skills: list[EarlierSkill]
    induction_id: int
    # The skills that mining made. The `notes` method adds its lessons to them.
    mined_skills: Sequence[EarlierSkill] = ()

    def read(self, db: Database) -> Iterator[tuple[EpisodeSummary, list[Step]]]:
        """Reads a few episodes at a time, and holds no connection in between."""
        for chunk in self._chunks():
            with db.read() as session:
                rows = session.execute(
                    select(EpisodeStep.episode_id, *STEP_FIELDS)
                    .where(
                        EpisodeStep.namespace_id == self.namespace_id,
                        EpisodeStep.episode_id.in_(chunk),
                    )
                    .order_by(EpisodeStep.episode_id, EpisodeStep.position)
                ).all()
            for episode_id, steps in groupby(rows, lambda row: row.episode_id):
                yield chunk[episode_id], [Step.model_validate(step) for step in steps]

    def _chunks(self) -> Iterator[dict[int, EpisodeSummary]]:
        chunk: dict[int, EpisodeSummary] = {}
        steps = 0
        for episode in self.episodes:
            chunk[episode.id] = episode
            if (steps := steps + episode.step_count) >= _STEPS_PER_QUERY:
                yield chunk
                chunk, steps = {}, 0
        if chunk:
            yield chunk


def list_episodes(session: Session, namespace_id: int) -> list[EpisodeSummary]:
    newest_first = (
        select(
            Episode.id,
            func.left(Episode.task, 8000).label("task"),
            Episode.success,
            Episode.step_count,
            Episode.owner_id,
            Episode.agent,
            Episode.project,
            func.sum(Episode.step_count).over(order_by=Episode.id.desc()).label("so_far"),
        )
        .where(
            Episode.namespace_id == namespace_id, Episode.task.is_not(None), Episode.step_count > 0
        )
        .subquery()
    )
    rows = select(newest_first).where(newest_first.c.so_far <= MAX_STEPS).order_by("id")
    return [EpisodeSummary(*row[:-1]) for row in session.execute(rows)]
