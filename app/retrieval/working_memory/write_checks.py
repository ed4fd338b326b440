"""What every write to a live episode checks: that it is the caller's, and open."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.episodes.ownership import lock_episodes, not_yours
from app.episodes.views import EpisodePath
from app.errors import Conflict, NotFound
from app.infra.db.tables import Episode

Item = TypeVar("Item")


def own_episode(session: Session, caller: Caller, path: EpisodePath) -> Episode:
    """The caller's started episode.

    It is locked, so it cannot be handed over during the transaction.
    """
    namespace = find_namespace(session, caller, path.namespace, "agent")
    for episode in lock_episodes(session, caller, path.id):
        if episode.namespace_id == namespace.id and episode.task is not None:
            return episode
    is_anothers = exists().where(
        Episode.namespace_id == namespace.id,
        Episode.key == path.id,
        Episode.owner_id != caller.principal_id,
    )
    if session.scalar(select(is_anothers)):
        raise not_yours(path.id)
    raise NotFound(
        "episode_not_found",
        f"You have not started an episode {path.id!r} in {namespace.name}. Send its `task` first.",
    )


def require_open(episode: Episode) -> None:
    if episode.success is not None:
        raise Conflict(
            "episode_finished",
            f"The episode {episode.key!r} has ended, so its working memory no longer changes. "
            "Use a new id for another attempt.",
        )


def not_yet_stored(
    sent: list[Item], start: int | None, count: int, load: Callable[[int, int], Sequence[Item]]
) -> list[Item]:
    """The items of `sent` that are new.

    `sent` begins at position `start`, and `count` are stored.
    """
    if start is None:
        return sent
    if start > count:
        raise Conflict(
            "position_skipped",
            f"`start` is {start}, but only {count} are stored. Send the missing ones first.",
            stored=count,
        )
    stored = load(start, start + len(sent)) if start < count else []
    for position, (ours, theirs) in enumerate(zip(stored, sent, strict=False), start):
        if ours != theirs:
            raise Conflict(
                "position_taken",
                f"Position {position} holds something else. The next free one is {count}.",
                stored=count,
            )
    return sent[len(stored) :]
