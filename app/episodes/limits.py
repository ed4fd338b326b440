"""How much one episode may hold, however many requests bring it."""

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from app.errors import TooLarge
from app.infra.db.tables import Episode, EpisodeStep, HistoryEntry
from app.settings import Settings

_STEP_TEXTS = (
    *(EpisodeStep.own_observation, EpisodeStep.state, EpisodeStep.thought, EpisodeStep.result),
    *(EpisodeStep.subtask, cast(EpisodeStep.action, Text)),
)


def check_count(count: int, noun: str, settings: Settings) -> None:
    if count > settings.max_episode_steps:
        raise TooLarge(
            f"too_many_{noun}",
            f"The episode would have {count:,} {noun}, and the limit is "
            f"{settings.max_episode_steps:,} (SKILLYARD_MAX_EPISODE_STEPS). "
            "Put the rest in a new one.",
        )


def check_size(session: Session, episode: Episode, settings: Settings) -> None:
    """Call this after the write.

    If the episode is now too large, the error rolls the write back.
    """
    owner = {"namespace_id": episode.namespace_id, "episode_id": episode.id}
    sizes = [
        select(*(func.sum(func.octet_length(column)) for column in columns)).filter_by(**owner)
        for columns in (_STEP_TEXTS, [HistoryEntry.content])
    ]
    size = sum(part or 0 for query in sizes for part in session.execute(query).one())
    if size > settings.max_episode_bytes:
        raise TooLarge(
            "episode_too_large",
            f"The episode would hold {size:,} bytes, and the limit is "
            f"{settings.max_episode_bytes:,} (SKILLYARD_MAX_EPISODE_BYTES). "
            "Put the rest in a new one.",
        )
